package state

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

// leaseMemory outlasts any numbered wake-up in the queue. After that, an absent lease means the same as a released one.
const leaseMemory = 15 * 24 * time.Hour

// expiringLeases lets the store remove the leases that nobody takes any more. A wake-up for
// a name without state leaves one, to which no index leads, so no collection could find it.
type expiringLeases struct{ platform.Store }

func (s expiringLeases) Write(ctx context.Context, ops ...platform.Op) error {
	isLease := func(op platform.Op) bool {
		return op.Action == platform.Put && op.Key.Sort == "lease" && strings.HasPrefix(op.Key.Partition, specKey("", "").Partition)
	}
	if i := slices.IndexFunc(ops, isLease); i >= 0 {
		ops = slices.Clone(ops)
		ops[i].Expires = time.Now().Add(leaseMemory)
	}
	return s.Store.Write(ctx, ops...)
}
