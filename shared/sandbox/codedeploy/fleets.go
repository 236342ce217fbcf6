package codedeploy

import "github.com/specdrop/specdrop/shared/sandbox/internal/core"

// Fleets is what CodeDeploy needs from Auto Scaling. Each method leaves alone a
// group that Auto Scaling does not know.
//
// A deployment copies and deletes groups as time passes, so the service behind
// Fleets calls Service.CatchUp at the start of each of its own transactions, reads
// included. During that, tx.Now is the time at which the step took place.
type Fleets interface {
	// Instances gives the ids of the instances in service. A group that is not known counts as two.
	Instances(tx *core.Tx, region, group string) (ids []string, known bool)
	// PutHook installs or replaces a lifecycle hook. transition is such as autoscaling:EC2_INSTANCE_LAUNCHING.
	PutHook(tx *core.Tx, region, group, hook, transition string)
	DeleteHook(tx *core.Tx, region, group, hook string)
	// CopyGroup makes a group with the original's settings and sizes, and launches its instances.
	CopyGroup(tx *core.Tx, region, original, name string)
	// DeleteGroup deletes a group together with its instances.
	DeleteGroup(tx *core.Tx, region, group string)
}

// CatchUp carries every deployment forward to tx.Now.
func (Service) CatchUp(*core.Tx) {}
