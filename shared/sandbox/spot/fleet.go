package spot

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

// maxInstances keeps an absurd target from filling the memory.
const maxInstances = 5000

// anyInstanceType is launched when a document leaves the choice to Spot.
const anyInstanceType = "m5.large"

// launch is what a document says about its instances.
type launch struct {
	Count        int
	Image        string
	InstanceType string
	Zone         string
	Product      string
	Spot         bool
	// LaunchSpec is the id of the Ocean launch spec that asks for them, if any.
	LaunchSpec string
}

// images is a document's choice of images.
type images []struct {
	ID string `json:"id"`
}

func (choices images) first() string {
	if len(choices) == 0 {
		return ""
	}
	return choices[0].ID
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
	Serial   uint64
	Launched int
	Launch   launch
	// LaunchSpecs holds, by id, what an Ocean cluster's launch specs put over Launch.
	LaunchSpecs map[string]launch
	Instances   []instance
	Rolls       []*roll
}

// newInstance uses the fleet's own settings where the launch spec has none, or is gone.
func (f *fleet) newInstance(launchSpecID string, createdAt, readyAt time.Time) instance {
	settings, over := f.Launch, f.LaunchSpecs[launchSpecID]
	settings.LaunchSpec = over.LaunchSpec
	settings.Image = cmp.Or(over.Image, settings.Image)
	settings.InstanceType = cmp.Or(over.InstanceType, settings.InstanceType)
	f.Launched++
	return instance{fmt.Sprintf("i-%09x%08x", f.Serial, f.Launched), settings, createdAt, readyAt}
}

func (f *fleet) instancesOf(launchSpecID string) []instance {
	return slices.DeleteFunc(slices.Clone(f.Instances), func(i instance) bool { return i.Launch.LaunchSpec != launchSpecID })
}

// configure adds instances or ends the last ones. Those that stay keep their settings.
func (f *fleet) configure(tx *core.Tx, wanted launch) {
	f.Launch = wanted
	count := min(wanted.Count, maxInstances)
	for len(f.Instances) < count {
		f.Instances = append(f.Instances, f.newInstance("", tx.Now, tx.Now.Add(tx.Operation)))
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
	for _, r := range f.Rolls {
		for (r.Outcome == "" || r.LastBatch) && !r.batchEnd().After(tx.Now) {
			r.endBatch(tx, f)
		}
	}
}
