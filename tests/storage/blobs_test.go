package storage_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/effects"
	"github.com/specdrop/specdrop/tests/expect"
)

// withGarbage leaves web with two blobs that it no longer needs, those of versions 1 and 2, which are old enough to go.
func (w *world) withGarbage() {
	w.T.Helper()
	w.revise(1, restorePoints+2)
	time.Sleep(2 * timing.Skew)
}

func TestEveryRestorePointOutlivesCollections(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		const last = restorePoints + 5
		w.revise(1, last)
		for revision := last - 1; revision > last-restorePoints; revision-- {
			w.nextDay()
			w.expectRollback(web, revision)
		}
		expect.Same(t, "blobs", restorePoints, w.blobs())
	})
}

func TestTheBlobsOfLargeRecordsPlansAndHeadsAreKeptOnlyWhileInUse(t *testing.T) {
	t.Parallel()
	large := func(number, fleets int) string {
		var text strings.Builder
		fmt.Fprintf(&text, "outputs: {long: x%s}\nresources:\n", strings.Repeat(fmt.Sprint(number), 40<<10))
		for i := range fleets {
			fmt.Fprintf(&text, "  d%d: {type: 'gcp:deploymentmanager:Deployment', properties: {name: d%[1]d, target: {config: {content: \"resources: [{name: b%[1]d, type: storage.v1.bucket}] # %s\"}}}}\n",
				i, strings.Repeat(fmt.Sprint(number), 40<<10))
		}
		return text.String()
	}
	inWorld(t, func(w *world) {
		w.Apply(large(1, 2))
		w.Apply(large(2, 2))
		w.DropAndSettle(web, large(2, 1))
		before := w.blobs()
		w.nextDay()
		if after := w.blobs(); after >= before || after < 3+1+2 { // The snapshots, the head and the records.
			t.Errorf("%d of %d blobs are left", after, before)
		}
		w.expectWhole(web)
		w.Approve(web)
		w.Expect(web, status.Ready, "")
	})
}

func TestASweepMakesOneRequestForACollectionThatIsNotDue(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		w.nextDay()
		var queries int
		w.Services.Platform = effects.Gate(func(e effects.Effect, do func() error) error {
			t.Errorf("it has the effect %s", e.Kind)
			return do()
		}).Platform(w.plain)
		w.Services.Store = watchedStore{w.Services.Store, func(string) { queries++ }}
		expect.NoError(t, w.Intake().CollectIfDue(t.Context()))
		expect.Same(t, "reads", 1, queries)
	})
}

// watchedStore tells of each read, with its partition, once that has been made.
type watchedStore struct {
	platform.Store
	read func(partition string)
}

func (s watchedStore) Get(ctx context.Context, key platform.Key) ([]byte, error) {
	defer s.read(key.Partition)
	return s.Store.Get(ctx, key)
}

func (s watchedStore) List(ctx context.Context, r platform.Range) ([]platform.Item, error) {
	defer s.read(r.Partition)
	return s.Store.List(ctx, r)
}

// leased loads a spec as a worker does, whose lease nobody takes over.
func (w *world) leased(services platform.Platform, name string) *state.Spec {
	lease := expect.Must(state.New(services.Store, services.Blobs).ReadLease(w.T.Context(), name))
	expect.NoError(w.T, lease.Take(w.T.Context(), "frozen", time.Now().Add(time.Minute)))
	return expect.Must(lease.Load(w.T.Context()))
}

func TestAWorkerThatFreezesBeforeItRefersToABlobPutsItAgain(t *testing.T) {
	t.Parallel()
	for name, earlier := range map[string]int{"a new spec": 0, "a known one": 1} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.revise(1, earlier)
				w.Services.Platform = w.before(writes("head"), func() {
					time.Sleep(2 * timing.Skew)
					w.collect(w.plain)
					expect.Same(t, "blobs that the collection has left", earlier, w.blobs())
				})
				w.Services.Store = timelessStore{w.Services.Store}
				w.Redeliver = func(error) bool { return true } // The turn's time is over.
				w.Restart()
				w.Drop(web, version("shop", 2))
				w.Work(0)
				expect.Same(t, "revisions after the thaw", earlier, expect.Must(w.store.ReadHead(t.Context(), web)).Revisions)
				w.Settle()
				w.Expect(web, status.Ready, "")
				w.expectWhole(web)
			})
		})
	}
}

