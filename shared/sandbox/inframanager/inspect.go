package inframanager

import (
	"fmt"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

// Inspector reaches the present state directly: no call is logged, and no fault or lag applies.
type Inspector struct{ store *core.Store }

func Inspect(store *core.Store) Inspector { return Inspector{store} }

type Deployment struct {
	// Name is the full one, from "projects/".
	Name             string
	State, LockState string
	// Settings are the fields that a caller sets, as the API shows them.
	Settings  map[string]any
	Revisions int
	// Resources are the Terraform addresses of those that exist, in order.
	Resources []string
}

// Deployments are ordered by name.
func (in Inspector) Deployments() (all []Deployment) {
	in.store.View(func(tx *core.Tx) {
		for _, d := range liveDeployments(tx) {
			all = append(all, Deployment{d.name(), d.State, d.LockState, d.Settings.with(nil), d.Revisions, slices.Sorted(maps.Keys(d.Resources))})
		}
	})
	return all
}

// Suspend does to a deployment what recovering its project after a deletion may. That an update makes it active again is a guess.
func (in Inspector) Suspend(name string) error {
	return in.store.Update(func(tx *core.Tx) error {
		d, found := findNamed(tx, name)
		if !found {
			return fmt.Errorf("there is no deployment %s", name)
		}
		d.State = "SUSPENDED"
		deployments.Put(tx, *d, d.Parent, d.ID)
		return nil
	})
}

// Abandoned returns the addresses of the resources that a deleted deployment left running.
func (in Inspector) Abandoned(name string) (addresses []string) {
	in.store.View(func(tx *core.Tx) {
		if d, _ := findNamed(tx, name); d.Abandoned {
			addresses = slices.Sorted(maps.Keys(d.Resources))
		}
	})
	return addresses
}
