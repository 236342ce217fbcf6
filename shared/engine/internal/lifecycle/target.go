package lifecycle

import (
	"errors"
	"fmt"
	"slices"

	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Target is what a `rollback` command comes to. Without a Point, Withdraws or Agrees, there is nothing to do.
type Target struct {
	// Point is the revision to return to.
	Point *state.RestorePoint
	// UnderWay is set if a rollback is on its way to Point already, and only has to be left to finish.
	UnderWay bool
	// Withdraws is set if only the next revision, which has not started, is to be taken back.
	Withdraws bool
	// Agrees is set if a failure has already done what the command asks.
	Agrees bool
	// Message says so, for the command's outcome.
	Message string
}

// ChooseTarget works out a rollback to a numbered revision, or of what a command or push made, or else by default. It changes nothing.
func ChooseTarget(head *state.Head, to int, of string) (Target, error) {
	current := head.InForce
	switch {
	case of != "":
		return targetOf(head, of)
	case current == nil:
		return Target{}, errors.New("no revision has been applied")
	case to != 0:
		return targetNumbered(head, to)
	case current.AutoRestored && head.Undone != nil && head.StageOf(current) != state.Abandoned:
		return Target{Agrees: true, Message: fmt.Sprintf(
			"nothing to do: revision %d failed, and specdrop has gone back to revision %d by itself. Send rollback again to go further back",
			head.Undone.Number, current.Number)}, nil
	}
	if point := Fallback(head); point != nil {
		return goingTo(head, point), nil
	}
	return Target{}, fmt.Errorf("no revision before %d reached ready with other content", current.Number)
}

func goingTo(head *state.Head, point *state.RestorePoint) Target {
	if current := head.InForce; current.Number == point.Number && current.Mode() == state.Rollback && current.Open() && head.Halt == nil {
		return Target{Point: point, UnderWay: true, Message: fmt.Sprintf("revision %d is being restored already", point.Number)}
	}
	return Target{Point: point, Message: fmt.Sprintf("from revision %d back to revision %d", head.InForce.Number, point.Number)}
}

// Fallback is the last ready revision whose content differs from that in force, or the one that an unfinished rollback aims for.
func Fallback(head *state.Head) *state.RestorePoint {
	current := head.InForce
	if point := numbered(head, current.Number); point != nil && current.Mode() == state.Rollback && current.Phase != status.Ready {
		return point
	}
	return lastReady(head, func(point state.RestorePoint) bool {
		return point.Number < current.Number && (point.Snapshot != current.Snapshot || current.Renewed)
	})
}

func numbered(head *state.Head, number int) *state.RestorePoint {
	return lastReady(head, func(point state.RestorePoint) bool { return point.Number == number })
}

func lastReady(head *state.Head, fits func(state.RestorePoint) bool) *state.RestorePoint {
	for _, point := range slices.Backward(head.Ready) {
		if fits(point) {
			return &point
		}
	}
	return nil
}

func targetNumbered(head *state.Head, to int) (Target, error) {
	switch point := numbered(head, to); {
	case point == nil:
		return Target{}, fmt.Errorf("revision %d is not among the last %d that reached ready and were not rolled back", to, remembered)
	case point.Number == head.InForce.Number && head.InForce.Phase == status.Ready:
		return Target{}, fmt.Errorf("revision %d is in force already", to)
	default:
		return goingTo(head, point), nil
	}
}

func targetOf(head *state.Head, id string) (Target, error) {
	current, next := head.InForce, head.Next
	earlier := lastReady(head, func(point state.RestorePoint) bool { return point.MadeBy(id) })
	switch {
	case current != nil && current.MadeBy(id):
		point := lastReady(head, func(point state.RestorePoint) bool { return point.Number < current.Number && !point.MadeBy(id) })
		if point == nil {
			return Target{}, fmt.Errorf("%.100q made revision %d, and no revision before that reached ready", id, current.Number)
		}
		return goingTo(head, point), nil
	case next != nil && next.MadeBy(id) && next.Phase != status.Cancelled:
		return Target{Withdraws: true, Message: fmt.Sprintf("revision %d is taken back before it has started", next.Number)}, nil
	case head.Undone != nil && head.Undone.MadeBy(id):
		if head.StageOf(current) == state.Abandoned {
			return targetNumbered(head, current.Number)
		}
		return Target{Agrees: true, Message: fmt.Sprintf("nothing to do: revision %d has been rolled back already", head.Undone.Number)}, nil
	case earlier != nil:
		return Target{}, fmt.Errorf("%.100q made revision %d, but revision %d has come since: roll back with \"to\" to undo both", id, earlier.Number, current.Number)
	}
	return Target{Message: fmt.Sprintf("nothing to do: %.100q made no revision that is in force here", id)}, nil
}
