package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/judge"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// soak watches the members that run a stage's release: while the rest take it, through the soak, and while the next stage waits.
type soak struct {
	board
	members Members
	stage   *state.Stage
	release *state.Release
}

// length is zero at a stage that `promote` has taken the release past.
func (s soak) length() time.Duration {
	if slices.Contains(s.release.Passed, s.stage.Name) {
		return 0
	}
	return s.declared(s.stage).Soak
}

func (s soak) end() time.Time {
	if s.length() == 0 {
		return s.stage.SoakFrom
	}
	return s.stage.SoakFrom.Add(s.length() + s.stage.Suspended)
}

// suspended reports whether the soak's clock stands still, as no instance runs the release: office hours may have emptied the stage.
func (s soak) suspended() bool {
	members := counted(s.stage)
	return s.stage.Step == state.Soaking && s.length() > 0 && !granted(s.release, s.stage, command.Checks) &&
		len(members) > 0 && list.All(members, func(m *state.Member) bool { return m.Empty })
}

// nextLook is a minute after the last, or the end of the soak if that comes sooner.
func (s soak) nextLook() time.Time {
	next := s.stage.LookedAt.Add(timing.IdlePoll)
	if s.stage.Step == state.Soaking && s.stage.LookedAt.Before(s.end()) && !s.suspended() {
		return timing.Earlier(next, s.end())
	}
	return next
}

// look reads every member, and gives the reason why the release has failed, if it has.
func (s soak) look(ctx context.Context) (failure string, err error) {
	if s.suspended() && !s.stage.LookedAt.IsZero() {
		s.stage.Suspended += time.Since(s.stage.LookedAt)
	}
	s.stage.LookedAt = time.Now()
	failures, rolled := make([]string, len(s.stage.Members)), make([]bool, len(s.stage.Members))
	movedTo := make([]string, len(s.stage.Members))
	err = sideBySide(ctx, s.stage.Members, func(i int, m *state.Member) error {
		if !s.watches(m) {
			return nil
		}
		member, err := s.members.Store.Load(ctx, m.Spec)
		if err != nil {
			return err
		}
		seen := sight{member, s.name}
		if movedTo[i] = seen.movedTo(); movedTo[i] == "" {
			failures[i], rolled[i], err = s.lookAt(ctx, m, seen)
		}
		return err
	})
	s.rename(s.stage.Members, movedTo)
	for i, m := range s.stage.Members {
		if failures[i] != "" {
			return m.Spec + ": " + failures[i], err
		}
	}
	if s.stage.Step == state.Soaking && slices.Contains(rolled, true) {
		s.stage.SoakFrom, s.stage.Suspended = s.stage.LookedAt, 0
		for _, m := range s.stage.Members {
			m.Findings = state.Findings{}
		}
	}
	return "", err
}

// watches leaves out a member that has yet to take the release, and one that joined after the release that its stage has returned to.
func (s soak) watches(m *state.Member) bool {
	switch s.stage.Step {
	case state.Rolling:
		return m.Step == state.MemberDone
	case state.Resting:
		if e := s.Enrolled[m.Spec]; e == nil || e.First == 0 || e.First > s.release.Number {
			return false
		}
	}
	return s.members.reach(m.Spec) == nil
}

func (s soak) lookAt(ctx context.Context, m *state.Member, member sight) (failure string, rolled bool, err error) {
	switch values := s.release.Values; {
	case member.gone():
		showGone(m)
	case member.held():
		member.showHeld(m)
	case m.Step == state.MemberGone && !member.runs(values): // Its file is back, but it was deleted before it had the release.
	case !carries(member.Head.Values, values):
		return member.whyLost(), false, nil
	case !member.runs(values) || member.Head.Next.Applying() || member.Head.Move.From != "": // An edit or a move is on its way, under the member's own guards.
		if s.stage.Step == state.Soaking {
			m.Step = state.MemberMoving
			member.mirror(m)
		}
	default:
		rolled = m.Step == state.MemberHeld || m.Step == state.MemberGone || rolledSince(m.Revision, &member.Head)
		m.Step, m.Revision = state.MemberDone, member.lastStarted()
		failure, err = s.judge(ctx, m, member)
	}
	return failure, rolled, err
}

// lastStarted is the number of the newest revision that has passed the member's gate.
func (s sight) lastStarted() int {
	if s.Head.Undone != nil {
		return s.Head.Undone.Number
	}
	return s.Head.InForce.Number
}

