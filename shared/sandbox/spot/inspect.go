package spot

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

// Inspector reaches the present state directly: no call is logged, and no fault or lag applies.
type Inspector struct{ store *core.Store }

func Inspect(store *core.Store) Inspector { return Inspector{store} }

type Group struct {
	ID, Account, Name        string
	Minimum, Maximum, Target int
	// Document is the group as a read returns it.
	Document  json.RawMessage
	Instances []Instance
	// Rolls are in the order that they started.
	Rolls []Roll
}

type Instance struct {
	ID, Image string
	Healthy   bool
}

type Roll struct {
	ID string
	// Status is STARTING, IN_PROGRESS, FINISHED, FAILED or STOPPED.
	Status string
	// Reason says why a roll failed.
	Reason           string
	Batches, Percent int
	CreatedAt        time.Time
}

// Groups returns every Elastigroup, by account and then oldest first.
func (in Inspector) Groups() []Group {
	var groups []Group
	in.store.View(func(tx *core.Tx) {
		for _, r := range elastigroup.table().List(tx) {
			r.Fleet.advance(tx)
			groups = append(groups, inspectGroup(tx, r))
		}
	})
	return groups
}

func inspectGroup(tx *core.Tx, r resource) Group {
	var settings groupSettings
	_ = json.Unmarshal(r.Document, &settings) // It was decoded the same way before it was stored.
	size := settings.Capacity
	group := Group{
		ID: r.ID, Account: r.Account, Name: settings.Name, Document: r.Document,
		Minimum: size.Minimum, Maximum: size.Maximum, Target: size.Target,
	}
	for _, i := range r.Fleet.Instances {
		group.Instances = append(group.Instances, Instance{i.ID, i.Launch.Image, i.health(tx) == "HEALTHY"})
	}
	for _, each := range r.Fleet.Rolls {
		group.Rolls = append(group.Rolls, Roll{each.ID, each.status(tx.Now), each.Reason, len(each.Batches), each.percent(), each.CreatedAt})
	}
	return group
}

// SetTarget moves a resource's target as Spot's autoscaler would. It must stay inside the bounds.
func (in Inspector) SetTarget(id string, target int) error {
	return in.store.Update(func(tx *core.Tx) error {
		for _, k := range kinds {
			for _, r := range k.table().List(tx) {
				if r.ID != id {
					continue
				}
				r.Fleet.advance(tx)
				if refused := k.patch(tx, &r, targetPatch(target)); refused != nil {
					return fmt.Errorf("set the target of %s to %d: %s", id, target, refused.Message)
				}
				k.save(tx, &r)
				return nil
			}
		}
		return fmt.Errorf("set the target of %q: Spot has no such resource", id)
	})
}
