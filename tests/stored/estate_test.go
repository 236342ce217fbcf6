package stored_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

const (
	waitingSpec = "waiting.yaml"
	// waitingPlan is the id that the release which left the estate gave.
	waitingPlan = "p-976f48ef80c07290"
)

func TestAnUpgradeFinishesWhatWasBegunAndWritesNothingElse(t *testing.T) {
	host{name: "local"}.openFixture(t, filepath.Join("testdata", "estate-1-local.zip"), stopped, func(s *site) {
		revisions := s.revisions()
		expect.Same(s.T, "specs", 13, len(revisions))
		expect.Same(s.T, "the roll at first", "IN_PROGRESS", s.rollsOf("moving"))

		s.settle()
		for name := range revisions {
			s.Submit(command.Command{Action: command.Sync, Spec: name, Correct: true})
		}
		time.Sleep(time.Minute)
		s.settle()
		expect.Same(s.T, "revisions", revisions, s.revisions())
		expect.Equivalent(s.T, "writes", nil, s.writes())
		expect.Same(s.T, "the roll", "FINISHED", s.rollsOf("moving"))
		s.collect()
		expect.Same(s.T, "the plan", waitingPlan, s.Expect(waitingSpec, status.Waiting, "approval").Plan.ID)

		s.Submit(command.Command{Action: command.Approve, Spec: waitingSpec, Plan: waitingPlan})
		s.settle()
		expect.Same(s.T, "writes, once approved", []string{"codedeploy DeleteApplication (200)"}, s.writes())
		for name := range revisions {
			for key, resource := range s.Expect(name, status.Ready, "").Resources {
				expect.Equivalent(s.T, "the drift of "+key+" in "+name, nil, resource.Drift)
			}
		}
	})
}

// revisions gives the newest revision of each spec in the folder.
func (s *site) revisions() map[string]int {
	revisions := map[string]int{}
	expect.NoError(s.T, fs.WalkDir(os.DirFS(s.dir), "specs", func(key string, _ fs.DirEntry, err error) error {
		if name, isSpec := layout.SpecName(key); isSpec {
			revisions[name] = s.Status(name).Revision
		}
		return err
	}))
	return revisions
}

// writes are those that the command has said it made to the sandbox.
func (s *site) writes() (writes []string) {
	for line := range strings.Lines(s.output.String()) {
		if write, ok := strings.CutPrefix(strings.TrimSpace(line), "sandbox: "); ok {
			writes = append(writes, write)
		}
	}
	return writes
}

func (s *site) rollsOf(name string) string {
	var statuses []string
	for _, group := range s.clouds.Spot().Groups() {
		for _, roll := range group.Rolls {
			if group.Name == name {
				statuses = append(statuses, roll.Status)
			}
		}
	}
	return strings.Join(statuses, " ")
}
