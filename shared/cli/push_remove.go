package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
)

// clear takes away the specs that have moved or are pruned. It comes before any upload, so that none of them
// is read again with values or libraries that were not written for it. It gives the names of the pruned ones.
func (sh *shipment) clear(ctx context.Context) (pruned []string, err error) {
	bucket := sh.Platform.Bucket
	if sh.prune {
		pruned = sh.lackingSpecs()
	}
	err = inParallel(ctx, sh.moves, func(ctx context.Context, m move) error {
		if err := layout.WriteMove(ctx, bucket, m.Move); err != nil {
			return err
		}
		if err := sh.removeSpec(ctx, m.From); err != nil || !sh.held[layout.SpecKey(m.To)] {
			return err
		}
		return sh.wakeInFolder(ctx, m.To) // Its file may need no upload.
	})
	if err == nil {
		err = inParallel(ctx, pruned, sh.removeSpec)
	}
	if err == nil {
		err = inParallel(ctx, slices.Collect(maps.Keys(sh.staleNotes)), bucket.Delete)
	}
	if err != nil {
		return nil, fmt.Errorf("%w\nThe push did not finish: push again", err)
	}
	return pruned, nil
}

// removeSpec deletes a spec's file, and the note of its last push.
func (s *site) removeSpec(ctx context.Context, name string) error {
	for _, key := range []string{layout.SpecKey(name), layout.PushKey(name)} {
		if err := s.Platform.Bucket.Delete(ctx, key); err != nil {
			return err
		}
	}
	return s.wakeInFolder(ctx, name)
}

// wakeInFolder stands in for the bucket's event, as a folder sends none.
func (s *site) wakeInFolder(ctx context.Context, name string) error {
	if s.folder == nil {
		return nil
	}
	return wake.Send(ctx, s.Platform.Queue, wake.Up{Spec: name}, 0)
}

// followDeletion waits until the worker has seen that a spec's file is gone, and has done what it can without a person.
// It gives nil for a spec that never had a status.
func (a *app) followDeletion(ctx context.Context, s *site, name string) (last *status.Status, err error) {
	err = a.poll(ctx, s, name, func() (bool, error) {
		current, err := s.status(ctx, name)
		if errors.Is(err, platform.ErrNotFound) {
			return true, nil
		} else if err != nil {
			return false, err
		}
		last = &current
		if current.Source == (status.Source{}) {
			return atRest(current.Phase), nil
		}
		version, err := s.versionOf(ctx, name)
		if version != "" {
			current.Condition = *overtaken()
		}
		return version != "", err
	})
	if err == nil && last != nil {
		a.out.print(statusLine(*last))
		a.printNextStep(*last)
	}
	return last, err
}
