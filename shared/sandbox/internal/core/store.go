package core

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"
)

// minHistory lets a read lag reach back to before it was set.
const minHistory = 5 * time.Minute

// Timing says how long simulated work takes.
type Timing struct {
	RollBatch time.Duration
	Operation time.Duration
}

// Store holds the state of every service, and runs one transaction at a time.
type Store struct {
	timing Timing

	mu      sync.Mutex
	backend backend
	lag     time.Duration
	history []overwritten
	// replayed is nil for state on disk.
	replayed *replay
	err      error
}

// overwritten is the value that a key had until a given time.
type overwritten struct {
	until time.Time
	key   string
	value []byte
}

// Open keeps the state in dir, or in memory if dir is empty.
func Open(dir string, timing Timing) (*Store, error) {
	if dir == "" {
		return &Store{timing: timing, backend: &memory{values: map[string][]byte{}}, replayed: &replay{}}, nil
	}
	stored, err := openDisk(dir)
	if err != nil {
		return nil, fmt.Errorf("open the sandbox's state in %q: %w", dir, err)
	}
	return &Store{timing: timing, backend: stored}, nil
}

func (s *Store) SetReadLag(lag time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lag = max(lag, 0)
}

// Err returns the first storage error so far.
func (s *Store) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// View shows the present state, whatever the read lag. Err reports a failure.
func (s *Store) View(look func(*Tx)) {
	_ = s.transact(present, func(tx *Tx) bool {
		look(tx)
		return false
	})
}

// Update keeps the changes unless change returns an error.
func (s *Store) Update(change func(*Tx) error) error {
	var refused error
	err := s.transact(writing, func(tx *Tx) bool {
		refused = change(tx)
		return refused == nil
	})
	return cmp.Or(err, refused)
}

type access int

const (
	present access = iota
	lagging
	writing
)

func (s *Store) transact(mode access, work func(*Tx) (keep bool)) error {
	s.mu.Lock()
	defer s.mu.Unlock()

	var replaced []overwritten
	err := s.backend.transact(mode == writing, func(stored reader) (changes, error) {
		tx := &Tx{Now: time.Now().UTC(), Timing: s.timing, stored: stored, overlay: changes{}, replayed: s.replayed}
		if mode == lagging && s.lag > 0 {
			s.rewind(tx)
		}
		if keep := work(tx); !keep || mode != writing || tx.err != nil {
			return nil, tx.err
		}
		for key := range tx.overlay {
			replaced = append(replaced, overwritten{tx.Now, key, stored.get(key)})
		}
		return tx.overlay, nil
	})
	if err != nil {
		err = fmt.Errorf("sandbox state: %w", err)
		s.err = cmp.Or(s.err, err)
		return err
	}
	if len(replaced) > 0 && s.replayed != nil {
		*s.replayed = replay{}
	}
	s.remember(replaced)
	return nil
}

func (s *Store) rewind(tx *Tx) {
	tx.Now = tx.Now.Add(-s.lag)
	for _, old := range slices.Backward(s.history) {
		if !old.until.After(tx.Now) {
			return
		}
		tx.overlay[old.key] = old.value
	}
}

func (s *Store) remember(replaced []overwritten) {
	horizon := time.Now().Add(-max(s.lag, minHistory))
	for len(s.history) > 0 && s.history[0].until.Before(horizon) {
		s.history[0] = overwritten{}
		s.history = s.history[1:]
	}
	s.history = append(s.history, replaced...)
}
