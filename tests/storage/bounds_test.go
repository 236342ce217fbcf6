package storage_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// The bench runs these tests at larger sizes, and reads the usage that they log.
var (
	revisions = flag.Int("revisions", 600, "how many revisions to make")
	specs     = flag.Int("specs", 220, "how many specs to make and delete")
)

func (w *world) logUsage(after string) {
	usage := w.Services.Usage()
	w.T.Logf("usage: %s: %d %d %d", after, len(usage.Items), len(usage.Blobs), usage.Bytes())
}

func TestStorageIsBoundedHoweverManyRevisionsThereAre(t *testing.T) {
	t.Parallel()
	const (
		perDay = 100
		// Beside the history and the outlines, there are the spec's own few items, the fences and the collection's.
		mostItems = 1000 + state.KeptOutlines + 30
	)
	inWorld(t, func(w *world) {
		for made := perDay; made <= *revisions; made += perDay {
			w.revise(made-perDay+1, made)
			w.nextDay()
			expect.Same(t, "blobs", restorePoints, w.blobs())
			if items := len(w.Services.Usage().Items); items > mostItems {
				t.Fatalf("%d revisions take %d items", made, items)
			}
			if made == *revisions || made*10 == *revisions {
				w.logUsage(fmt.Sprint(made, " revisions"))
			}
		}
	})
}

func TestStorageIsBoundedHoweverManySpecsWereDeleted(t *testing.T) {
	t.Parallel()
	const mostItems = 64 + 16 + 1 // The purged names, the fences, and the collection's progress.
	name := func(i int) string { return fmt.Sprintf("team/%d.yaml", i) }
	inWorld(t, func(w *world) {
		for i := range *specs {
			w.Drop(name(i), version(fmt.Sprint("app", i), i))
		}
		w.Settle()
		for i := range *specs {
			w.Expect(name(i), status.Ready, "")
			w.Remove(name(i))
		}
		w.Settle()
		for i := range *specs {
			w.Approve(name(i))
		}
		w.logUsage(fmt.Sprint(*specs, " specs made and deleted"))
		w.outlastRetention()
		w.Wait(20 * day) // The marks expire, and the leases of the sweep that crossed the purge.
		w.nextDay()
		w.logUsage("the same, once they are purged")

		expect.Same(t, "blobs", 0, w.blobs())
		expect.Equivalent(t, "known specs", nil, expect.Must(w.Engine.Specs(t.Context())))
		expect.Equivalent(t, "objects", nil, expect.Must(w.plain.Bucket.List(t.Context(), "")))
		if items := len(w.Services.Usage().Items); items > mostItems {
			t.Errorf("%d items are left", items)
		}
	})
}
