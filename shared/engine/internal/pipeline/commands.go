package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/operate"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// commands carries out those that are about releases, in the order recorded.
type commands struct {
	board
	stored   *state.Spec
	roster   *roster
	outcomes operate.Outcomes
	requeue  *timing.Requeue
	takes    func(state.PendingCommand) bool
}

// result is a command's outcome, if it is done.
type result struct {
	// release is the one whose status says how it goes on, or nil.
	release *state.Release
	message string
	// to is the release that a rollback returns to.
	to int
}

// starting is a release's progress until the stages have been looked at.
var starting = status.Progress{Condition: status.Condition{Phase: status.Applying, Message: "starting"}}

// refusedError is a command's refusal. After any other error, the command is tried again.
type refusedError struct{ error }

func refusal(format string, args ...any) (result, error) {
	return result{}, refusedError{fmt.Errorf(format, args...)}
}

func refuse(ctx context.Context, outcomes operate.Outcomes, c state.PendingCommand, why string) error {
	return outcomes.Finish(ctx, c, status.Refused, why)
}

// run keeps only later `set` commands waiting while one cannot read the bucket, so that a rollback still goes ahead.
func (c commands) run(ctx context.Context) error {
	bucketIsDown := false
	for _, pending := range list.Filter(c.stored.Commands, c.takes) {
		if bucketIsDown && pending.Action == command.Set {
			continue
		}
		done, err := c.carryOut(ctx, pending.Command)
		if _, refused := errors.AsType[refusedError](err); refused {
			err = refuse(ctx, c.outcomes, pending, err.Error())
		} else if unreadable(err) {
			bucketIsDown, err = true, nil
			c.requeue.WorkAt(timing.NextPoll(pending.RecordedAt()))
		} else if err == nil {
			err = c.outcomes.Report(ctx, pending, done.event())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r result) event() status.Event {
	event := status.Event{Command: &status.Command{Outcome: status.Done, To: r.to}, Message: r.message}
	if r.release != nil {
		event.Revision, event.Release = r.release.Number, r.release.Number
		event.Message += fmt.Sprintf(": see release %d", r.release.Number)
	}
	return event
}

func (c commands) carryOut(ctx context.Context, cmd command.Command) (result, error) {
	switch cmd.Action {
	case command.Set:
		return c.set(ctx, cmd)
	case command.Approve:
		return c.approve(cmd)
	case command.Promote:
		return c.promote(cmd)
	case command.Retry:
		return c.retry()
	case command.Cancel:
		return c.cancel()
	}
	return rollback{c.board}.run(cmd)
}

// set makes a release of the given values, and of the last wanted release's for the keys that it leaves out.
func (c commands) set(ctx context.Context, cmd command.Command) (result, error) {
	for _, key := range keysOf(cmd.Values) {
		if !slices.Contains(c.file.Values, key) {
			return refusal("the pipeline has no value %.100q%s", key, resource.Suggest(key, c.file.Values))
		}
		if state.ValueDigest(cmd.Values[key]) == state.ValueDigest(nil) {
			return refusal("a release cannot remove %.100q: give it a value, or roll back", key)
		}
	}
	values := overlay(cmd.Values)
	wanted := list.Filter(c.Releases, func(r *state.Release) bool { return r.End != state.Rejected && r.End != state.Cancelled })
	for _, last := range list.Last(wanted, 1) {
		values = overlay(last.Values, values)
	}
	for _, release := range slices.Backward(c.Releases) {
		same := carries(release.Values, values) && carries(values, release.Values)
		switch {
		case same && release.End == state.Rejected && release.Number == c.LastRelease:
			return refusal("release %d had these values, and is rejected: only retry brings it back", release.Number)
		case same && release.End == state.Rejected:
			return refusal("release %d had these values, and is rejected", release.Number)
		case same && release.End == state.Cancelled && release.Number == c.LastRelease:
			return refusal("release %d had these values, and is cancelled: retry brings it back", release.Number)
		case same && release.End == "" && release.Number == c.LastRelease:
			return result{release: release, message: "these values are on their way already"}, nil
		}
	}
	found, err := c.roster.survey(ctx, values)
	if err != nil {
		return result{}, err
	}
	if len(found.problems) > 0 {
		return refusal("nothing was sent: %s", wording.Summarize(found.problems))
	}
	c.Problems = nil
	if newest := c.newest(); newest != nil && newest.End == state.Arrived && carries(newest.Values, values) && c.everywhere(newest, found) {
		return result{release: newest, message: "every stage has these values already"}, nil
	}
	c.LastRelease++
	release := &state.Release{
		Number: c.LastRelease, Values: values, Cause: cmd.ID, Progress: starting,
		Public: list.Filter(keysOf(values), func(key string) bool { return !slices.Contains(found.secret, key) }),
	}
	c.Releases = append(c.Releases, release)
	return result{release: release, message: "it makes a release"}, nil
}

// everywhere reports whether each stage has proved the release with the members that it has now, and they still have it. If not, the same values make a new one.
func (c commands) everywhere(release *state.Release, found survey) bool {
	for i, stage := range c.Stages {
		had := list.Filter(stage.Members, func(m *state.Member) bool { return m.Step != state.MemberGone })
		same := slices.EqualFunc(had, found.stages[i], func(m *state.Member, name string) bool {
			return m.Spec == name && carries(found.found[name].given, release.Values)
		})
		if stage.Release != release.Number || !proved(stage) || !same {
			return false
		}
	}
	return true
}

func (c commands) approve(cmd command.Command) (result, error) {
	waiting := list.Filter(c.open(), func(r *state.Release) bool { return r.Progress.Plan != nil })
	i := slices.IndexFunc(waiting, func(r *state.Release) bool { return r.Progress.Plan.ID == cmd.Plan })
	switch {
	case len(waiting) == 0:
		return refusal("no release waits for approval")
	case i < 0:
		last := waiting[len(waiting)-1]
		return refusal("plan %.80q is not one that waits: read plan %s, of release %d, in the status", cmd.Plan, last.Progress.Plan.ID, last.Number)
	}
	release := waiting[i]
	asked := release.Asked
	if asked.Guard != "" && !slices.Contains(cmd.Override, asked.Guard) {
		return refusal("the release needs no approval, but %s: override %q, with a reason, to let it through", release.Progress.Message, asked.Guard)
	}
	release.Granted = append(release.Granted, asked)
	for _, guard := range cmd.Override {
		release.Granted = append(release.Granted, state.Gate{Stage: asked.Stage, Guard: guard})
	}
	if at := c.file.Index(asked.Stage); at >= 0 && asked.Guard == command.Checks {
		c.Stages[at].LookedAt = time.Time{}
	}
	setProgress(release, status.Progress{Stage: asked.Stage, Condition: status.Condition{Phase: status.Applying, Message: "approved"}})
	return result{release: release, message: "approved for the stage " + asked.Stage}, nil
}

// promote counts as the stage's approval too, since only an approver can send it.
func (c commands) promote(cmd command.Command) (result, error) {
	release, to := c.newest(), c.file.Index(cmd.Stage)
	switch {
	case to < 0:
		var names []string
		for _, stage := range c.Stages {
			names = append(names, stage.Name)
		}
		return refusal("the pipeline has no stage %.100q%s", cmd.Stage, resource.Suggest(cmd.Stage, names))
	case release == nil:
		return refusal("there is no release")
	case release.End != "":
		return refusal("the newest release, %d, is %s, and not on its way", release.Number, release.End)
	case slices.Contains(release.Passed, cmd.Stage) || c.within(release) == c.Stages[to]:
		return refusal("release %d has come to the stage %s already", release.Number, cmd.Stage)
	}
	for _, stage := range c.Stages[:to] {
		if !slices.Contains(release.Passed, stage.Name) {
			release.Passed, release.Skipped = append(release.Passed, stage.Name), list.Distinct(release.Skipped, []string{stage.Name})
		}
		if stage.Release == release.Number {
			stage.LookedAt = time.Time{} // Its soak ends now.
		}
	}
	release.PromotedTo, release.NotBefore = cmd.Stage, time.Time{}
	release.Granted = append(release.Granted, state.Gate{Stage: cmd.Stage})
	return result{release: release, message: "promoted to the stage " + cmd.Stage}, nil
}

// retry goes on from the first stage that does not have the release, or has not proved it. No approval, override or promotion carries over.
func (c commands) retry() (result, error) {
	release := c.newest()
	if !c.mayRetry() {
		return refusal("the newest release has not failed")
	}
	for _, stage := range c.Stages {
		if stage.Step == state.Returning || stage.Step == state.Stopping {
			return refusal("the stage %s is still %s: wait for that to end", stage.Name, stage.Step)
		}
	}
	*release = state.Release{
		Number: release.Number, Values: release.Values, Public: release.Public, Cause: release.Cause, Retries: release.Retries + 1,
		Skipped: release.Skipped, Progress: starting,
	}
	for _, stage := range c.Stages {
		if stage.Release != release.Number || !proved(stage) || slices.Contains(release.Skipped, stage.Name) {
			break
		}
		release.Passed = append(release.Passed, stage.Name)
		stage.SoakFrom = time.Now() // What its members did while nobody watched is not held against the release.
	}
	return result{release: release, message: "it is tried again"}, nil
}

// cancel ends the first that there is of: a return that is stuck, and the newest release on its way.
func (c commands) cancel() (result, error) {
	for _, stage := range c.Stages {
		stuck := slices.ContainsFunc(stage.Members, unfinished) && !slices.ContainsFunc(stage.Members, working)
		if (stage.Step == state.Returning || stage.Step == state.Stopping) && stuck {
			stage.Step = state.Resting
			stage.Proved = list.Filter(stage.Proved, func(number int) bool { return number != stage.Release })
			return result{message: fmt.Sprintf("the stage %s is left as it is, and can take another release", stage.Name)}, nil
		}
	}
	open := c.open()
	if len(open) == 0 {
		return refusal("nothing is under way")
	}
	release := open[len(open)-1]
	end(release, state.Cancelled, "the members that have it keep it")
	for _, stage := range list.Filter(c.having(release), advancing) {
		begin(stage, state.Stopping)
	}
	return result{release: release, message: "it is cancelled"}, nil
}
