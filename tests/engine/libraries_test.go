package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

const platformLibrary = "lib/platform.yaml"

// serviceLibrary has the component Service, which holds the resources.
func serviceLibrary(resources ...string) string {
	return "components:\n  Service:\n    " + strings.ReplaceAll(specOf(resources...), "\n", "\n    ") + "\n"
}

func serviceOf(imageID string) string {
	return serviceLibrary(fleet("fleet", image(imageID), edits{"name": "${spec.name}"}))
}

func userOf(library string) string {
	return "packages: {platform: ../" + library + "}\nresources: {api: {type: 'platform:index:Service'}}\n"
}

func TestAnEditOfALibraryMakesARevisionOfEachUser(t *testing.T) {
	inWorld(t, func(w *world) {
		users := map[string]string{web: "web", "shop/cart.yaml": "cart"}
		for name := range users {
			w.DropAndSettle(name, userOf(platformLibrary))
			expect.Same(w.T, "reason", status.ForFile, w.Expect(name, status.Waiting, platformLibrary).Reason)
		}
		for i, imageID := range []string{"ami-1", "ami-2"} {
			w.Drop(platformLibrary, serviceOf(imageID))
			w.Settle()
			for name, group := range users {
				expect.Same(w.T, "revision", i+1, w.Expect(name, status.Ready, "").Revision)
				expect.Same(w.T, "images", []string{imageID}, w.imagesOf(group))
			}
		}
		w.Clouds.ResetCalls()
		w.Drop(platformLibrary, "# The same.\n"+serviceOf("ami-2"))
		w.Sweep()
		w.ExpectWrites()
		expect.Same(w.T, "revision", 2, w.Status(web).Revision)
		expect.Same(w.T, "specs", []string{"shop/cart.yaml", web}, expect.Must(w.Engine.Specs(w.T.Context())))

		w.Do(rollingBack)
		w.Sweep()
		expect.Same(w.T, "images after a rollback", []string{"ami-1"}, w.imagesOf("web"))
		expect.Same(w.T, "the other user's", []string{"ami-2"}, w.imagesOf("cart"))
	})
}

func TestAnEditOfAFileBesideALibraryReachesItsUsers(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Put("specs/lib/files/image", "ami-1")
		w.Drop(platformLibrary, serviceOf("{fn::readFile: files/image}"))
		w.Apply(userOf(platformLibrary))
		w.Put("specs/lib/files/image", "ami-2")
		w.Settle()
		expect.Same(w.T, "images", []string{"ami-2"}, images(w.group()))
	})
}

func TestABrokenOrDeletedLibraryLeavesTheRevisionInForce(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Drop(platformLibrary, serviceOf("ami-1"))
		w.Apply(userOf(platformLibrary))
		goesOn := func(phase status.Phase, holding string) {
			w.T.Helper()
			w.Settle()
			inForce := w.Expect(web, phase, holding).InForce
			expect.Same(w.T, "in force", true, inForce.Revision == 1 && inForce.Phase == status.Ready)
			w.ExpectWrites()
		}
		for _, c := range []struct{ library, fault string }{
			{"components:\n  Service: [\n", "lib/platform.yaml:"},
			{strings.Replace(serviceOf("ami-2"), "maxSize", "maxSise", 1), `used as "api" at shop/web.yaml:2:13`},
			{serviceLibrary("  again: {type: Service}\n"), "includes itself"},
			{serviceLibrary(fleet("a-b"), fleet("a")+"    forEach: [b]\n"), `two resources get the key "api-a-b"`},
			{"", "is not a library"},
		} {
			w.Drop(platformLibrary, c.library)
			goesOn(status.Invalid, c.fault)
		}
		w.Drop(platformLibrary, serviceOf("ami-1"))
		goesOn(status.Ready, "")
		w.Remove(platformLibrary)
		goesOn(status.Waiting, platformLibrary)

		w.Do(command.Command{Action: command.Scale, Spec: web, Resource: "api-fleet", Desired: new(5)})
		w.Wait(10 * time.Minute)
		expect.Same(w.T, "instances", 5, len(w.group().Instances))
	})
}

func TestALibraryInThePlaceOfASpecDeletesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(approval("never") + specOf(app("app")))
		w.DropAndSettle(web, serviceOf("ami-1"))
		w.Expect(web, status.Invalid, "it is a library")
		w.ExpectWrites()
	})
}

func TestSpecsThatNameEachOtherAsLibrariesComeToRest(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Drop("shop/cart.yaml", userOf(web))
		w.DropAndSettle(web, userOf("shop/cart.yaml"))
		w.Sweep()
		w.Expect(web, status.Invalid, "is not a library")
	})
}

func TestMovingAResourceIntoAComponentWritesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		derived := edits{"name": ""}
		before := w.Apply(specOf(fleet("fleet"), app("app"), deployGroup("group"), app("api-spare", derived)))
		w.Drop(platformLibrary, serviceLibrary(fleet("fleet"), app("app"), deployGroup("group"), app("spare", derived)))
		w.DropAndSettle(web, userOf(platformLibrary))
		after := w.Expect(web, status.Ready, "")
		w.ExpectWrites()
		expect.Same(w.T, "resources", 4, len(after.Resources))
		expect.Same(w.T, "the fleet", before.Resources["fleet"].ID, after.Resources["api-fleet"].ID)
	})
}

func TestALibraryStaysInItsScope(t *testing.T) {
	inScopes(t, func(w *world) {
		for _, library := range []string{platformLibrary, "shop/lib.yaml", "bank/lib.yaml"} {
			w.Drop(library, serviceLibrary(app("app")))
		}
		w.Apply(userOf(platformLibrary))
		w.Apply(userOf("shop/lib.yaml"))
		for _, library := range []string{"bank/lib.yaml", "bank/absent.yaml"} {
			w.DropAndSettle(web, userOf(library))
			w.Expect(web, status.Invalid, "it lies in another scope")
			answer := w.draftAnswer(web, userOf(library))
			expect.Same(w.T, "the preview is refused: "+answer.Message, true, strings.Contains(answer.Message, "it lies in another scope"))
		}
		w.DropAndSettle("ops/tools.yaml", userOf("shop/lib.yaml"))
		w.Expect("ops/tools.yaml", status.Invalid, "it lies in another scope")

		w.Drop(platformLibrary, serviceLibrary(fleet("fleet", edits{"region": "ap-south-1"})))
		w.DropAndSettle(web, userOf(platformLibrary))
		w.Expect(web, status.Invalid, "ap-south-1")
		w.ExpectWrites()
	})
}
