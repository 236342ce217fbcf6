package simulation_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/collector"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/tests/expect"
)

const (
	fixedCollectionSeeds = 12
	// mostCollections keeps a run's trace short.
	mostCollections = 60
)

// hurried leaves no margin: a blob is old enough as soon as it is put. Deleted specs stay, as the oracles read their statuses.
var hurried = collector.Timing{Every: time.Millisecond, KeepDeleted: 24 * time.Hour}

// collections runs collectors beside the workers, with all their faults, at the moments that are worst for them.
// Its methods take nil too.
type collections struct {
	w       *world
	started int
}

// simulateCollections is simulate, with collections.
func simulateCollections(t *testing.T, seed uint64, wrap func(platform.Store) platform.Store) result {
	t.Helper()
	return inWorld(t, seed, wrap, func(w *world) {
		w.collections = &collections{w: w}
		if w.play(themeOf(seed)); w.broken == nil {
			w.conclude()
		}
		w.collections.checkNothingIsLeft()
	})
}

// meetPut starts a collection while a worker is about to refer to a blob, and one that may overlap with it.
func (c *collections) meetPut() {
	if c == nil || c.started >= mostCollections {
		return
	}
	c.start()
	if c.w.chance(0.3) {
		c.w.after(c.w.between(0, pick(c.w.scheduler, time.Second, time.Minute)), c.start)
	}
}

func (c *collections) start() {
	w := c.w
	c.started++
	// A sweep's collection, or one that a worker has gone on with, would have the next one wait for a day.
	if last := expect.Must(state.New(w.services.Store, w.services.Blobs).ReadCollection(context.Background())); last.Stage == state.NotCollecting {
		last.Due = time.Now()
		expect.NoError(w.t, last.Save(context.Background()))
	}
	w.logf("#%d collects", w.invocations+1)
	w.invoke(&process{worker: true, ended: func(bool) {}}, workerTimeout, collector.Collector{Platform: w.gated, Process: "collector", Timing: hurried, Log: w.log}.Run)
}

func (c *collections) seeWrite(ops []platform.Op) {
	if c != nil && slices.ContainsFunc(ops, func(op platform.Op) bool { return op.Key.Sort == "head" || strings.HasPrefix(op.Key.Sort, "record#") }) {
		c.checkReferences()
	}
}

// checkReferences loads each spec as a worker would, and so shares no code with the marking. It gives the snapshots that they name.
func (c *collections) checkReferences() (snapshots []string) {
	if c == nil {
		return nil
	}
	ctx, services := context.Background(), c.w.services
	store := state.New(services.Store, services.Blobs)
	for _, name := range expect.Must(store.Specs(ctx)) {
		stored, err := store.Load(ctx, name)
		if err != nil {
			c.w.breaks(keepsBlobs, "%v", err)
			continue
		}
		for _, address := range snapshotsOf(&stored.Head) {
			if _, err := services.Blobs.Get(ctx, address); err != nil {
				c.w.breaks(keepsBlobs, "%s refers to a snapshot that is missing", name)
			}
			snapshots = append(snapshots, address)
		}
		for _, failure := range stored.Head.Failures { // These are only compared, so they may be kept and need not be.
			snapshots = append(snapshots, failure.Snapshot)
		}
		snapshots = append(snapshots, stored.Head.Baseline)
	}
	return snapshots
}

func snapshotsOf(head *state.Head) (addresses []string) {
	for _, revision := range []*state.Revision{head.InForce, head.Next, head.Undone} {
		if revision != nil && !revision.DeletesSpec() {
			addresses = append(addresses, revision.Snapshot)
		}
	}
	for _, point := range head.Ready {
		addresses = append(addresses, point.Snapshot)
	}
	for _, rejection := range head.Rejections {
		addresses = append(addresses, rejection.Snapshot, rejection.Restored)
	}
	return slices.DeleteFunc(addresses, func(address string) bool { return address == "" })
}

// checkNothingIsLeft wants collections without faults to remove every blob that no spec names.
func (c *collections) checkNothingIsLeft() {
	c.w.eventually(keepsBlobs, func() string {
		named := c.checkReferences()
		for address := range c.w.services.Usage().Blobs {
			if !slices.Contains(named, address) {
				c.start()
				return "a blob that no spec names is still there"
			}
		}
		return ""
	})
}

func TestCollectionsKeepEveryBlobThatIsInUse(t *testing.T) {
	holdPromises(t, fixedCollectionSeeds, []string{"a blob removed"}, func(t *testing.T, seed uint64) result {
		t.Helper()
		return simulateCollections(t, seed, unharmed)
	})
}

func dropFenceCheck(op platform.Op) platform.Op {
	if op.Key.Partition == "fence" {
		op.If = platform.Condition{}
	}
	return op
}

func TestTheSeedsCatchACollectionWithoutItsFence(t *testing.T) {
	t.Parallel()
	for seed := uint64(1); seed <= sabotageSeeds; seed++ {
		r := simulateCollections(t, seed, func(store platform.Store) platform.Store { return tampered{store, dropFenceCheck} })
		if r.broken != nil && r.broken.promise == keepsBlobs {
			t.Logf("seed %d breaks promise %s\n%s", seed, r.broken.promise, r.broken.detail)
			return
		}
	}
	t.Errorf("none of %d seeds misses it", sabotageSeeds)
}