// lateFence answers a read of the fence only after something else has happened.
type lateFence struct {
	platform.Store
	meanwhile func()
}

func (s lateFence) Get(ctx context.Context, key platform.Key) ([]byte, error) {
	if key.Partition == "fence" {
		s.meanwhile()
	}
	return s.Store.Get(ctx, key)
}

func TestAWorkerThatSeesTheFenceOnlyAfterACollectionPutsItsBlobAgain(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		services := w.plain
		services.Store = lateFence{w.plain.Store, func() {
			time.Sleep(2 * timing.Skew)
			w.collect(w.plain)
			expect.Same(t, "blobs that the collection has left", 0, w.blobs())
		}}
		stored := w.leased(services, web)
		stored.Head.Next = &state.Revision{Number: 1, Snapshot: expect.Must(stored.PutBlob(t.Context(), []byte("content")))}
		expect.NoError(t, stored.Save(t.Context()))
		w.expectWhole(web)
	})
}

func TestContentThatComesBackDuringACollectionIsKept(t *testing.T) {
	t.Parallel()
	for name, moment := range map[string]func(effects.Effect) bool{
		"before the fence moves":  writes("progress"),
		"once its spec is marked": writes("marks#0000000000"),
		"before a late delete":    ofKind(effects.BlobRemoval),
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.withGarbage()
				services := w.before(moment, func() {
					w.Drop(web, version("shop", 1))
					w.Drop("other.yaml", version("shop", 2)) // It waits for the object, with the same snapshot.
					w.Work(0)
				})
				w.collect(services)
				w.Settle()
				w.expectWhole(web)
				w.expectWhole("other.yaml")
				expect.Same(t, "the output", any("v1"), w.Expect(web, status.Ready, "").Outputs["n"])
			})
		})
	}
}

func TestABlobThatTwoSpecsShareStaysForTheOneThatNeedsIt(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		const text = "resources: {}\noutputs: {n: same}\n"
		w.Apply(text)
		w.DropAndSettle("twin.yaml", text)
		expect.Same(t, "blobs", 1, w.blobs())
		w.delete("twin.yaml")
		w.outlastRetention()
		w.expectWhole(web)
	})
}

func TestAMoveDuringTheMarkingLosesNoBlob(t *testing.T) {
	t.Parallel()
	// The marking has passed the first name, and will never list the second.
	for _, to := range []string{"a/deleted.yaml", "a/new.yaml"} {
		t.Run(to, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.makeAndDelete("a/deleted.yaml")
				w.revise(1, 3)
				time.Sleep(2 * timing.Skew)
				services, moved := w.plain, false
				services.Store = watchedStore{w.plain.Store, func(partition string) {
					if partition == "spec#a/deleted.yaml" && !moved {
						moved = true
						expect.NoError(t, layout.WriteMove(t.Context(), w.plain.Bucket, layout.Move{ID: "1", From: web, To: to}))
						w.Remove(web)
						w.Drop(to, version("shop", 3))
						w.Work(0)
						w.Expect(web, status.Deleted, "moved to")
					}
				}}
				w.collect(services)
				expect.Same(t, "it has moved", true, moved)
				w.expectWhole(to)
				w.expectRollback(to, 1)
			})
		})
	}
}

