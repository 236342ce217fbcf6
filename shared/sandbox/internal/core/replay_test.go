package core_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/tests/expect"
)

// ticker counts up once a second, from when it was set.
type ticker struct {
	Count int
	At    time.Time
}

const tickers core.Table[ticker] = "ticker"

type tickingStore struct {
	*core.Store
	steps int
}

func (s *tickingStore) takeDueSteps(tx *core.Tx) {
	for last, _ := tickers.Get(tx); tx.Now.Sub(last.At) >= time.Second; s.steps++ {
		last = ticker{last.Count + 1, last.At.Add(time.Second)}
		tickers.Put(tx, last)
	}
}

func (s *tickingStore) set(count int) error {
	return s.Update(func(tx *core.Tx) error {
		tickers.Put(tx, ticker{count, tx.Now})
		return nil
	})
}

// countAt reads as at a time, as a read that lags does, and then spoils what it has read.
func (s *tickingStore) countAt(at time.Time) (count int) {
	s.View(func(tx *core.Tx) {
		tx.Now = at
		tx.Replay(s.takeDueSteps)
		found, _ := tickers.Get(tx)
		count = found.Count
		tickers.Put(tx, ticker{-1000, at})
	})
	return count
}

func TestAReadGoesOnFromTheOneBeforeAndSeesTheSame(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &tickingStore{Store: expect.Must(core.Open("", core.Timing{}))}
		start := time.Now()
		expect.NoError(t, s.set(0))
		for seconds := range 11 {
			expect.Same(t, "count", seconds, s.countAt(start.Add(time.Duration(seconds)*time.Second)))
		}
		expect.Same(t, "steps", 10, s.steps)
		expect.Same(t, "an earlier count", 4, s.countAt(start.Add(4*time.Second)))

		expect.NoError(t, s.set(100))
		expect.Same(t, "the count after a write", 112, s.countAt(start.Add(12*time.Second)))
	})
}

func TestAReadSeesWhatAnotherProcessHasWrittenSinceTheOneBefore(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		ours := &tickingStore{Store: expect.Must(core.Open(dir, core.Timing{}))}
		theirs := &tickingStore{Store: expect.Must(core.Open(dir, core.Timing{}))}
		later := time.Now().Add(3 * time.Second)
		expect.NoError(t, ours.set(0))
		expect.Same(t, "count", 3, ours.countAt(later))
		expect.NoError(t, theirs.set(100))
		expect.Same(t, "the count after their write", 103, ours.countAt(later))
	})
}
