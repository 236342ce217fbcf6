package checks_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/sandbox/lambda"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

func forEachTarget(t *testing.T, scenario func(world, target)) {
	t.Helper()
	t.Parallel()
	for name, target := range targets {
		t.Run(name, func(t *testing.T) { inWorld(t, func(w world) { scenario(w, target) }) })
	}
}

// unattended lets Google's updates through, which may destroy something.
const unattended = "policy: {approval: never}"

func TestAGoodBuildPassesItsChecksInEveryCloud(t *testing.T) {
	forEachTarget(t, func(w world, target target) {
		w.Apply(target.spec(checks(before, after, latency), unattended))
		w.Set(web, "image", "ami-2")
		w.Expect(web, status.Ready, "")
		w.expectRuns(target, "ami-2")
		for _, name := range []string{"migrate", "smoke", "latency"} {
			result := w.check(name)
			expect.Same(w.T, name, []any{status.Pass, 2}, []any{result.Verdict, result.Revision})
		}
		expect.Same(w.T, "questions", []int{1, 1}, []int{len(w.questions("migrate")), len(w.questions("smoke"))})
		writes := slices.DeleteFunc(w.Writes(), func(operation string) bool {
			return operation == "CreateLaunchTemplateVersion" || operation == "ModifyLaunchTemplate"
		})
		expect.Same(w.T, "the first and the last write", []string{"Invoke", "Invoke"}, []string{writes[0], writes[len(writes)-1]})

		w.Clouds.ResetCalls()
		w.Changed("specs/" + web)
		w.Sweep()
		w.ExpectWrites()
	})
}

func TestABuildThatFailsAMetricIsRolledBackInEveryCloud(t *testing.T) {
	forEachTarget(t, func(w world, target target) {
		w.Apply(target.spec(checks(before, latency), unattended))
		w.Set(web, "image", "ami-failing")
		phase, build := status.RolledBack, "ami-1"
		if strings.Contains(target.resources, "terraform") { // No rollback runs Terraform, which may destroy something.
			phase, build = status.Failed, "ami-failing"
		}
		w.Expect(web, phase, `check "latency" failed: p99 of Latency is 0.75, above the max of 0.5`)
		w.expectRuns(target, build)
		expect.Same(w.T, "the verdict that the status keeps", status.Fail, w.check("latency").Verdict)
		expect.Same(w.T, "questions, of which the rollback asks none", 1, len(w.questions("migrate")))
	})
}

func TestAFunctionBeforeTheRollKeepsABuildOffInEveryCloud(t *testing.T) {
	forEachTarget(t, func(w world, target target) {
		w.Apply(target.spec(checks(before, after), "policy: {approval: never, onFailure: halt}"))
		w.Clouds.SetFunction("migrate", lambda.Verdict("fail", "the schema is too old"))
		w.Set(web, "image", "ami-2")
		w.Expect(web, status.Failed, `it was not rolled: check "migrate" failed: the schema is too old`)
		w.expectRuns(target, "ami-1")
		expect.Same(w.T, "questions after a roll that never was", 0, len(w.questions("smoke")))
	})
}

func TestARollCommandMeetsTheChecksInEveryCloud(t *testing.T) {
	forEachTarget(t, func(w world, target target) {
		w.Apply(target.spec(checks(before, after, latency), unattended))
		w.Do(roll)
		w.Clouds.SetFunction("smoke", lambda.Verdict("fail", "no basket"))
		w.Send(roll, status.Unsuccessful, `check "smoke" failed: no basket`)
		w.Expect(web, status.Ready, "")
		asked := w.questions("migrate")
		expect.Same(w.T, "each command asks with an id of its own", true, len(asked) == 2 && asked[0].ID != asked[1].ID)
	})
}