func TestAReaderHasTimeToReadWhatItLoadedBeforeTheMarking(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		w.revise(1, 1)
		time.Sleep(2 * timing.Skew)
		loaded := expect.Must(w.store.Load(t.Context(), web)).Head.InForce.Snapshot
		w.delete(web)
		expect.NoError(t, w.collectOn(w.plain))
		w.Wait(timing.Settle - time.Second)
		expect.NoError(t, w.collectOn(w.plain))
		_, err := w.plain.Blobs.Get(t.Context(), loaded)
		expect.NoError(t, err)
		w.Wait(time.Second)
		expect.Same(t, "blobs afterwards", 0, w.blobs())
	})
}

func TestNoBlobIsRemovedWhileAnyStateCannotBeRead(t *testing.T) {
	t.Parallel()
	newer := func(data []byte) []byte { return bytes.Replace(data, []byte(`"format":1`), []byte(`"format":2`), 1) }
	cut := func(data []byte) []byte { return data[:len(data)/2] }
	lost := func([]byte) []byte {
		return fmt.Appendf(nil, `{"format":1,"value":{"head":{"blob":%q}}}`, platform.Address(nil))
	}
	for name, c := range map[string]struct {
		sort   string
		change func([]byte) []byte
	}{
		"a newer head": {"head", newer}, "a damaged head": {"head", cut}, "a head whose blob is lost": {"head", lost},
		"a newer record": {"record#0000000001", newer}, "a damaged record": {"record#0000000001", cut},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.withGarbage()
				key := platform.Key{Partition: "spec#" + web, Sort: c.sort}
				whole := expect.Must(w.plain.Store.Get(t.Context(), key))
				expect.NoError(t, w.plain.Store.Write(t.Context(), platform.Op{Key: key, Data: c.change(whole)}))
				w.collect(w.plain)
				expect.Same(t, "blobs", restorePoints+2, w.blobs())

				expect.NoError(t, w.plain.Store.Write(t.Context(), platform.Op{Key: key, Data: whole}))
				w.nextDay()
				expect.Same(t, "blobs once it is mended", restorePoints, w.blobs())
			})
		})
	}
}

func TestACollectionWhoseMarksHaveExpiredBeginsAgain(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		w.withGarbage()
		expect.NoError(t, w.collectOn(w.plain))
		time.Sleep(10 * day)
		w.collect(w.plain)
		expect.Same(t, "blobs", restorePoints, w.blobs())
		w.expectWhole(web)
	})
}

func TestACollectionThatBeganInTheFutureBeginsAgain(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		w.withGarbage()
		ahead := expect.Must(w.store.ReadCollection(t.Context()))
		ahead.Progress = state.Progress{Stage: state.Removing, Began: time.Now().Add(day), Due: time.Now().Add(day)}
		expect.NoError(t, ahead.Save(t.Context()))
		w.collect(w.plain)
		expect.Same(t, "blobs", restorePoints, w.blobs())
	})
}

type slowBlobs struct{ platform.Blobs }

func (b slowBlobs) Remove(ctx context.Context, version platform.BlobVersion) error {
	time.Sleep(25 * time.Second)
	return b.Blobs.Remove(ctx, version)
}

func TestACollectionGoesOnOverAsManyTurnsAsItNeeds(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		const others = 8
		w.revise(1, restorePoints+7)
		for i := range others {
			w.DropAndSettle(fmt.Sprint(i, ".yaml"), version(fmt.Sprint("app", i), 1))
		}
		time.Sleep(2 * timing.Skew)
		w.Services.Blobs = slowBlobs{w.plain.Blobs}
		w.Services.Store = watchedStore{w.plain.Store, func(partition string) {
			if strings.HasPrefix(partition, "spec#") {
				time.Sleep(25 * time.Second)
			}
		}}
		w.Restart()
		expect.NoError(t, w.collectOn(w.Services.Platform))
		expect.Same(t, "the stage after one turn", state.Marking, w.progress().Stage)
		w.Settle()
		expect.Same(t, "blobs", restorePoints+others, w.blobs())
		expect.Same(t, "the stage", state.NotCollecting, w.progress().Stage)
		w.expectWhole(web)
	})
}
