package spot

import (
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

const (
	rollStarting   = "STARTING"
	rollInProgress = "IN_PROGRESS"
	rollFinished   = "FINISHED"
	rollFailed     = "FAILED"
	rollStopped    = "STOPPED"

	replaceServer = "REPLACE_SERVER"
	restartServer = "RESTART_SERVER"
	detachNew     = "DETACH_NEW"
	detachOld     = "DETACH_OLD"
)

type rollSettings struct {
	BatchSizePercentage int
	GracePeriod         int
	HealthCheckType     string
	Strategy            struct {
		Action    string
		OnFailure struct{ ActionType string }
	}
}

type roll struct {
	ID        string
	Settings  rollSettings
	BatchTime time.Duration
	Batches   []batch
	Done      int
	// Outcome is empty while the roll runs.
	Outcome   string
	Reason    string
	CreatedAt time.Time
	UpdatedAt time.Time
}

// batch holds the ids of the old instances, and of those that took their place.
type batch struct{ Blue, Green []string }

func (f *fleet) startRoll(tx *core.Tx, id string, settings rollSettings) *roll {
	r := &roll{ID: id, Settings: settings, BatchTime: tx.RollBatch, CreatedAt: tx.Now, UpdatedAt: tx.Now}
	for members := range slices.Chunk(f.Instances, divideUp(len(f.Instances)*settings.BatchSizePercentage, 100)) {
		var b batch
		for _, member := range members {
			b.Blue = append(b.Blue, member.ID)
		}
		r.Batches = append(r.Batches, b)
	}
	f.Rolls = append(f.Rolls, r)
	return r
}

func divideUp(n, by int) int { return n/by + min(n%by, 1) }

func (r *roll) batchEnd() time.Time { return r.UpdatedAt.Add(r.BatchTime) }

func (r *roll) currentBatch() int { return min(r.Done+1, len(r.Batches)) }

func (r *roll) percent() int { return 100 * r.Done / len(r.Batches) }

func (r *roll) status(now time.Time) string {
	switch {
	case r.Outcome != "":
		return r.Outcome
	case now.After(r.CreatedAt):
		return rollInProgress
	default:
		return rollStarting
	}
}

// endBatch replaces the current batch's instances, with the settings that the fleet has by then.
func (r *roll) endBatch(tx *core.Tx, f *fleet) {
	start, end := r.UpdatedAt, r.batchEnd()
	current := &r.Batches[r.Done]
	restart := r.Settings.Strategy.Action == restartServer
	for i, old := range f.Instances {
		if !slices.Contains(current.Blue, old.ID) {
			continue
		}
		next := old
		if !restart {
			next = f.newInstance(start, end)
		}
		current.Green = append(current.Green, next.ID)
		fails := tx.ImageFails(next.Launch.Image, end)
		if fails {
			r.Outcome = rollFailed
			r.Reason = fmt.Sprintf("Instances of image %s in batch %d were still unhealthy after the grace period", next.Launch.Image, r.currentBatch())
		}
		if !fails || r.Settings.Strategy.OnFailure.ActionType == detachOld {
			f.Instances[i] = next
		}
	}
	r.UpdatedAt = end
	if r.Outcome == rollFailed {
		return
	}
	if r.Done++; r.Done == len(r.Batches) {
		r.Outcome = rollFinished
	}
}
