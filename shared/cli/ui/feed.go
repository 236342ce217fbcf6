package ui

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/specdrop/specdrop/shared/cli/estate"
)

const (
	// patience is how long a request waits for the source, before it shows what was read last.
	patience = 4 * time.Second
	// readTimeout ends a read that hangs, so that the next one can start.
	readTimeout = time.Minute
)

var errSlow = errors.New("it has not answered yet")

// reading is the last good read of the estate.
type reading struct {
	// entries have the problems first.
	entries []estate.Entry
	// at is when that read began. It is zero before the first.
	at time.Time
	// lost says why there is nothing newer.
	lost error
}

func (r reading) find(name string) (estate.Entry, bool) {
	for _, entry := range r.entries {
		if entry.Name == name {
			return entry, true
		}
	}
	return estate.Entry{}, false
}

// feed shares one read of the estate among all open pages. It reads nothing while no page asks.
type feed struct {
	read     func(context.Context) ([]estate.Entry, error)
	interval time.Duration

	mu     sync.Mutex
	latest reading
	tried  time.Time
	// pending is closed when the read in flight ends. It is nil if there is none.
	pending chan struct{}
}

// current reads again if the last try is older than the interval.
func (f *feed) current(ctx context.Context) reading {
	f.mu.Lock()
	if f.pending == nil && time.Since(f.tried) >= f.interval {
		f.pending, f.tried = make(chan struct{}), time.Now()
		go f.refresh(context.WithoutCancel(ctx), f.tried) // Other pages wait for it too.
	}
	pending, deadline := f.pending, f.tried.Add(patience)
	f.mu.Unlock()
	if pending != nil {
		select {
		case <-pending:
		case <-ctx.Done():
		case <-time.After(time.Until(deadline)):
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	latest := f.latest
	if pending != nil && f.pending == pending && latest.lost == nil {
		latest.lost = errSlow
	}
	return latest
}

func (f *feed) refresh(ctx context.Context, began time.Time) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	entries, err := f.read(ctx)
	estate.ProblemsFirst(entries)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.latest.lost = err; err == nil {
		f.latest.entries, f.latest.at = entries, began
	}
	close(f.pending)
	f.pending = nil
}
