package engine

import (
	"context"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// converge turns the verdicts on resources whose turn has come into at most about limit steps.
func (r *run) converge(ctx context.Context, h *holdings, wants []*want, limit int) ([]step, error) {
	if err := r.prefetch(ctx, slices.DeleteFunc(slices.Clone(wants), (*want).converged)); err != nil {
		return nil, err
	}
	var steps []step
	for _, w := range wants {
		if len(steps) >= limit {
			break
		}
		if w.converged() {
			r.attach(w)
			steps = append(steps, r.startRollSteps(w.record, w.kind)...)
			continue
		}
		f, err := r.examine(ctx, h, w)
		if err != nil {
			return nil, err
		}
		more, err := r.act(ctx, h, w, decide(h, w, f))
		if err != nil {
			return nil, err
		}
		steps = append(steps, more...)
	}
	return steps, nil
}

func (r *run) act(ctx context.Context, h *holdings, w *want, v verdict) ([]step, error) {
	missing := lacking(r.revision, v.permits)
	if v.adoption != nil && len(missing) == 0 && v.action != refuse && v.action != awaitReads {
		r.adopt(w, v.adoption)
		r.moved = true
		return nil, r.save(ctx)
	}
	if w.record == nil {
		w.record = &state.Record{Address: w.address()}
	}
	record := w.record
	r.attach(w)
	r.begin(record)
	record.Waiting = ""
	switch {
	case v.action == refuse:
		r.noteFault(record, v.err)
	case v.action == awaitReads:
		record.Note = "waits for the cloud's reads to show the last write"
		r.park(record, v.until)
	case v.action == awaitOwner:
		r.wait(record, status.ForOwner, ownedBy(v.claim))
		return nil, r.queueFor(ctx, v.claim)
	case len(missing) > 0:
		r.needApproval(record, missing, describe(w, v))
	case v.update.Live.Busy:
		record.Note = "waits for an operation that is under way"
		r.later(record, nextPoll(record.StartedAt))
	default:
		return r.writeSteps(h, w, v), nil
	}
	return nil, nil
}

func (r *run) needApproval(record *state.Record, tokens []string, changes []status.Change) {
	r.asked, r.unapproved = append(r.asked, tokens...), append(r.unapproved, changes...)
	r.wait(record, status.ForApproval, "needs an approval that the plan did not foresee")
}

func (r *run) writeSteps(h *holdings, w *want, v verdict) []step {
	if v.inherited != nil {
		w.record.Inherited = v.inherited
	}
	switch v.action {
	case create:
		s := createStep(w)
		h.at[w.record.Address] = append(h.at[w.record.Address], w.record) // So that no other key takes the name in this round.
		return []step{s}
	case evict:
		return r.deleteSteps(h, v.destroyed)
	case update:
		return []step{updateStep(w, v.update)}
	}
	settle(w, v.update)
	r.moved = true
	return nil
}

func createStep(w *want) step {
	record := w.record
	properties := w.desired.With(record.Inherited)
	record.Address, record.ID, record.Renaming, record.Roll, record.Copied = w.address(), "", "", nil, false
	record.Contents = state.Contents{Applied: w.desired, Inherited: record.Inherited}
	record.Intent, record.Unsettled, record.Note = &state.Intent{At: time.Now()}, true, "creating"
	return step{
		record: record, writes: true,
		withdraw: func() { record.Intent = nil },
		call: func(ctx context.Context) (outcome, error) {
			result, err := w.kind.Create(ctx, w.place, properties)
			if result.ID != "" {
				created(record, w.kind, result.ID, result.Outputs)
			}
			if err != nil {
				return outcome{}, err
			}
			record.Unsettled = false
			return await(record, resource.Creating, result), nil
		},
	}
}

func created(record *state.Record, kind resource.Kind, id string, outputs resource.Values) {
	record.ID, record.Outputs, record.Intent, record.Inherited, record.WrittenAt = id, outputs, nil, nil, time.Now()
	if roller, ok := kind.(resource.Roller); ok && kind.Declaration().RollsOnCreate {
		record.Roll = &state.Roll{Policy: roller.RollPolicy(record.Applied)}
	}
}

// await notes that a write goes on in the cloud, if it does.
func await(record *state.Record, verb resource.Verb, result resource.Result) outcome {
	if result.Operation == "" {
		return outcome{}
	}
	record.Operation = &state.Operation{Verb: verb, Token: result.Operation, StartedAt: time.Now()}
	return outcome{again: nextPoll(time.Now())}
}

// maxTried bounds a record whose updates keep failing.
const maxTried = 8

// updateStep needs no recovery of its own: after a crash the diff shows whether it landed.
func updateStep(w *want, u resource.Update) step {
	record := w.record
	earlierRoll := record.Roll
	tried := slices.DeleteFunc(slices.Clone(record.Tried), func(v resource.Values) bool { return w.decl.Same(v, w.desired) })
	record.Tried = append(tried[max(0, len(tried)-maxTried+1):], w.desired)
	record.Unsettled, record.Note = true, "updating"
	if name := w.address().Name; name != record.Name {
		record.Renaming = name
	}
	if u.WillRoll {
		record.Roll = &state.Roll{Policy: rollPolicy(w)}
		if record.Roll.Policy == nil {
			record.Roll.Policy = earlierRoll.Policy
		}
	}
	return step{
		record: record, writes: true,
		withdraw: func() { record.Roll = earlierRoll },
		call: func(ctx context.Context) (outcome, error) {
			result, err := w.kind.Update(ctx, u)
			if err != nil {
				return outcome{}, err
			}
			noteRead(record, w.decl, u)
			record.Outputs, record.Unsettled, record.Drift = record.Outputs.With(result.Outputs), false, nil
			if result.Operation == "" {
				confirm(record, w.decl)
			}
			return await(record, resource.Updating, result), nil
		},
	}
}

// settle is for an object that needs no write.
func settle(w *want, u resource.Update) {
	record := w.record
	_, slow := w.kind.(resource.Follower)
	unanswered := len(record.Tried) > 0
	record.Tried = append(record.Tried, w.desired)
	noteRead(record, w.decl, u)
	record.Unsettled, record.Drift = false, nil
	if slow && unanswered {
		record.Operation = &state.Operation{Verb: resource.Updating, StartedAt: record.StartedAt}
		return
	}
	confirm(record, w.decl)
}

func noteRead(record *state.Record, decl *resource.Declaration, u resource.Update) {
	record.Outputs, record.ReadBack = outputsOf(decl, u), true
}

// confirm notes that the properties sent last are the ones that the object has.
func confirm(record *state.Record, decl *resource.Declaration) {
	record.Applied, record.Tried = record.Ref().Properties, nil
	record.Name, record.Renaming = record.Applied.Text(decl.NameProperty), ""
	record.StartedAt, record.Note = time.Time{}, ""
}
