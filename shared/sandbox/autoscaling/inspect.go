package autoscaling

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/specdrop/specdrop/shared/sandbox/ec2"
	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

// Inspector reaches the present state directly: no call is logged, and no fault
// or lag applies. Its lists are ordered by region, and then by name or template id.
type Inspector struct {
	store   *core.Store
	catchUp func(*core.Tx)
}

// Inspect takes the same catchUp as Service.
func Inspect(store *core.Store, catchUp func(*core.Tx)) Inspector { return Inspector{store, catchUp} }

// Groups takes in those that are being deleted.
func (in Inspector) Groups() (all []*Group) {
	in.store.View(func(tx *core.Tx) {
		in.catchUp(tx)
		Settle(tx)
		all = groups.List(tx)
	})
	return all
}

func (in Inspector) LaunchConfigurations() (all []LaunchConfiguration) {
	in.store.View(func(tx *core.Tx) { all = configurations.List(tx) })
	return all
}

func (in Inspector) LaunchTemplates() (all []ec2.Template) {
	in.store.View(func(tx *core.Tx) { all = ec2.Templates(tx) })
	return all
}

// SetDesired moves a group's desired capacity, as a scaling policy would. It must be within the group's bounds.
func (in Inspector) SetDesired(region, name string, capacity int) error {
	return in.store.Update(func(tx *core.Tx) error {
		in.catchUp(tx)
		request := doc{groupName: name, "DesiredCapacity": strconv.Itoa(capacity)}
		if _, refused := changing(setDesiredCapacity)(call{Tx: tx, Region: region}, request); refused != nil {
			return errors.New(refused.Message)
		}
		return nil
	})
}

// RetainWarm replaces the retained instances of a group's warm pool. Their State is Warmed:Pending:Retained or Warmed:Terminating:Retained.
func (in Inspector) RetainWarm(region, name string, instances ...Instance) error {
	return in.store.Update(func(tx *core.Tx) error {
		in.catchUp(tx)
		edit(tx, region, name, func(_ call, g *Group) { g.Retained = instances })
		return nil
	})
}

// FailLaunches makes the launches of the groups with this name fail from now on, or those of all groups if it is
// empty. NoFailure ends that, and a group that is short then launches at once. The group need not exist yet.
func (in Inspector) FailLaunches(name string, failure LaunchFailure) error {
	return in.store.Update(func(tx *core.Tx) error {
		in.catchUp(tx)
		Settle(tx)
		launchFailures.Put(tx, failure, cmp.Or(name, everyGroup))
		Settle(tx)
		return nil
	})
}

// SetReadings holds for every region.
func (in Inspector) SetReadings(chosen Readings) error {
	return in.store.Update(func(tx *core.Tx) error {
		readings.Put(tx, chosen, "all")
		return nil
	})
}
