package cli_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// withAndWithoutARunner runs a test on a spec that waits to be deleted: once with `run` watching, and once without.
func withAndWithoutARunner(t *testing.T, test func(f *folder, plan string)) {
	t.Helper()
	for name, watched := range map[string]bool{"with a runner": true, "without a runner": false} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, func(f *folder) {
				plan := f.awaitingDeletion("web.yaml", deploymentSpec)
				if watched {
					f.watch()
				}
				test(f, plan)
			})
		})
	}
}

func TestWaitFollowsACommandToItsEnd(t *testing.T) {
	withAndWithoutARunner(t, func(f *folder, plan string) {
		f.run("approve", "web.yaml", "p-another", "--wait").exits(1).prints("approve recorded as ", "approve refused", plan)
		f.run("retry", "web.yaml", "--wait").exits(1).prints("retry refused: the newest revision has not failed")
		f.run("approve", "web.yaml", plan, "--wait").exits(0).prints("approve done", "web.yaml revision 2: deleted")
		f.run("status", "web.yaml").exits(0).prints("deleted")
		f.run("approve", "web.yaml", plan, "--wait").exits(1).prints("no plan waits for approval")
	})
}

func TestWaitThatTimesOutExitsWith3AndTheCommandStillTakesEffect(t *testing.T) {
	withAndWithoutARunner(t, func(f *folder, plan string) {
		f.stdin = fmt.Sprintf(`{"id": "one", "action": "approve", "spec": "web.yaml", "plan": %q}`, plan)
		f.run("send", "-", "--wait", "--timeout", "450ms").exits(3).complains("not finished after 450ms; the command stays recorded")
		f.run("send", "-", "--wait").exits(0).prints("the id one has been seen before", "revision 2: deleted")
	})
}

func TestCommandWithoutWaitIsOnlyRecordedUntilTheNextRun(t *testing.T) {
	inFolder(t, func(f *folder) {
		plan := f.awaitingDeletion("web.yaml", appSpec)
		f.run("approve", "web.yaml", plan).exits(0).prints("web.yaml: approve recorded as ")
		f.run("status", "web.yaml").exits(3)
		f.apply().exits(0).prints("DeleteApplication", "revision 2: deleted")
	})
}

func TestRetryThatFailsAgainExitsWith1(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("web.yaml", failingSpec)
		f.apply().exits(1)
		f.run("retry", "web.yaml", "--wait").exits(1).prints("retry done", "web.yaml revision 1: failed", "did not become healthy")
	})
}

func TestGlobReachesEachSpecAndTheWorstOutcomeCounts(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("shop/a.yaml", deploymentSpec)
		f.write("other.yaml", "resources: {}")
		plan := f.awaitingDeletion("shop/b.yaml", appSpec)
		f.run("approve", "shop/*", plan, "--wait").exits(1).omits("other.yaml").
			prints("shop/a.yaml: approve refused", "shop/b.yaml: approve done", "shop/b.yaml revision 2: deleted")
	})
}

func TestSendRefusesABadMessageAndRecordsNothing(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("web.yaml", appSpec)
		f.apply().exits(0)
		const good = `{"action": "retry", "spec": "web.yaml"}`
		for complaint, message := range map[string]string{
			"a JSON object":           "retry web.yaml",
			`did you mean "approve"`:  `{"action": "aprove", "spec": "web.yaml"}`,
			`"plan"`:                  `{"action": "approve", "spec": "web.yaml"}`,
			`"colour"`:                `{"action": "retry", "spec": "web.yaml", "colour": "red"}`,
			`did you mean "web.yaml"`: `{"action": "retry", "spec": "wep.yaml"}`,
			"more text follows":       good + good,
			"at most 256 KiB":         good + strings.Repeat(" ", 256<<10),
		} {
			f.stdin = message
			f.run("send", "-").exits(1).complains(complaint)
			f.run("send", f.write("../message.json", message)).exits(1).complains(complaint)
		}
		expect.NoError(f.t, os.Remove(f.path("../message.json")))
		f.run("send", f.path("../message.json")).exits(1).complains("message.json", "no such file")
		f.apply().exits(0)
		r := f.run("history", "web.yaml", "--json")
		for _, event := range decode[[]status.Event](r) {
			r.require(event.Command == nil, "no command, but got", event.Command)
		}
	})
}
