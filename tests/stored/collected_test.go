package stored_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/collector"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestEveryFormatIsStillFinishedAfterACollection(t *testing.T) {
	for _, h := range hosts(t) {
		for format := 1; format <= state.Format; format++ {
			t.Run(fmt.Sprintf("%s/format %d", h.name, format), func(t *testing.T) {
				h.openFixture(t, h.fixture(format), stopped, func(s *site) {
					s.collect()
					s.finishWhatWasBegun()
					s.goOnFromThere()
				})
			})
		}
	}
}

// ancientBlobs lists every blob as old enough to be removed, as moto dates them by the real clock.
type ancientBlobs struct{ platform.Blobs }

func (b ancientBlobs) List(ctx context.Context, cursor string, limit int) (platform.BlobPage, error) {
	page, err := b.Blobs.List(ctx, cursor, limit)
	for i := range page.Versions {
		page.Versions[i].Stored = begun.AddDate(-1, 0, 0)
	}
	return page, err
}

// collect makes a whole collection at once, and expects it to remove a blob that it has added.
func (s *site) collect() {
	ctx, cancel := context.WithTimeout(s.T.Context(), time.Minute)
	defer cancel()
	unused := expect.Must(s.Blobs.Put(ctx, []byte("nothing refers to this")))
	collection := expect.Must(state.New(s.Store, s.Blobs).ReadCollection(ctx))
	collection.Due = time.Now() // A runner's start has put the first one a day off.
	expect.NoError(s.T, collection.Save(ctx))
	services, timing := s.Platform, collector.Daily()
	services.Blobs, timing.Settle = ancientBlobs{s.Blobs}, 0
	expect.NoError(s.T, collector.Collector{Platform: services, Timing: timing, Log: slog.New(slog.DiscardHandler)}.Run(ctx))
	_, err := s.Blobs.Get(ctx, unused)
	expect.Same(s.T, "the unused blob is gone", true, errors.Is(err, platform.ErrNotFound))
}
