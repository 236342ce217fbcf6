package cli_test

import (
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/status"
)

func TestStatusOfAReadySpecListsResourcesAndOutputs(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.run("status").exits(0).prints("No spec has a status yet.")
		f.run("status", "--json").exits(0).prints("[]")
		f.write("shop/web.yaml", appSpec+"outputs: {name: \"${app.name}\"}")
		f.apply().exits(0)
		f.run("status", "shop/web.yaml").exits(0).
			prints("shop/web.yaml revision 1: ready", "\n  app  aws:codedeploy:Application  shop  ready\n", `output name = "shop"`)
		for _, verb := range []string{"status", "history"} {
			f.run(verb, "shop/wep.yaml").exits(1).complains(`has no status (did you mean "shop/web.yaml"?)`)
			f.run(verb, "../specs/shop/web.yaml").exits(1).complains("a spec's name is its key after specs/")
		}
	})
}

func TestStatusExitsByPhaseAndAFailureOutranksAWait(t *testing.T) {
	inFolder(t, func(f *folder) {
		plan := f.awaitingDeletion("gone.yaml", appSpec)
		f.run("status", "gone.yaml").exits(3).
			prints("revision 2: waiting (approval)", "In force is revision 1: ready", "Plan "+plan, "delete app", "To go ahead: specdrop approve")
		f.run("status").exits(3)

		f.write("broken.yaml", brokenSpec+"polcy: {}")
		f.write("failing.yaml", failingSpec)
		f.apply().exits(1)
		f.run("status", "broken.yaml").exits(1).prints("broken.yaml: invalid", "\n  broken.yaml:4:18: ", "\n  broken.yaml:5:1: ")
		f.run("status", "failing.yaml").exits(1).prints("revision 1: failed", "did not become healthy", "specdrop retry")
		f.run("status").exits(1).prints("broken.yaml: invalid", "failing.yaml: failed", "gone.yaml: waiting (approval)")
		r := f.run("status", "--json").exits(1)
		r.require(len(decode[[]status.Status](r)) == 3, "this many statuses:", 3)
	})
}

func TestHistoryShowsTheLatestEventsOldestFirst(t *testing.T) {
	inFolder(t, func(f *folder) {
		plan := f.awaitingDeletion("web.yaml", appSpec)
		f.run("approve", "web.yaml", plan, "--wait").exits(0)
		f.run("history", "web.yaml").exits(0).
			prints("2000-01-01T00:00:00Z  web.yaml revision 1: ", "revision 2: waiting (approval)", "approve done", "revision 2: deleted")
		r := f.run("history", "web.yaml", "--json", "--limit", "2").exits(0)
		events := decode[[]status.Event](r)
		r.require(len(events) == 2 && events[0].Sequence+1 == events[1].Sequence && events[1].Phase == status.Deleted, "the last events:", 2)
	})
}

func TestPlanShowsWhatWouldChangeAndChangesNothing(t *testing.T) {
	inFolder(t, func(f *folder) {
		file := f.write("shop/web.yaml", appSpec)
		f.apply().exits(0)
		f.run("plan", file).exits(0).prints("shop/web.yaml: 0 changes\n")

		tagged := strings.Replace(appSpec, "name: shop", "name: shop, tags: {team: a}", 1)
		draft := f.write("../draft.yaml", tagged+strings.TrimPrefix(deploymentSpec, "resources:\n"))
		f.run("plan", draft, "--as", "shop/web.yaml").exits(0).prints("shop/web.yaml: 2 changes").omits("approval").
			prints("update app (aws:codedeploy:Application)", `tags: (not set) -> {"team":"a"}`).prints("create assets")
		f.run("plan", draft).exits(0).prints("draft.yaml: ", "It would wait: ", "shop/web.yaml")

		f.write("../draft.yaml", "resources: {}")
		f.run("plan", draft, "--as", "shop/web.yaml").exits(0).prints("delete app", "It would wait for approval.")
		r := f.run("plan", draft, "--as", "shop/web.yaml", "--json").exits(0)
		changes := decode[status.Plan](r).Changes
		r.require(len(changes) == 1 && changes[0].Destructive, "one destructive", status.Delete)

		f.run("plan", f.write("../draft.yaml", brokenSpec)).exits(1).complains(draft + ":4:18: ")
		f.run("plan", f.path("absent.yaml")).exits(1).complains("absent.yaml")
		f.apply().exits(0).prints("shop/web.yaml revision 1: ready").omits("sandbox:").omits("draft")
	})
}

func TestPlanTakesItsValuesFromTheBucket(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("prod/_values.yaml", "name: from-prod")
		f.apply().exits(0)
		draft := f.write("../draft.yaml", "config: {name: {type: string}}\n"+strings.Replace(appSpec, "shop", `"${name}"`, 1))
		f.run("plan", draft, "--as", "prod/web.yaml", "--json").exits(0).prints(`"name": "from-prod"`)
		f.run("plan", draft, "--as", "test/web.yaml").exits(1).complains("name")
	})
}

func TestStatusNamesWhatElseRunsAndEveryWarningOnce(t *testing.T) {
	inFolder(t, func(f *folder) {
		s := status.Status{
			Spec: "web.yaml", Revision: 3, Condition: status.Condition{Phase: status.Ready},
			Warnings: []string{"of the state"}, Plan: &status.Plan{ID: "p-1", Warnings: []string{"of the plan"}},
			Resources: map[string]status.Resource{"fleet": {Others: []status.Other{{ID: "sig-2", Name: "copy", Message: "it does not serve"}}}},
		}
		f.putStatus(s)
		f.run("status", "web.yaml").exits(0).prints("warning: of the state", "warning: of the plan", "beside fleet, copy (sig-2) also runs: it does not serve")

		s.Condition = status.Condition{Phase: status.Waiting, Reason: status.Rejected}
		s.InForce = &status.InForce{Revision: 2, Condition: status.Condition{Phase: status.Waiting, Reason: status.ForNewer}}
		f.putStatus(s)
		r := f.run("status", "web.yaml").exits(3).
			prints("Plan p-1:", "warning: of the plan", "specdrop approve", "web.yaml p-1", "specdrop retry", "To undo both", "specdrop rollback")
		r.require(strings.Count(r.out, "of the plan") == 1, "only once", "the plan's warning")
	})
}
