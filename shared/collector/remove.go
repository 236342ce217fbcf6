package collector

import (
	"context"
	"errors"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/state"
)

// blobsPerPage is what one call to S3 lists.
const blobsPerPage = 1000

// removePage removes the next versions that are from before the fence, and have no mark.
func (r *run) removePage(ctx context.Context) (err error) {
	c := r.collection
	if r.marks == nil {
		if r.marks, err = c.Marks(ctx); errors.Is(err, state.ErrMarksLost) {
			return c.Begin(ctx)
		} else if err != nil {
			return err
		}
	}
	page, err := r.Platform.Blobs.List(ctx, c.Cursor, blobsPerPage)
	if errors.Is(err, platform.ErrUnversioned) {
		r.Log.ErrorContext(ctx, "no blob is removed until the state bucket has versioning", "error", err)
		return r.finish(ctx)
	} else if err != nil {
		return err
	}
	cutoff := c.Began.Add(-r.Timing.Skew)
	for _, version := range page.Versions {
		if !version.Stored.Before(cutoff) || r.marks.Has(version.Address) {
			continue
		}
		if err := r.Platform.Blobs.Remove(ctx, version); err != nil {
			return err
		}
		if c.Removed++; !r.hasTime() { // The page is listed again, without what has gone.
			return c.Save(ctx)
		}
	}
	if c.Cursor = page.Next; page.Next == "" {
		return r.finish(ctx)
	}
	return c.Save(ctx)
}
