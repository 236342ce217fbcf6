// Package timing holds the engine's waits: how long reads lag, when to poll or try again,
// and when a spec is next reconciled. Nothing in the engine sleeps through a wait: it asks a Requeue.
// Only lengths of time are here. A new kind of wait belongs in package executor, or for a whole revision in lifecycle.
package timing

import (
	"cmp"
	"math/rand/v2"
	"time"

	"github.com/specdrop/specdrop/shared/state"
)

const (
	// ReadLag is how long a cloud's reads may trail a write.
	ReadLag = 30 * time.Second
	// CallTimeout bounds one call to a cloud.
	CallTimeout = 30 * time.Second
	// DefaultTimeout bounds a piece of work for which the spec sets no limit.
	DefaultTimeout = time.Hour
	// IdlePoll is for waits that only a person or another spec can end.
	IdlePoll = time.Minute
)

// MayLag reports whether a read that was asked for at one time may miss a write of another.
// When its answer came says nothing, as an answer can be slow.
func MayLag(askedAt, writtenAt time.Time) bool { return askedAt.Before(writtenAt.Add(ReadLag)) }

// NextPoll looks often at what has just begun, and seldom at what takes hours.
func NextPoll(since time.Time) time.Time {
	return time.Now().Add(min(max(time.Since(since)/4, time.Second), 30*time.Second))
}

// NextRollPoll is NextPoll for a roll or a bake. After a quarter of an hour it slows down further, to two minutes after an hour.
func NextRollPoll(since time.Time, hasAlarms bool) time.Time {
	slowest := 2 * time.Minute
	if hasAlarms { // Most alarms are evaluated once a minute, so one that fires is seen.
		slowest = 50 * time.Second
	}
	return Later(NextPoll(since), time.Now().Add(min(time.Since(since)/30, slowest)))
}

// BackOff counts one more transient fault. The delay doubles from a second to a minute, with jitter.
func BackOff(b state.Backoff) state.Backoff {
	now := time.Now()
	if now.Sub(b.NotBefore) > 10*time.Minute { // Nothing was tried for a while, so this is a new series of faults.
		b = state.Backoff{}
	}
	delay := min(time.Second<<min(b.Attempts, 6), time.Minute)
	jitter := rand.New(rand.NewPCG(uint64(now.UnixNano()), 0)) // The clock differs between workers, and a simulation can replay it.
	return state.Backoff{
		Attempts: b.Attempts + 1,
		Patience: b.Patience, PatientSince: b.PatientSince,
		Since:     cmp.Or(b.Since, now),
		NotBefore: now.Add(delay + time.Duration(jitter.Int64N(int64(delay/4)))),
	}
}

// OutOfPatience notes a fault that is worth trying again for only so long, and reports whether that time had
// passed when the call was asked for. Earlier faults of another sort do not count. Zero is no limit.
func OutOfPatience(b *state.Backoff, patience time.Duration, askedAt time.Time) bool {
	if patience > 0 && patience != b.Patience {
		b.Patience, b.PatientSince = patience, time.Now()
	}
	return patience > 0 && askedAt.Sub(b.PatientSince) >= patience
}

func Later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func Earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// Budget splits a turn so that every call that starts also has time to be saved.
type Budget struct {
	// LastStart is the latest time to start a call, and LastReply the latest to wait for one.
	LastStart, LastReply time.Time
}

func NewBudget(deadline time.Time) Budget {
	length := time.Until(deadline)
	return Budget{LastStart: deadline.Add(-length / 3), LastReply: deadline.Add(-length / 12)}
}

// Spent reports whether it is too late to start a call.
func (b Budget) Spent() bool { return !time.Now().Before(b.LastStart) }

// Requeue collects when the parts of one reconcile want the next. The earliest time wins.
type Requeue struct {
	// At is zero if nothing wants one.
	At time.Time
	// Working is set if the spec will move by itself, rather than wait for a person or a schedule.
	Working bool
}

// IdleUntil asks for a reconcile at a time when something may have changed. The zero time asks for none.
func (r *Requeue) IdleUntil(at time.Time) {
	if !at.IsZero() && (r.At.IsZero() || at.Before(r.At)) {
		r.At = at
	}
}

// Add asks for what another has collected.
func (r *Requeue) Add(other Requeue) {
	r.IdleUntil(other.At)
	r.Working = r.Working || other.Working
}

// WorkAt asks for a reconcile at a time when work can go on.
func (r *Requeue) WorkAt(at time.Time) {
	r.IdleUntil(at)
	r.Working = true
}
