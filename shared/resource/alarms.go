package resource

import "context"

// Alarms reads the alarms that gate a rollout.
type Alarms interface {
	// Firing names those that are in alarm. An empty region is the default one.
	// An alarm that does not exist is a refusal, so that a typo cannot pass for health.
	Firing(ctx context.Context, region string, names []string) ([]string, error)
}
