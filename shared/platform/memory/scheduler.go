package memory

import (
	"context"
	"time"
)

// Scheduler only keeps the times. Waking a spec when its time comes is up to the test.
type Scheduler struct {
	guard
	times map[string]time.Time
}

func NewScheduler() *Scheduler { return &Scheduler{times: map[string]time.Time{}} }

func (s *Scheduler) Set(ctx context.Context, spec string, at time.Time) error {
	if err := s.lock(ctx); err != nil {
		return err
	}
	defer s.mu.Unlock()
	s.times[spec] = at
	return nil
}

func (s *Scheduler) Remove(ctx context.Context, spec string) error {
	if err := s.lock(ctx); err != nil {
		return err
	}
	defer s.mu.Unlock()
	delete(s.times, spec)
	return nil
}

// At tells when a spec is to be woken.
func (s *Scheduler) At(spec string) (time.Time, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at, ok := s.times[spec]
	return at, ok
}
