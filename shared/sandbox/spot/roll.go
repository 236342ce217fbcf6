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
	ID       string
	Settings rollSettings
	// Cluster is set for the roll of an ECS or Ocean cluster.
	Cluster   *clusterRollSettings
	BatchTime time.Duration
	Batches   []batch
	Done      int
	// Outcome is empty while the roll runs.
	Outcome string
	Reason  string
	// LastBatch is true while a stopped roll finishes the batch that it had begun.
	LastBatch bool
	CreatedAt time.Time
	UpdatedAt time.Time
}

// batch holds the ids of the old instances, of the new ones, and of the old
// ones whose replacement was unhealthy.
type batch struct{ Blue, Green, Failed []string }

func (f *fleet) startRoll(tx *core.Tx, id string, settings rollSettings, instances []instance) *roll {
	r := &roll{ID: id, Settings: settings, BatchTime: tx.RollBatch, CreatedAt: tx.Now, UpdatedAt: tx.Now}
	for members := range slices.Chunk(instances, max(1, divideUp(len(instances)*settings.BatchSizePercentage, 100))) {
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
			next = f.newInstance(old.Launch.LaunchSpec, start, end)
		}
		current.Green = append(current.Green, next.ID)
		fails := tx.ImageFails(next.Launch.Image, end)
		if fails {
			current.Failed = append(current.Failed, old.ID)
			r.Reason = fmt.Sprintf("Instances of image %s in batch %d were still unhealthy after the grace period", next.Launch.Image, r.currentBatch())
		}
		if !fails || r.Settings.Strategy.OnFailure.ActionType == detachOld {
			f.Instances[i] = next
		}
	}
	r.UpdatedAt = end
	passed := r.accepts(current)
	if passed {
		r.Done++
	}
	switch {
	case r.LastBatch:
		r.LastBatch = false
	case !passed:
		r.Outcome = rollFailed
	case r.Done == len(r.Batches):
		r.Outcome = rollFinished
	}
}

// accepts reports whether enough of a batch's new instances are healthy to go on.
func (r *roll) accepts(b *batch) bool {
	needed := 100
	if r.Cluster != nil {
		needed = r.Cluster.BatchMinHealthyPercentage
	}
	return 100*(len(b.Green)-len(b.Failed)) >= needed*len(b.Green)
}

// rolls returns either the cluster rolls or the others, oldest first.
func (f *fleet) rolls(cluster bool) []*roll {
	return slices.DeleteFunc(slices.Clone(f.Rolls), func(r *roll) bool { return (r.Cluster != nil) != cluster })
}

func (f *fleet) findRoll(cluster bool, id string) (*roll, *apiError) {
	for _, r := range f.rolls(cluster) {
		if r.ID == id {
			return r, nil
		}
	}
	return nil, refuse("DEPLOYMENT_DOESNT_EXIST", "Deployment %s does not exist", id)
}

// checkRollable refuses a second roll, and under emptyCode a roll of nothing.
func (r *resource) checkRollable(instances []instance, emptyCode string) *apiError {
	switch {
	case r.Fleet.activeRoll() != nil:
		return refuse("DEPLOYMENT_ALREADY_IN_PROGRESS", "%s already has a deployment in progress", r.ID)
	case len(instances) == 0:
		return refuse(emptyCode, "%s has no instances to roll", r.ID)
	}
	return nil
}

// stop ends the roll, if that is what the request's body asks for.
func (r *roll) stop(body []byte) *apiError {
	_, content, refused := unwrap(body, "roll")
	switch {
	case refused != nil:
		return refused
	case content["status"] != rollStopped:
		return invalid("body:roll.status", "must be one of [%s]", rollStopped)
	case r.Outcome != "":
		return refuse("DEPLOYMENT_NOT_IN_PROGRESS", "Deployment %s has already ended as %s", r.ID, r.Outcome)
	}
	r.Outcome = rollStopped
	return nil
}
