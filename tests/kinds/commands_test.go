package kinds_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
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
			w.Do(step.Command)
			expect.Equivalent(w.T, "sizes", step.want, s.sizes(w.Clouds))
			expect.Equivalent(w.T, "writes", 1, len(w.TakeAttempts()))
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
				w.Send(sent, status.Refused, fmt.Sprintf("%s does not apply to %q, whose type is %s", c.Action, s.key, s.Type))
				w.expectNoWrites()
			})
		})
	}
}

func TestRollReplacesEveryMemberWithOneWrite(t *testing.T) {
	eachKind(t, is[resource.Roller], func(w *world, s subject) {
		before := s.members(w.Clouds)
		w.Do(command.Command{Action: command.Roll, Resource: s.key})
		after := s.members(w.Clouds)
		if len(after) == 0 || len(after) != len(before) || slices.ContainsFunc(after, func(m member) bool { return slices.Contains(before, m) }) {
			w.T.Errorf("the roll turned %v into %v", before, after)
		}
		expect.Equivalent(w.T, "writes", 1, len(w.TakeAttempts()))
		w.Expect(w.Spec, status.Ready, "")
		w.expectQuietSweep()
	})
}

// beginRoll leaves the roll to the new image under way.
func beginRoll(w *world, s subject) {
	w.T.Helper()
	w.Drop(w.Spec, s.spec(newImage))
	w.Wait(10 * time.Second)
	if roll := w.Expect(w.Spec, status.Applying, "").Resources[s.key].Roll; roll == nil || roll.ID == "" {
		w.T.Fatalf("no roll has started: %+v", w.Status(w.Spec))
	}
}

func TestCancelledRollIsFinishedByRetry(t *testing.T) {
	eachKind(t, rollsOnChange, func(w *world, s subject) {
		beginRoll(w, s)
		w.Do(command.Command{Action: command.Cancel})
		w.Expect(w.Spec, status.Cancelled, "")
		if !is[resource.Switcher](s) { // Spot cannot stop a recycle.
			expect.Equivalent(w.T, "the old image still runs", true, slices.Contains(s.images(w), oldImage))
		}
		w.Do(command.Command{Action: command.Retry})
		w.Expect(w.Spec, status.Ready, "")
		expect.Equivalent(w.T, "images", []string{newImage}, s.images(w))
		w.expectQuietSweep()
	})
}

func TestRollbackRestoresTheEarlierImage(t *testing.T) {
	for name, goWrong := range map[string]func(*world, subject){
		"from ready": func(w *world, s subject) {
			w.Apply(s.spec(newImage))
			expect.Equivalent(w.T, "images", []string{newImage}, s.images(w))
			w.Do(command.Command{Action: command.Rollback})
		},
		"during the roll": func(w *world, s subject) {
			beginRoll(w, s)
			w.Do(command.Command{Action: command.Rollback})
		},
		"after a failed roll": func(w *world, s subject) { w.DropAndSettle(w.Spec, s.spec("ami-unhealthy")) },
	} {
		t.Run(name, func(t *testing.T) {
			eachKind(t, rollsOnChange, func(w *world, s subject) {
				goWrong(w, s)
				expect.Equivalent(w.T, "revision in force", 1, w.Expect(w.Spec, status.RolledBack, "").InForce.Revision)
				expect.Equivalent(w.T, "images", []string{oldImage}, s.images(w))
				w.expectQuietSweep()
			})
		})
	}
}

func TestStoppedInstanceStaysSoUntilItIsStarted(t *testing.T) {
	eachKind(t, is[resource.Switcher], func(w *world, s subject) {
		for range 2 {
			w.Do(command.Command{Action: command.Stop, Resource: s.key})
			expect.Equivalent(w.T, "images when stopped", nil, s.images(w))
		}
		expect.Equivalent(w.T, "writes", 1, len(w.TakeAttempts()))
		w.expectQuietSweep()
		w.Apply(s.spec(newImage))
		expect.Equivalent(w.T, "images after an edit", nil, s.images(w))
		w.Do(command.Command{Action: command.Start, Resource: s.key})
		expect.Equivalent(w.T, "images when started", []string{newImage}, s.images(w))
	})
}
