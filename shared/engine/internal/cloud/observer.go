package cloud

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

// Observer reads objects in batches, and remembers the answers for one reconcile.
// Queue reads with the Ask methods, Fetch them, and then look with ByID and ByName.
type Observer struct {
	client  *Client
	began   time.Time
	entries map[cacheKey]*cacheEntry
	queued  []*cacheEntry
	// waitsOutThrottling is set after so many reads that starting again would cost more than waiting. Answers last
	// only for a reconcile, so a large spec that gave up at each throttle would spend its calls on the same objects.
	waitsOutThrottling atomic.Bool
	// Hints is set, before any read, if the answers only decide which specs to look at again.
	Hints bool
}

type cacheKey struct {
	typeName string
	place    resource.Place
}

// cacheEntry is what is known of one type in one place.
type cacheEntry struct {
	cacheKey
	ids   map[string]*resource.Live // nil for an object that does not exist
	names map[string][]resource.Live
	// brief marks the ids that were read without their Costly properties.
	brief map[string]bool
	// pending, pendingBrief and pendingExact are what the next fetch asks for.
	pending      resource.Query
	pendingBrief []string
	pendingExact []string
	queued       bool
	err          error // of the last fetch
}

// NewObserver takes a time that none of its reads is older than.
func NewObserver(client *Client, began time.Time) *Observer {
	return &Observer{client: client, began: began, entries: map[cacheKey]*cacheEntry{}}
}

// Began is the earliest that one of the observer's answers can be from.
func (o *Observer) Began() time.Time { return o.began }

// MayMiss reports whether the observer's answers may be from before a write at that time took effect.
func (o *Observer) MayMiss(writtenAt time.Time) bool { return timing.MayLag(o.began, writtenAt) }

// WaitOutThrottling makes the observer sleep through short throttles, rather than fail.
func (o *Observer) WaitOutThrottling() { o.waitsOutThrottling.Store(true) }

func (o *Observer) WaitsOutThrottling() bool { return o.waitsOutThrottling.Load() }

func (o *Observer) entry(a state.Address) *cacheEntry {
	key := cacheKey{a.Type, a.Place}
	if o.entries[key] == nil {
		o.entries[key] = &cacheEntry{
			cacheKey: key, ids: map[string]*resource.Live{}, names: map[string][]resource.Live{}, brief: map[string]bool{},
		}
	}
	return o.entries[key]
}

// AskID queues a read of all that the object has.
func (o *Observer) AskID(a state.Address, id string) {
	e := o.entry(a)
	if _, known := e.ids[id]; (!known || e.brief[id]) && id != "" {
		delete(e.ids, id) // Should the fetch fail, a brief answer must not pass for a whole one.
		e.pending.IDs = append(e.pending.IDs, id)
		o.queue(e)
	}
}

// AskBrief queues a read that may leave out the object's Costly properties.
func (o *Observer) AskBrief(a state.Address, id string) {
	e := o.entry(a)
	if _, known := e.ids[id]; !known && id != "" {
		e.pendingBrief = append(e.pendingBrief, id)
		o.queue(e)
	}
}

// AskExact queues a read of the object by itself, if all that is known of it comes from a list.
func (o *Observer) AskExact(a state.Address, id string) {
	e := o.entry(a)
	if live := e.ids[id]; live != nil && live.Listed {
		delete(e.ids, id) // Should the fetch fail, the list's answer must not pass for an exact one.
		e.pendingExact = append(e.pendingExact, id)
		o.queue(e)
	}
}

// AskName queues a search for the objects that have the address's name.
func (o *Observer) AskName(a state.Address) {
	e := o.entry(a)
	if _, known := e.names[a.Name]; !known {
		e.pending.Names = append(e.pending.Names, a.Name)
		o.queue(e)
	}
}

func (o *Observer) queue(e *cacheEntry) {
	if !e.queued {
		e.queued = true
		o.queued = append(o.queued, e)
	}
}

// Fetch makes the queued reads. A type and place that has failed in this reconcile is not asked again.
func (o *Observer) Fetch(ctx context.Context) {
	SideBySide(o.queued, func(_ int, e *cacheEntry) {
		kind, err := o.client.Kind(e.typeName)
		if e.err = cmp.Or(e.err, err); e.err == nil {
			e.err = o.fetchEntry(ctx, e, kind, e.queries(kind.Declaration()))
		}
		e.pending, e.pendingBrief, e.pendingExact, e.queued = resource.Query{}, nil, nil, false
	})
	o.queued = nil
}

