package resource

import "context"

// Alarms reads the alarms that gate a rollout.
type Alarms interface {
	// States takes an empty region for the default one.
	// An alarm that does not exist is a refusal, so that a typo cannot pass for health.
	States(ctx context.Context, region string, names []string) (AlarmStates, error)
}

// AlarmStates names the alarms that are not OK, sorted.
type AlarmStates struct {
	Firing []string
	// NoData are those in the state INSUFFICIENT_DATA.
	NoData []string
}
