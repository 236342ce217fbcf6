package pipeline

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/guard"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// recovery is how long a stage that has returned is not watched: its alarms and metrics still show the rejected release.
const recovery = 15 * time.Minute

// stages moves each stage with the release that it has, for one reconcile.
type stages struct {
	board
	head    *state.Head
	members Members
	requeue *timing.Requeue
	// seen is where each stage was when its members were last read, and looked are those whose alarms have been.
	seen   map[*state.Stage]position
	looked map[*state.Stage]bool
}

type position struct {
	release int
	step    state.StageStep
}

func positionOf(stage *state.Stage) position { return position{stage.Release, stage.Step} }

// follow reads the members of each stage that has moved since they were last read, and reports whether any has moved again.
func (s *stages) follow(ctx context.Context) (moved bool, err error) {
	for _, stage := range slices.Backward(s.Stages) {
		before := positionOf(stage)
		if seen, ok := s.seen[stage]; ok && seen == before || s.waitsForLater(stage) {
			continue
		}
		s.seen[stage] = before
		switch stage.Step {
		case state.Rolling:
			err = s.roll(ctx, stage)
		case state.Soaking, state.Resting:
			err = s.watch(ctx, stage, false)
		case state.Stopping:
			err = s.stop(ctx, stage)
		case state.Returning:
			err = s.restore(ctx, stage)
		}
		if err != nil {
			return false, err
		}
		moved = moved || positionOf(stage) != before
	}
	return moved, nil
}

// waitsForLater has a rollback take the last stage first. A later stage that needs a person holds no earlier one up.
func (b board) waitsForLater(stage *state.Stage) bool {
	return stage.Step == state.Returning && slices.ContainsFunc(b.Stages[b.index(stage)+1:], func(later *state.Stage) bool {
		return later.Step == state.Returning && slices.ContainsFunc(later.Members, working)
	}) && !slices.ContainsFunc(stage.Members, func(m *state.Member) bool { return m.Step != state.MemberPending })
}

// working reports whether a member will move without a person's help.
func working(m *state.Member) bool {
	return m.Step == state.MemberPending || m.Step == state.MemberMoving && m.Phase == status.Applying
}

func unfinished(m *state.Member) bool {
	return m.Step == state.MemberPending || m.Step == state.MemberMoving
}

// counted are the members that can prove a release.
func counted(stage *state.Stage) []*state.Member {
	return list.Filter(stage.Members, func(m *state.Member) bool { return m.Step != state.MemberHeld && m.Step != state.MemberGone })
}

func keysOf(values state.SetValues) []string { return slices.Sorted(maps.Keys(values)) }

// visit has decide look at each of the members that has no command outstanding, and notes the commands that it asks for.
// If a member has failed, it gives why, and notes none.
func (s *stages) visit(ctx context.Context, stage *state.Stage, members []*state.Member, decide func(*state.Member, sight) (move, error)) (failure string, err error) {
	for _, m := range members {
		s.enrolment(m.Spec)
	}
	moves, movedTo := make([]move, len(members)), make([]string, len(members))
	err = sideBySide(ctx, members, func(i int, m *state.Member) error {
		if outside := s.members.reach(m.Spec); outside != nil { // The operator has changed the scopes since it was found.
			m.Step = state.MemberMoving
			show(m, status.Waiting, status.ForMember, outside.Error(), step(command.Cancel, s.name))
			return nil
		}
		member, err := load(ctx, s.members.Store, m)
		switch seen := (sight{member, s.name}); {
		case err != nil:
		case member == nil:
			m.Step = state.MemberMoving
			show(m, status.Applying, "", "has been sent "+string(m.Order.Action), nil)
		case seen.movedTo() != "":
			m.Step, movedTo[i] = state.MemberMoving, seen.movedTo()
		default:
			moves[i], err = decide(m, seen)
		}
		return err
	})
	s.rename(members, movedTo)
	if i := slices.IndexFunc(moves, func(m move) bool { return m.failure != "" }); i >= 0 {
		return members[i].Spec + ": " + moves[i].failure, err
	}
	for i, next := range moves {
		if next.send != nil {
			orders{s.board}.place(stage, members[i], *next.send)
		}
	}
	return "", err
}

