package serving_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

const (
	shopLibrary = "lib/shop.yaml"
	shopUser    = `config: {"aws:region": eu-west-1}
packages: {lib: ../lib/shop.yaml}
resources: {api: {type: "lib:index:Shop", properties: {image: ami-1}}}`
)

// library has the shop's resources as the component Shop.
func (s shop) library() string {
	_, resources, _ := strings.Cut(s.String(), "\nresources:")
	return "components:\n  Shop:\n    inputs: {image: {type: string}}\n    resources:" + strings.ReplaceAll(resources, "\n", "\n    ")
}

// expectOnlyFleet checks that one Auto Scaling group exists, that the component's fleet is that one, and what it runs.
func (w world) expectOnlyFleet(want string) {
	w.T.Helper()
	var got []string
	for _, g := range w.Clouds.AutoScaling().Groups() {
		if !g.Deleting() {
			got = append(got, w.running(g))
			expect.Same(w.T, "the fleet in the status", g.Name, w.Status(web).Resources["api-fleet"].ID)
		}
	}
	expect.Same(w.T, "fleets", []string{want}, got)
}

func TestAServiceMovesIntoALibraryAndIsReleasedFromThere(t *testing.T) {
	for name, blueGreen := range map[string]string{"in place": "", "blue/green": "TERMINATE"} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w world) {
				service := shop{Release: "1.zip", BlueGreen: blueGreen}
				w.Apply(service.String())
				w.Do(scaleTo(5))
				w.Clouds.ResetCalls()
				w.Drop(shopLibrary, service.library())
				w.DropAndSettle(web, shopUser)
				w.Expect(web, status.Ready, "")
				w.ExpectWrites()
				w.expectOnlyFleet("5 ami-1 1.zip")

				service.Release = "2.zip"
				w.AnswerNext("CreateDeployment", 2, enginetest.Answer{Status: http.StatusForbidden})
				w.Drop(shopLibrary, service.library())
				w.Do(command.Command{Action: command.Scale, Resource: "api-fleet", Desired: new(6)})
				w.Expect(web, status.Ready, "")
				w.expectOnlyFleet("6 ami-1 2.zip")

				w.Remove(shopLibrary)
				w.Do(command.Command{Action: command.Rollback})
				w.expectOnlyFleet("6 ami-1 1.zip")
			})
		})
	}
}

func TestAHoldGoesWithAFleetIntoAComponentAndToAnotherName(t *testing.T) {
	inOffice(t, shop{More: officeHours}.String(), func(w world) {
		const renamed = "shop/renamed.yaml"
		user := shopUser + "\n" + officeHours
		w.Do(holdAt(6, hour(22)))
		w.Drop(shopLibrary, shop{}.library())
		w.DropAndSettle(web, user)
		w.Until(hour(20.5))
		w.expectOnlyFleet("6 ami-1")

		expect.NoError(w.T, layout.WriteMove(w.T.Context(), w.Services.Bucket, layout.Move{ID: "1", From: web, To: renamed}))
		w.Remove(web)
		w.Drop(renamed, user)
		w.Until(hour(21.9))
		expect.Same(w.T, "during the hold", "6 ami-1", w.running(w.group("web")))
		w.Until(hour(22.5))
		expect.Same(w.T, "after the hold", "1 ami-1", w.running(w.group("web")))
		w.Until(hour(31.5))
		expect.Same(w.T, "the next morning", "2 ami-1", w.running(w.group("web")))
	})
}
