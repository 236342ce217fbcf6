package spot

import (
	"cmp"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

// Deallocation records what went with a deleted group or managed instance. What is false was kept.
type Deallocation struct {
	ID, Account         string
	InstancesTerminated bool
	VolumesDeleted      bool
	SnapshotsDeleted    bool
	ImagesDeleted       bool
	InterfacesDeleted   bool
	// BackupsDeleted is about the images of scheduled backups.
	BackupsDeleted bool
}

const deallocations core.Table[Deallocation] = "spot.deallocation"

type deallocationConfig struct {
	Instance   bool `json:"shouldTerminateInstance"`
	Volumes    bool `json:"shouldDeleteVolumes"`
	Snapshots  bool `json:"shouldDeleteSnapshots"`
	Images     bool `json:"shouldDeleteImages"`
	Interfaces bool `json:"shouldDeleteNetworkInterfaces"`
}

func deallocateGroup(c *call, r *resource) *apiError {
	return deallocate(c, r, "statefulDeallocation", deallocationConfig{Instance: true, Interfaces: true})
}

func deallocateManagedInstance(c *call, r *resource) *apiError {
	return deallocate(c, r, "deallocationConfig", deallocationConfig{Instance: true})
}

// deallocate lays what the body holds under key, if anything, over the given defaults.
func deallocate(c *call, r *resource, key string, config deallocationConfig) *apiError {
	var body map[string]document
	if len(c.Body) > 0 {
		if refused := decode(c.Body, "body:", &body); refused != nil {
			return refused
		}
	}
	read := func(key string, into *deallocationConfig) *apiError {
		if body[key] == nil {
			return nil
		}
		return decode(body[key], "body:"+key+".", into)
	}
	var backups deallocationConfig
	if refused := cmp.Or(read(key, &config), read("amiBackup", &backups)); refused != nil {
		return refused
	}
	deallocations.Put(c.tx, Deallocation{
		ID: r.ID, Account: r.Account, InstancesTerminated: config.Instance,
		VolumesDeleted: config.Volumes, SnapshotsDeleted: config.Snapshots, ImagesDeleted: config.Images,
		InterfacesDeleted: config.Interfaces, BackupsDeleted: backups.Images,
	}, r.Account, r.ID)
	return nil
}
