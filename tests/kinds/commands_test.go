package kinds_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/status"
)

func TestScaleSetsStepsAndResetsSizesWithoutDrift(t *testing.T) {
	eachKind(t, sized, func(w *world, s subject) {
		for _, step := range []struct {
			command.Command
			want [3]int
		}{
			{command.Command{Desired: new(4)}, [3]int{1, 4, 6}},
			{command.Command{By: new(-1)}, [3]int{1, 3, 6}},
			{command.Command{By: new(50)}, [3]int{1, 6, 6}},
			{command.Command{Min: new(8)}, [3]int{8, 8, 8}},
			{command.Command{Min: new(0), Max: new(0)}, [3]int{0, 0, 0}},
			{command.Command{Reset: true}, [3]int{1, 2, 6}},
		} {
			step.Action, step.Resource = command.Scale, s.key
			w.do(step.Command)
			equal(w, "sizes", s.sizes(w.clouds), step.want)
			equal(w, "writes", len(w.writes()), 1)
			w.expectQuietSweep()
		}
	})
}

func TestCommandThatMeansNothingForAKindIsRefused(t *testing.T) {
	for _, c := range []struct {
		command.Command
		able func(subject) bool
	}{
		{command.Command{Action: command.Scale, By: new(1)}, sized},
		{command.Command{Action: command.Roll}, is[resource.Roller]},
		{command.Command{Action: command.Stop}, is[resource.Switcher]},
		{command.Command{Action: command.Start}, is[resource.Switcher]},
	} {
		t.Run(string(c.Action), func(t *testing.T) {
			eachKind(t, not(c.able), func(w *world, s subject) {
				sent := c.Command
				sent.Resource = s.key
				w.send(sent, status.Refused, fmt.Sprintf("%s means nothing for %q, which is a %s", c.Action, s.key, s.Type))
				w.expectNoWrites()
			})
		})
	}
}

func TestRollReplacesEveryMemberWithOneWrite(t *testing.T) {
	eachKind(t, is[resource.Roller], func(w *world, s subject) {
		before := s.members(w.clouds)
		w.do(command.Command{Action: command.Roll, Resource: s.key})
		after := s.members(w.clouds)
		if len(after) == 0 || len(after) != len(before) || slices.ContainsFunc(after, func(m member) bool { return slices.Contains(before, m) }) {
			w.t.Errorf("the roll turned %v into %v", before, after)
		}
		equal(w, "writes", len(w.writes()), 1)
		w.expect(status.Ready, "")
		w.expectQuietSweep()
	})
}

// beginRoll leaves the roll to the new image under way.
func beginRoll(w *world, s subject) {
	w.t.Helper()
	w.upload(s.spec(newImage))
	w.run(10 * time.Second)
	if roll := w.expect(status.Applying, "").Resources[s.key].Roll; roll == nil || roll.ID == "" {
		w.t.Fatalf("no roll has started: %+v", w.status())
	}
}

func TestCancelledRollIsFinishedByRetry(t *testing.T) {
	eachKind(t, rollsOnChange, func(w *world, s subject) {
		beginRoll(w, s)
		w.do(command.Command{Action: command.Cancel})
		w.expect(status.Cancelled, "")
		if !is[resource.Switcher](s) { // Spot cannot stop a recycle.
			equal(w, "the old image still runs", slices.Contains(s.images(w), oldImage), true)
		}
		w.do(command.Command{Action: command.Retry})
		w.expect(status.Ready, "")
		equal(w, "images", s.images(w), []string{newImage})
		w.expectQuietSweep()
	})
}

func TestRollbackRestoresTheEarlierImage(t *testing.T) {
	for name, goWrong := range map[string]func(*world, subject){
		"from ready": func(w *world, s subject) {
			w.apply(s.spec(newImage))
			equal(w, "images", s.images(w), []string{newImage})
			w.do(command.Command{Action: command.Rollback})
		},
		"during the roll": func(w *world, s subject) {
			beginRoll(w, s)
			w.do(command.Command{Action: command.Rollback})
		},
		"after a failed roll": func(w *world, s subject) { w.drop(s.spec("ami-unhealthy")) },
	} {
		t.Run(name, func(t *testing.T) {
			eachKind(t, rollsOnChange, func(w *world, s subject) {
				goWrong(w, s)
				equal(w, "revision in force", w.expect(status.RolledBack, "").InForce.Revision, 1)
				equal(w, "images", s.images(w), []string{oldImage})
				w.expectQuietSweep()
			})
		})
	}
}

func TestStoppedInstanceStaysSoUntilItIsStarted(t *testing.T) {
	eachKind(t, is[resource.Switcher], func(w *world, s subject) {
		for range 2 {
			w.do(command.Command{Action: command.Stop, Resource: s.key})
			equal(w, "images when stopped", s.images(w), nil)
		}
		equal(w, "writes", len(w.writes()), 1)
		w.expectQuietSweep()
		w.apply(s.spec(newImage))
		equal(w, "images after an edit", s.images(w), nil)
		w.do(command.Command{Action: command.Start, Resource: s.key})
		equal(w, "images when started", s.images(w), []string{newImage})
	})
}