// roll reads only the members that are on their way, so that a stage costs no more than its members do.
func (s *stages) roll(ctx context.Context, stage *state.Stage) error {
	release := s.release(stage.Release)
	f := forward{s.board, s.members, stage, release}
	inStep := func(step state.MemberStep) []*state.Member {
		return list.Filter(stage.Members, func(m *state.Member) bool { return m.Step == step })
	}
	if err := s.watch(ctx, stage, false); err != nil || stage.Step != state.Rolling {
		return err
	}
	hold := s.hold(release, stage)
	for turn := inStep(state.MemberMoving); ; {
		failure, err := s.visit(ctx, stage, turn, func(m *state.Member, member sight) (move, error) { return f.follow(ctx, m, member) })
		if err != nil {
			return err
		}
		if failure != "" {
			s.fail(stage, failure)
			return nil
		}
		turn = inStep(state.MemberPending)
		if atOnce := s.declared(stage).AtOnce; atOnce > 0 {
			turn = list.First(turn, max(atOnce-len(inStep(state.MemberMoving)), 0))
		}
		if len(turn) == 0 || hold != nil {
			break
		}
	}
	if !slices.ContainsFunc(stage.Members, unfinished) {
		stage.Step, stage.SoakFrom, stage.LookedAt = state.Soaking, time.Now(), time.Time{}
	}
	return nil
}

// hold is the pipeline's own pause or freeze, if one keeps a release from members of the stage.
func (s *stages) hold(release *state.Release, stage *state.Stage) *status.Condition {
	return holdOf(s.head, release, stage, s.requeue)
}

func holdOf(head *state.Head, release *state.Release, stage *state.Stage, requeue *timing.Requeue) *status.Condition {
	var overrides []command.Guard
	if granted(release, stage, command.Freeze) {
		overrides = append(overrides, command.Freeze)
	}
	return guard.Hold(head, &state.Revision{Overrides: overrides}, requeue)
}

// watch looks at a stage that rolls, soaks or is armed, once a minute unless it is the last look before the next stage starts.
func (s *stages) watch(ctx context.Context, stage *state.Stage, last bool) error {
	if !advancing(stage) && (!s.armed(stage) || time.Now().Before(stage.SoakFrom)) {
		return nil
	}
	soak := soak{s.board, s.members, stage, s.release(stage.Release)}
	if !time.Now().Before(soak.nextLook()) || last && !s.looked[stage] {
		s.looked[stage] = true
		failure, err := soak.look(ctx)
		if err != nil {
			return err
		}
		if failure != "" {
			s.fail(stage, failure)
			return nil
		}
	}
	if stage.Step == state.Soaking && s.looked[stage] && soak.over() {
		stage.Step, stage.Proved = state.Resting, list.Last(list.Distinct(stage.Proved, []int{stage.Release}), remembered)
		soak.release.Passed = list.Distinct(soak.release.Passed, []string{stage.Name})
		if s.declared(stage).Soak == 0 { // A promotion has had nothing to cut short.
			unskip(soak.release, stage)
		}
	}
	return nil
}

func (s *stages) stop(ctx context.Context, stage *state.Stage) error {
	f := forward{s.board, s.members, stage, s.release(stage.Release)}
	_, err := s.visit(ctx, stage, list.Filter(stage.Members, unfinished), func(m *state.Member, member sight) (move, error) { return f.stop(m, member), nil })
	if err == nil && !slices.ContainsFunc(stage.Members, unfinished) {
		stage.Step = state.Resting
	}
	return err
}

// restore returns all members at once, whatever atOnce says.
func (s *stages) restore(ctx context.Context, stage *state.Stage) error {
	r := restore{s.board, s.members, stage, s.lastGood(stage)}
	if to := cmp.Or(r.good, &state.Release{}).Number; to != stage.ReturnsTo { // The one that it was returning to may have been rejected since.
		begin(stage, state.Returning)
		stage.ReturnsTo = to
	}
	_, err := s.visit(ctx, stage, list.Filter(stage.Members, unfinished), func(m *state.Member, member sight) (move, error) { return r.follow(ctx, m, member) })
	if err == nil && !slices.ContainsFunc(stage.Members, unfinished) {
		stage.Step, stage.Release, stage.SoakFrom = state.Resting, stage.ReturnsTo, time.Now().Add(recovery)
		stage.Proved = list.Filter(stage.Proved, func(number int) bool { return s.release(number).End != state.Rejected })
	}
	return err
}

// requeueForNextLook asks for the next reconcile. It is soon while members move, and otherwise no sooner than in a minute.
func (s *stages) requeueForNextLook() {
	for _, stage := range s.Stages {
		moving := list.Filter(stage.Members, func(m *state.Member) bool { return m.Step == state.MemberMoving })
		switch {
		case stage.Step == state.Soaking:
			soak := soak{s.board, s.members, stage, s.release(stage.Release)}
			if s.requeue.IdleUntil(soak.nextLook()); soakProgress(soak).Phase == status.Applying {
				s.requeue.WorkAt(soak.nextLook())
			}
		case s.armed(stage):
			s.requeue.IdleUntil(timing.Later(stage.LookedAt.Add(timing.IdlePoll), stage.SoakFrom))
		case stage.Step == state.Resting:
		case slices.ContainsFunc(moving, working):
			s.requeue.WorkAt(timing.NextPoll(stage.OrderedAt))
		default:
			s.requeue.IdleUntil(time.Now().Add(timing.IdlePoll))
		}
	}
}
