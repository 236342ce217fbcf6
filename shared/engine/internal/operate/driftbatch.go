package operate

import (
	"context"
	"hash/crc32"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// DriftBatch looks for drift, and for news of health, in many specs with few calls. It holds no lease, so what it sees is only
// a hint: a suspect has to be woken, and reads its objects again. It is safe for concurrent use.
type DriftBatch struct {
	// NewClient gives a client for the specs of one scope.
	NewClient func(context.Context, scope.Scope, *resource.Catalog) *cloud.Client
	Log       *slog.Logger

	mu       sync.Mutex
	waiting  []Batched
	size     int
	suspects []string
}

// Batched is one spec's share of a DriftBatch.
type Batched struct {
	Spec      string
	Resources []*planner.Desired
	// Fleets are those that serve, whatever the spec says of drift.
	Fleets []*state.Record
	// Repairs is set if drift that is known already is still worth a reconcile.
	Repairs bool
	// Hash is set if the records' Hashed properties are still hashed. It does the same to what is read.
	Hash    func(values resource.Values, properties []string) resource.Values
	Scope   scope.Scope
	Catalog *resource.Catalog
}

// Add copies the records, which the rest of the spec's reconcile may change while the batch reads them.
func (b *DriftBatch) Add(one Batched) {
	for _, d := range one.Resources {
		d.Record = new(*d.Record)
	}
	for i, r := range one.Fleets {
		one.Fleets[i] = new(*r)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = append(b.waiting, one)
	b.size += max(len(one.Resources), len(one.Fleets))
}

// Suspect notes a spec that needs a reconcile of its own.
func (b *DriftBatch) Suspect(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.suspects = append(b.suspects, name)
}

func (b *DriftBatch) Suspects() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return list.Distinct(b.suspects)
}

// take gives nothing until there are at least so many resources.
func (b *DriftBatch) take(atLeast int) (taken []Batched) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.size >= atLeast {
		taken, b.waiting, b.size = b.waiting, nil, 0
	}
	return taken
}

// Read looks at the specs that have been added, one scope at a time, if they have at least so many resources.
func (b *DriftBatch) Read(ctx context.Context, atLeast int) {
	for all := b.take(atLeast); len(all) > 0; {
		first := all[0]
		inScope := func(one Batched) bool { return one.Scope.Prefix == first.Scope.Prefix }
		together := list.Filter(all, inScope)
		all = slices.DeleteFunc(all, inScope)

		client := b.NewClient(ctx, first.Scope, first.Catalog)
		observer := cloud.NewObserver(client, time.Now())
		observer.Hints = true
		observer.WaitOutThrottling()
		for _, one := range together {
			for _, d := range one.Resources {
				d.Ask(observer)
			}
			for _, r := range one.Fleets {
				observer.AskBrief(r.Address, r.ID)
			}
		}
		observer.Fetch(ctx)
		for _, one := range together {
			b.judge(ctx, observer, one)
		}
		b.judgeHealth(ctx, client, observer, together)
	}
}

func (b *DriftBatch) judge(ctx context.Context, observer *cloud.Observer, one Batched) {
	for _, d := range one.Resources {
		live, err := observer.ByID(d.Record.Address, d.Record.ID)
		if live != nil && one.Hash != nil {
			live = new(*live)
			live.Properties = one.Hash(live.Properties, d.Record.Hashed)
		}
		switch {
		case cloud.Throttled(err): // A call for each spec would make that worse.
			b.Log.WarnContext(ctx, "throttled: the next sweep will check for drift", "spec", one.Spec, "resource", d.Key)
		case err != nil: // Another spec's object may be the cause.
			b.Suspect(one.Spec)
		case live != nil && live.Busy:
		case live != nil && hasNewCopies(d, *live, one.Resources):
			b.Suspect(one.Spec)
		case live != nil && d.MayHaveChanged(*live):
			b.Suspect(one.Spec)
		case !slices.Equal(d.Drift(live), visibleDrift(d.Record, live)), one.Repairs && len(d.Record.Drift) > 0:
			b.Suspect(one.Spec)
		}
	}
}

// visibleDrift is the part of a record's known drift that the read can show.
func visibleDrift(r *state.Record, live *resource.Live) []status.PropertyChange {
	return list.Filter(r.Drift, func(c status.PropertyChange) bool {
		return live == nil || !live.Listed || !slices.Contains(live.Omitted, c.Name)
	})
}

// judgeHealth suspects the specs whose fleets do not have the instances that their records say.
func (b *DriftBatch) judgeHealth(ctx context.Context, client *cloud.Client, observer *cloud.Observer, all []Batched) {
	type fleet struct {
		spec   string
		record *state.Record
	}
	differs := func(r *state.Record, h resource.Health) bool {
		return !r.Health.Seen || r.Health.Healthy != h.Healthy || r.Health.Desired != h.Desired
	}
	var uncounted []fleet
	for _, one := range all {
		for _, r := range one.Fleets {
			switch live, err := observer.ByID(r.Address, r.ID); {
			case err != nil:
			case live == nil || live.Health != nil && differs(r, *live.Health):
				b.Suspect(one.Spec)
			case live.Health == nil && isTurnOf(one.Spec, r, observer.Began()):
				uncounted = append(uncounted, fleet{one.Spec, r})
			}
		}
	}
	cloud.SideBySide(uncounted, func(_ int, f fleet) {
		if health, err := client.Health(ctx, f.record); err == nil && differs(f.record, health) {
			b.Suspect(f.spec)
		}
	})
}

// isTurnOf picks the fleets that this sweep counts, of those whose health no list shows. That takes calls for each
// fleet, so each has its turn in one sweep of four, beginning an hour after it was last written to.
func isTurnOf(spec string, r *state.Record, now time.Time) bool {
	const sweepInterval, turns = 15 * time.Minute, 4
	slot := now.UnixNano()/int64(sweepInterval) + int64(crc32.ChecksumIEEE([]byte(spec))) + int64(r.Serial)
	return slot%turns == 0 && now.Sub(r.WrittenAt) >= turns*sweepInterval
}

// hasNewCopies reports whether a service has put a copy in the place of one of the spec's objects, and no record points at it yet.
func hasNewCopies(d *planner.Desired, live resource.Live, all []*planner.Desired) bool {
	copier, ok := d.Kind.(resource.Copier)
	return ok && slices.ContainsFunc(copier.Copies(d.Record.Applied, live), func(c resource.Copy) bool {
		peers := list.Filter(all, func(other *planner.Desired) bool { return other.Decl.Type == c.Type })
		return len(peers) > 0 && !slices.ContainsFunc(peers, func(other *planner.Desired) bool { return other.Record.ID == c.ID })
	})
}
