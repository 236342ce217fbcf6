package state

import "time"

// Hold keeps a resource's size from the schedules for a time.
type Hold struct {
	Until time.Time `json:"until"`
}
