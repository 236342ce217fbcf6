package tests

import (
	"testing"

	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/harness"
)

func TestADeployedStackShowsWhatRunsWhatChangedAndWhoActed(t *testing.T) {
	t.Parallel()
	s := startStack(t, harness.StartMoto(t))
	s.drop(t, fleetSpec)
	s.await(t, 1, status.Ready)
	s.drop(t, edited(t, fleetSpec, "maxSize: 4", "maxSize: 5"))
	s.await(t, 2, status.Ready)

	wantExit(t, s.cli(t, "pause", "--all", "--annotate", "ticket=42", "--wait"), 0, "Matched 1 of 1 spec.")
	wantExit(t, s.cli(t, "history", "specs/"+specName), 0, "by arn:aws:sts::"+harness.Account)
	wantExit(t, s.cli(t, "history", specName), 0, ", ticket=42")
	wantExit(t, s.cli(t, "status", "--problems"), 0, "ami-")
	wantExit(t, s.cli(t, "why", specName), 0, "To end the pause: specdrop resume '"+specName+"'")
	wantExit(t, s.cli(t, "show", specName, "--revision", "1"), 0, "maxSize: 4")
	wantExit(t, s.cli(t, "diff", specName, "1", "2"), 0, "maxSize: 4 -> 5")
}
