package operate

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/specdrop/specdrop/shared/spec"
)

// addSnapshot stores a spec's snapshot, and gives its address. If that makes a new revision, then all
// that the revision needs from the platform on its way to the gate is read meanwhile.
func (u Uploads) addSnapshot(ctx context.Context, read *spec.Spec, beside []func() error) (string, error) {
	address, data, err := u.Snapshots.Address(read)
	if err != nil {
		return "", err
	}
	var others errgroup.Group
	if head := u.Head; u.Snapshots.IsNew(address) {
		if !head.InForce.Open() && head.Job == nil && !head.Paused() { // Otherwise it may not be planned in this reconcile.
			readForPlan := u.Planner.ReadAhead(ctx, read)
			others.Go(func() error {
				readForPlan()
				return nil
			})
		}
		others.Go(func() error {
			_, err := u.Links.Stored.LastOutline(ctx)
			return err
		})
		defer u.Snapshots.FetchInForce(ctx)()
	}
	for _, do := range beside {
		others.Go(do)
	}
	err = u.Snapshots.Add(ctx, read, address, data)
	return address, errors.Join(err, others.Wait())
}
