package core

import (
	"maps"
	"time"
)

// replay is what the passing of time has done to the stored state since it was last written.
type replay struct {
	until   time.Time
	changed changes
}

// Replay runs takeDueSteps, which must bring the state up to Now, each step as at its own time. A read keeps no change,
// so each would take every step since the last write again. Instead it goes on from where the read before it stopped.
func (tx *Tx) Replay(takeDueSteps func(*Tx)) {
	last := tx.replayed
	if last == nil || len(tx.overlay) > 0 || tx.Now.Before(last.until) {
		takeDueSteps(tx)
		return
	}
	maps.Copy(tx.overlay, last.changed)
	if takeDueSteps(tx); tx.err == nil {
		*last = replay{until: tx.Now, changed: maps.Clone(tx.overlay)}
	}
}