// rolledSince reports whether instances may have been replaced since a revision. Only the last plan is kept, so of several it is not known.
func rolledSince(revision int, head *state.Head) bool {
	if head.Undone != nil {
		return head.Undone.Number != revision
	}
	inForce := head.InForce
	if inForce.Number != revision+1 || inForce.Plan == nil {
		return inForce.Number != revision
	}
	return slices.ContainsFunc(inForce.Plan.Changes, func(c status.Change) bool {
		return c.Rolls || c.Action == status.Create || c.Action == status.Replace || c.Action == status.Reroll
	})
}

// judge reads the member's alarms and checks, with its own scope's rights.
func (s soak) judge(ctx context.Context, m *state.Member, member sight) (failure string, err error) {
	client, _, err := s.members.Enter(ctx, member.Spec)
	if err != nil {
		return "", err
	}
	m.Empty = isEmpty(ctx, client, member, m.Empty)
	// Alarms say nothing of a release that no instance runs, or of an urgent fix that was let through while they fired.
	// In a stage that has returned, that override is the pipeline's own.
	if m.Empty || s.stage.ReturnsTo == 0 && slices.Contains(member.Head.InForce.Overrides, command.Alarms) {
		for _, r := range member.Records() {
			r.Alarms = nil
		}
	}
	if !m.Findings.ReadAt.IsZero() { // The stage sets the pace, and its last look may come early.
		m.Findings.ReadAt = timing.Earlier(m.Findings.ReadAt, time.Now().Add(-judge.Interval))
	}
	m.Findings = judge.Spec(ctx, client, member.Spec, cmp.Or(s.stage.SoakFrom, m.Findings.Since, time.Now()), m.Findings)
	show(m, status.Ready, "", "", nil)
	switch found := m.Findings; {
	case found.Verdict == status.Fail:
		return found.Message, nil
	case s.stage.Step != state.Soaking || s.length() == 0 || granted(s.release, s.stage, command.Checks):
	case found.Early:
		show(m, status.Applying, "", found.Message, nil)
	case found.Verdict != status.Pass:
		show(m, status.Waiting, status.ForData, found.Message, nil)
	case m.CountedAt.Before(s.end()) && !time.Now().Before(s.end()):
		s.count(ctx, client, m, member)
	}
	return "", nil
}

// count makes sure that a member still serves at the end of the soak. The health in its own state may be an hour old.
// It shows none of the service's words, as only the member's own worker knows which secrets to take out of them.
func (s soak) count(ctx context.Context, client *cloud.Client, m *state.Member, member sight) {
	fleets, desired := member.fleets(client), 0
	for _, r := range fleets {
		health, err := client.Health(ctx, r)
		if desired += health.Desired; err == nil && !health.Short() {
			continue
		}
		doubt := fmt.Sprintf("%s has %d of %d healthy instances", r.Key, health.Healthy, health.Desired)
		if err != nil {
			doubt = "the instances of " + r.Key + " cannot be counted"
		}
		if show(m, status.Applying, "", doubt, nil); time.Since(s.end()) >= executor.DegradedAfter { // Until then it may just be scaling.
			show(m, status.Waiting, status.ForData, doubt, nil)
		}
		return
	}
	if m.Empty = len(fleets) > 0 && desired == 0; !m.Empty {
		m.CountedAt = time.Now()
	}
}

// fleets are those that serve the member's keys.
func (s sight) fleets(client *cloud.Client) []*state.Record {
	return list.Filter(s.Records(), func(r *state.Record) bool { return r.ID != "" && s.Serving(r.Key) == r && client.IsFleet(r) })
}

// isEmpty asks the clouds only about a member that was empty at the last look, or whose own state says so. Without an answer, the last look stands.
func isEmpty(ctx context.Context, client *cloud.Client, member sight, was bool) bool {
	fleets := member.fleets(client)
	if !was && slices.ContainsFunc(fleets, func(r *state.Record) bool { return r.Health.Desired > 0 && !r.Health.Stale }) {
		return false
	}
	for _, r := range fleets {
		health, err := client.Health(ctx, r)
		if err != nil {
			return was
		}
		if health.Desired > 0 {
			return false
		}
	}
	return len(fleets) > 0
}

// over reports whether the last look, at the end of the soak or after it, found nothing amiss in at least one member and doubt in none.
func (s soak) over() bool {
	if s.stage.LookedAt.Before(s.end()) || s.suspended() {
		return false
	}
	counted := counted(s.stage)
	return len(counted) > 0 && !slices.ContainsFunc(counted, func(m *state.Member) bool { return m.Phase != status.Ready })
}
