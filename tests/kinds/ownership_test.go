package kinds_test

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestSweepAfterAnApplyFindsNoDrift(t *testing.T) {
	eachKind(t, always, func(w *world, _ subject) { w.expectQuietSweep() })
}

var exampleID = regexp.MustCompile(`such as ([a-z]+-)([0-9a-f]+)\.$`)

// describedID is the pattern that a type's IDHelp puts in words.
func describedID(s subject, resources map[string]status.Resource) string {
	if example := exampleID.FindStringSubmatch(s.IDHelp); example != nil {
		return fmt.Sprintf("%s[0-9a-f]{%d}", example[1], len(example[2]))
	}
	switch {
	case strings.Contains(s.IDHelp, "`shop/web`"):
		return "shop/web"
	case strings.Contains(s.IDHelp, "'s ARN"):
		return "arn:aws:.*/" + resources[s.key].Name + "/[0-9a-f]+"
	case strings.Contains(s.IDHelp, "'s name"): // A nameless type goes by its group's.
		return regexp.QuoteMeta(cmp.Or(resources[s.key].Name, resources[fleet.key].Name))
	}
	return ""
}

func TestIDHasTheFormThatItsHelpDescribes(t *testing.T) {
	eachKind(t, always, func(w *world, s subject) {
		resources := w.Status(w.Spec).Resources
		if id := resources[s.key].ID; id == "" || !regexp.MustCompile("^"+describedID(s, resources)+"$").MatchString(id) {
			w.T.Errorf("the id is %q, but its help says: %s", id, s.IDHelp)
		}
	})
}

func ids(s status.Status) map[string]string {
	byKey := map[string]string{}
	for key, r := range s.Resources {
		byKey[key] = r.ID
	}
	return byKey
}

func importing(live map[string]string, s subject) string {
	return specOf(oldImage, s.entries(), func(e entry) string {
		if e == release && !s.Virtual {
			return declared(e)
		}
		return fmt.Sprintf("%s, options: {import: %q}", declared(e), live[e.key])
	})
}

func TestImportWritesNothing(t *testing.T) {
	eachKind(t, not(virtual), func(w *world, s subject) {
		live := ids(w.Status(w.Spec))
		w.install()
		w.DropAndSettle(w.Spec, importing(live, s))
		expect.Equivalent(w.T, "ids", live, ids(w.Expect(w.Spec, status.Ready, "")))
		w.expectNoWrites()
		w.expectQuietSweep()
	})
}

func TestImportOfAVirtualKindIsRefused(t *testing.T) {
	eachKind(t, virtual, func(w *world, s subject) {
		live := ids(w.Status(w.Spec))
		w.install()
		w.DropAndSettle(w.Spec, importing(live, s))
		w.Expect(w.Spec, status.Failed, s.Type+" has no object to import")
		w.expectNoWrites()
	})
}

func TestGetReadsAnObjectThatAnotherSpecOwns(t *testing.T) {
	eachKind(t, always, func(w *world, s subject) {
		live := ids(w.Status(w.Spec))
		w.Spec = "reader.yaml"
		w.DropAndSettle(w.Spec, specOf(newImage, s.entries(), func(e entry) string {
			return fmt.Sprintf("get: {id: %q, state: {%s}}", live[e.key], e.placing)
		})+fmt.Sprintf(`  user: {type: "aws:codedeploy:Application", properties: {name: user, tags: {uses: "${%[1]s.id}"}}}
outputs: {read: "${%[1]s.%[2]s}", used: "${user.tags.uses}"}`, s.key, s.field))
		expect.Equivalent(w.T, "outputs", map[string]any{"read": s.value, "used": live[s.key]}, map[string]any(w.Expect(w.Spec, status.Ready, "").Outputs))
		expect.Equivalent(w.T, "writes", []string{"CreateApplication"}, w.TakeAttempts())

		w.DropAndSettle(w.Spec, "resources: {}")
		w.Do(command.Command{Action: command.Approve, Plan: w.Expect(w.Spec, status.Waiting, "approval").Plan.ID})
		expect.Equivalent(w.T, "writes once nothing is declared", []string{"DeleteApplication"}, w.TakeAttempts())
	})
}

func TestRenamingTheFileWritesNothing(t *testing.T) {
	eachKind(t, always, func(w *world, s subject) {
		live := ids(w.Status(w.Spec))
		expect.NoError(w.T, w.Services.Bucket.Delete(w.T.Context(), layout.SpecKey(w.Spec)))
		w.Wake(w.Spec)
		w.Spec = "renamed.yaml"
		w.DropAndSettle(w.Spec, s.spec(oldImage))
		expect.Equivalent(w.T, "ids", live, ids(w.Expect(w.Spec, status.Ready, "")))
		w.expectNoWrites()
		w.expectQuietSweep()
		w.Spec = "shop.yaml"
		w.Expect(w.Spec, status.Deleted, "")
	})
}
