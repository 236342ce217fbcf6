package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// pass is one look at a spec, from freshly loaded state.
type pass struct {
	*Engine
	state    *state.Spec
	head     *state.Head
	lease    *state.Lease // nil in a preview, which saves nothing
	budget   budget
	caller   *caller
	observer *observer
	alarm    alarm

	snapshots map[string]*spec.Spec
	claims    map[state.Address]state.Claim
	owners    map[string]*state.Spec
	// parked are the records that can do no more in this pass.
	parked map[*state.Record]bool
	// moved is set when a round changes something without a step.
	moved bool
	// reported is the status file's content, once it has been read or written.
	reported []byte
}

func (e *Engine) newPass(ctx context.Context, name string, lease *state.Lease, budget budget) (*pass, error) {
	loaded, err := e.store.Load(ctx, name)
	if err != nil {
		return nil, err
	}
	caller := newCaller(e.store, budget)
	return &pass{
		Engine: e, state: loaded, head: &loaded.Head, lease: lease, budget: budget,
		caller: caller, observer: newObserver(caller, e.Catalog),
		snapshots: map[string]*spec.Spec{"": {Policy: spec.Policy{Approval: spec.ApprovalDestructive}}},
		claims:    map[state.Address]state.Claim{},
		owners:    map[string]*state.Spec{},
		parked:    map[*state.Record]bool{},
	}, nil
}

func (e *Engine) makePass(ctx context.Context, name string, lease *state.Lease, budget budget) (alarm, error) {
	p, err := e.newPass(ctx, name, lease, budget)
	if err != nil {
		return alarm{}, err
	}
	if err := p.readUpload(ctx); err != nil {
		return alarm{}, err
	}
	if p.head.Newest() == nil && p.head.Rejected == nil {
		return p.alarm, nil // There is no such spec, and never was.
	}
	for _, stage := range []func(context.Context) error{p.runCommands, p.drive, p.wakeNeighbours, p.report} {
		if err := stage(ctx); err != nil {
			return alarm{}, err
		}
	}
	return p.alarm, nil
}

// drive gives the spec to one piece of work at a time: its revisions, or an errand.
func (p *pass) drive(ctx context.Context) error {
	for {
		if p.head.Errand == nil {
			if err := p.driveRevisions(ctx); err != nil {
				return err
			}
			if err := p.startErrand(ctx); err != nil || p.head.Errand == nil {
				return err
			}
		}
		if err := p.runErrand(ctx); err != nil || p.head.Errand != nil {
			return err
		}
	}
}

// driveRevisions lets what is in flight end, takes the next revision through the gate, and applies whichever is then in force.
func (p *pass) driveRevisions(ctx context.Context) error {
	if next := p.head.Next; next.Open() || next != nil && next.Protected {
		if err := p.apply(ctx, onlyFollow); err != nil {
			return err
		}
		if busy := p.inFlight(); busy == nil {
			if err := p.gate(ctx); err != nil {
				return err
			}
		} else if next.Phase == status.Applying {
			next.Message = fmt.Sprintf("starts when the work of revision %d on %q has ended", p.head.InForce.Number, busy.Key)
		}
	}
	if next := p.head.Next; next != nil && next.Phase == status.Applying {
		return nil // Work begun now would only hold it up.
	}
	return p.apply(ctx, startWork)
}

// inFlight finds a record whose work has to end before another revision may start.
func (p *pass) inFlight() *state.Record {
	records := p.state.Records()
	if i := slices.IndexFunc(records, underWay); i >= 0 && p.head.InForce.Open() {
		return records[i]
	}
	return nil
}

func underWay(r *state.Record) bool {
	return r.InFlight() && r.Failure == "" && r.Waiting != status.Ambiguous
}

func (p *pass) save(ctx context.Context) error { return p.state.Save(ctx, p.lease) }

// specOf gives a revision's spec. That of a deleted file has no resources.
func (p *pass) specOf(ctx context.Context, revision *state.Revision) (*spec.Spec, error) {
	if s, ok := p.snapshots[revision.Snapshot]; ok {
		return s, nil
	}
	data, err := p.Platform.Blobs.Get(ctx, revision.Snapshot)
	if err == nil {
		p.snapshots[revision.Snapshot], err = spec.Unmarshal(data)
	}
	if err != nil {
		return nil, fmt.Errorf("reading revision %d of %q: %w", revision.Number, p.state.Name, err)
	}
	return p.snapshots[revision.Snapshot], nil
}

// maxMessage keeps an event within what a topic takes.
const maxMessage = 4000

// explain makes an error fit to show: services echo what they were sent.
func (p *pass) explain(err error) string {
	text := err.Error()
	for _, s := range p.snapshots {
		text = s.Redact(text)
	}
	return shorten(text, maxMessage)
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// summarize joins the first few of many messages.
func summarize(messages []string) string {
	const shown = 5
	if len(messages) > shown {
		messages = append(messages[:shown:shown], fmt.Sprintf("and %d more", len(messages)-shown))
	}
	return shorten(strings.Join(messages, "; "), maxMessage)
}
