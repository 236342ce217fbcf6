package collector

import (
	"context"
	"errors"
	"time"

	"github.com/specdrop/specdrop/shared/state"
)

// specsPerPage is how many specs are read between two saves.
const specsPerPage = 100

// markPage reads the next specs of the index, and purges those that it may. Past the last, it marks the arrivals.
func (r *run) markPage(ctx context.Context) error {
	names, err := r.store.SpecsAfter(ctx, r.collection.Cursor, specsPerPage)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		if found, err := r.markArrival(ctx); found || err != nil {
			return err
		}
		return r.enter(ctx, state.Settling, time.Now().Add(r.Timing.Settle))
	}
	var addresses []string
	var last string
	for _, last = range names {
		survey, err := r.survey(ctx, last)
		if err != nil {
			return err
		}
		addresses = append(addresses, survey.Addresses...)
		if r.purge(ctx, survey); !r.hasTime() {
			break
		}
	}
	if err := r.collection.Mark(ctx, addresses); err != nil {
		return err
	}
	r.collection.Cursor = last
	return r.collection.Save(ctx)
}

// survey notes a doubt, and gives an empty survey, for a spec whose state will not read however often it is asked for.
func (r *run) survey(ctx context.Context, name string) (state.Survey, error) {
	survey, err := r.store.Survey(ctx, name)
	if errors.Is(err, state.ErrUnreadable) {
		r.Log.ErrorContext(ctx, "no blob is removed while a spec's state cannot be read", "spec", name, "error", err)
		r.collection.Doubt = name
		return state.Survey{}, nil
	}
	return survey, err
}

// markArrival marks one name that a spec has moved to, if there is any.
func (r *run) markArrival(ctx context.Context) (found bool, err error) {
	arrival, err := r.collection.NextArrival(ctx)
	if arrival == nil || err != nil {
		return false, err
	}
	survey, err := r.survey(ctx, arrival.Spec)
	if err == nil {
		err = r.collection.Mark(ctx, survey.Addresses)
	}
	if err == nil {
		err = r.collection.Settle(ctx, arrival)
	}
	return true, err
}

// endSettling looks for arrivals once more, since a listing may show only a part of a transaction that is being applied.
func (r *run) endSettling(ctx context.Context) error {
	if found, err := r.markArrival(ctx); found || err != nil {
		return err
	}
	if r.collection.Doubt != "" {
		return r.finish(ctx)
	}
	return r.enter(ctx, state.Removing, r.collection.Due)
}
