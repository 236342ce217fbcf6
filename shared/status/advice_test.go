package status_test

import (
	"slices"
	"testing"

	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

func commandsOf(advice []status.Advice) (commands []string) {
	for _, given := range advice {
		commands = append(commands, given.Step.CommandLine())
	}
	return commands
}

func TestAMemberThatItsPipelineRolledBackIsNotAdvisedToRetry(t *testing.T) {
	const member, pipeline = "dev/api.yaml", "pipelines/api.yaml"
	s := status.Status{Spec: member, Revision: 2, Condition: status.Condition{Phase: status.RolledBack}, LedBy: pipeline}
	expect.Same(t, "by its status", []string{"specdrop why " + pipeline}, commandsOf(s.Advice()))
	e := status.Event{Spec: member, Revision: 2, Phase: status.RolledBack, OfRelease: status.OfRelease{Pipeline: pipeline}}
	expect.Same(t, "by its event", []status.Suggestion{
		{Purpose: "To see more", Command: "specdrop status " + member}, {Purpose: s.Advice()[0].Purpose, Command: "specdrop why " + pipeline},
	}, e.Suggestions())
}

func TestAnEventSuggestsTheWaysOutThatItsStatusDoes(t *testing.T) {
	for _, reason := range []status.Reason{status.ForApproval, status.Rejected, status.ForFreeze, status.ForAlarm, status.ForData, status.ForContinue, status.Paused} {
		s := status.Status{Spec: "web.yaml", Revision: 2, Condition: status.Condition{Phase: status.Waiting, Reason: reason}, Plan: &status.Plan{ID: "p-1"}}
		var want []status.Suggestion
		for _, advice := range s.Advice() {
			if advice.Step.Action != "cancel" {
				want = append(want, status.Suggestion{Purpose: advice.Purpose, Command: advice.Step.CommandLine()})
			}
		}
		got := status.Event{Spec: s.Spec, Revision: 2, Phase: status.Waiting, Reason: reason, PlanID: "p-1"}.Suggestions()
		got = slices.DeleteFunc(got, func(next status.Suggestion) bool { return next.Command == "specdrop status web.yaml" })
		expect.Same(t, string(reason)+" has a way out", true, len(want) > 0)
		expect.Same(t, string(reason), want, got)
	}
}

// A pipeline's rollback would undo the newer release.
func TestRollbackIsAdvisedOnlyForAPipelinesNewestRelease(t *testing.T) {
	rejected := status.PipelineRelease{Number: 1, Rejected: true, Progress: status.Progress{Condition: status.Condition{Phase: status.RolledBack}}}
	s := status.Status{Spec: "api.yaml", Revision: 1, Pipeline: status.Pipeline{
		File: &status.InForce{}, Stages: []status.Stage{{Release: 1}}, Releases: []status.PipelineRelease{rejected},
	}}
	expect.Same(t, "as the newest", []string{"specdrop rollback api.yaml"}, commandsOf(s.Advice()))
	s.Revision, s.Releases = 2, append(s.Releases, status.PipelineRelease{Number: 2})
	expect.Same(t, "behind a newer one", 0, len(s.Advice())+len(s.ReleaseAdvice(1)))
}