// queries packs what is pending into few.
func (e *cacheEntry) queries(decl *resource.Declaration) []resource.Query {
	whole := resource.Query{Place: e.place, IDs: list.Distinct(e.pending.IDs), Names: list.Distinct(e.pending.Names)}
	brief := list.Filter(list.Distinct(e.pendingBrief), func(id string) bool { return !slices.Contains(whole.IDs, id) })
	queries := split(decl, whole, brief)
	for _, id := range list.Distinct(e.pendingExact) {
		queries = append(queries, resource.Query{Place: e.place, IDs: []string{id}, Exact: true})
	}
	return queries
}

func (o *Observer) fetchEntry(ctx context.Context, e *cacheEntry, kind resource.Kind, queries []resource.Query) error {
	if len(queries) > 1 {
		o.WaitOutThrottling()
	}
	answers, errs := make([][]resource.Live, len(queries)), make([]error, len(queries))
	SideBySide(queries, func(i int, q resource.Query) { answers[i], errs[i] = o.observe(ctx, kind, q) })
	var failure error
	for i, q := range queries {
		for Throttled(errs[i]) && o.WaitsOutThrottling() && o.client.WaitOutThrottle(ctx, e.place) {
			answers[i], errs[i] = o.observe(ctx, kind, q)
		}
		if errs[i] == nil {
			e.note(q, answers[i])
		}
		failure = cmp.Or(failure, errs[i])
	}
	return failure
}

// mostReadOneByOne keeps a query that takes a call for each object well within a call's time.
const mostReadOneByOne = 20

func split(decl *resource.Declaration, whole resource.Query, brief []string) (queries []resource.Query) {
	if decl.CallsForEach(true) == decl.CallsForEach(false) { // Being brief would save nothing.
		whole.IDs, brief = list.Distinct(whole.IDs, brief), nil
	}
	if len(brief) > 0 {
		queries = append(queries, resource.Query{Place: whole.Place, IDs: brief, Brief: true})
	}
	asked := len(whole.IDs) + len(whole.Names)
	if asked == 0 {
		return queries
	}
	if asked <= mostReadOneByOne || !decl.CallsForEach(false) {
		return append(queries, whole)
	}
	for ids := range slices.Chunk(whole.IDs, mostReadOneByOne) {
		queries = append(queries, resource.Query{Place: whole.Place, IDs: ids})
	}
	for names := range slices.Chunk(whole.Names, mostReadOneByOne) {
		queries = append(queries, resource.Query{Place: whole.Place, Names: names})
	}
	return queries
}

func (e *cacheEntry) note(q resource.Query, found []resource.Live) {
	for _, name := range q.Names {
		e.names[name] = nil
	}
	for _, id := range q.IDs {
		e.ids[id], e.brief[id] = nil, false
	}
	for _, live := range found {
		live.Listed = live.Listed && !q.Exact
		e.ids[live.ID], e.brief[live.ID] = &live, q.Brief
		if _, asked := slices.BinarySearch(q.Names, live.Name); asked {
			e.names[live.Name] = append(e.names[live.Name], live)
		}
	}
}

// observe asks again, alone, for each id that a batch lacks. Taking a list that was cut short for "gone" would make a duplicate.
func (o *Observer) observe(ctx context.Context, kind resource.Kind, q resource.Query) (found []resource.Live, err error) {
	q.Hint = o.Hints
	err = o.client.Call(ctx, q.Place, Route{kind.Declaration().Type, Observing}, func(ctx context.Context) error {
		found, err = kind.Observe(ctx, q)
		return err
	})
	if err != nil || len(q.IDs)+len(q.Names) == 1 {
		return found, err
	}
	seen := make(map[string]bool, len(found))
	for _, live := range found {
		seen[live.ID] = true
	}
	for _, id := range q.IDs {
		if seen[id] {
			continue
		}
		alone, err := o.observe(ctx, kind, resource.Query{Place: q.Place, IDs: []string{id}, Brief: q.Brief})
		if err != nil {
			return nil, err
		}
		found = append(found, alone...)
	}
	return found, nil
}

// ByID gives nil, and no error, for an object that does not exist.
func (o *Observer) ByID(a state.Address, id string) (*resource.Live, error) {
	e := o.entry(a)
	if live, known := e.ids[id]; known || id == "" {
		return live, nil
	}
	return nil, e.err
}

func (o *Observer) ByName(a state.Address) ([]resource.Live, error) {
	e := o.entry(a)
	if lives, known := e.names[a.Name]; known {
		return lives, nil
	}
	return nil, e.err
}

// Forget drops what a write to the record's object has outdated.
func (o *Observer) Forget(r *state.Record) {
	e := o.entry(r.Address)
	delete(e.ids, r.ID)
	delete(e.names, r.Name)
}

// ForgetThrottling lets the reads that a throttle stopped be asked for again.
func (o *Observer) ForgetThrottling() {
	for _, e := range o.entries {
		if Throttled(e.err) {
			e.err = nil
		}
	}
}
