package spot

import (
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

// maxInstances keeps an absurd target from filling the memory.
const maxInstances = 5000

// launch is what a document says about its instances.
type launch struct {
	Count        int
	Image        string
	InstanceType string
	Zone         string
	Product      string
	Spot         bool
}

type instance struct {
	ID        string
	Launch    launch
	CreatedAt time.Time
	ReadyAt   time.Time
}

func (i instance) lifeCycle() string {
	if i.Launch.Spot {
		return "SPOT"
	}
	return "OD"
}

func (i instance) health(tx *core.Tx) string {
	switch {
	case tx.Now.Before(i.ReadyAt):
		return "INSUFFICIENT_DATA"
	case tx.ImageFails(i.Launch.Image, tx.Now):
		return "UNHEALTHY"
	default:
		return "HEALTHY"
	}
}

// fleet is a resource's instances and their rolls, oldest first.
type fleet struct {
	// Serial and Launched make up instance ids, so that each reader derives the same ones.
	Serial    uint64
	Launched  int
	Launch    launch
	Instances []instance
	Rolls     []*roll
}

func (f *fleet) newInstance(createdAt, readyAt time.Time) instance {
	f.Launched++
	return instance{fmt.Sprintf("i-%09x%08x", f.Serial, f.Launched), f.Launch, createdAt, readyAt}
}

// configure adds instances or ends the last ones. Those that stay keep their settings.
func (f *fleet) configure(tx *core.Tx, wanted launch) {
	f.Launch = wanted
	count := min(wanted.Count, maxInstances)
	for len(f.Instances) < count {
		f.Instances = append(f.Instances, f.newInstance(tx.Now, tx.Now.Add(tx.Operation)))
	}
	f.Instances = f.Instances[:count]
}

func (f *fleet) activeRoll() *roll {
	if n := len(f.Rolls); n > 0 && f.Rolls[n-1].Outcome == "" {
		return f.Rolls[n-1]
	}
	return nil
}

// advance ends every batch that is due.
func (f *fleet) advance(tx *core.Tx) {
	for r := f.activeRoll(); r != nil && !r.batchEnd().After(tx.Now); r = f.activeRoll() {
		r.endBatch(tx, f)
	}
}
