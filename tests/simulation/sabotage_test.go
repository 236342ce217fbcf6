package simulation_test

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/platform"
)

// tampered is a store that changes each operation before it is written.
type tampered struct {
	platform.Store
	change func(platform.Op) platform.Op
}

func (s tampered) Write(ctx context.Context, ops ...platform.Op) error {
	changed := make([]platform.Op, len(ops))
	for i, op := range ops {
		changed[i] = s.change(op)
	}
	return s.Store.Write(ctx, changed...)
}

var intentField = regexp.MustCompile(`,"intent":\{[^}]*\}`)

func dropIntent(op platform.Op) platform.Op {
	op.Data = intentField.ReplaceAll(op.Data, nil)
	return op
}

// dropLeaseCheck leaves the taking and the release of a lease as they are, so only a frozen worker can show the lack.
func dropLeaseCheck(op platform.Op) platform.Op {
	if op.Action == platform.Check && op.Key.Sort == "lease" {
		op.If = platform.Condition{}
	}
	return op
}

func dropDeduplication(op platform.Op) platform.Op {
	if strings.HasPrefix(op.Key.Partition, "receipt#") {
		op.If = platform.Condition{}
	}
	return op
}

// dropFields renames stored fields, so that the next turn does not find them.
func dropFields(names ...string) func(platform.Op) platform.Op {
	field := regexp.MustCompile(`"(` + strings.Join(names, "|") + `)":`)
	return func(op platform.Op) platform.Op {
		op.Data = field.ReplaceAll(op.Data, []byte(`"dropped":`))
		return op
	}
}

// dropLeftovers forgets the fleets that blue/green leaves beside the one that serves. A copy can then be claimed again.
func dropLeftovers(op platform.Op) platform.Op {
	if bytes.Contains(op.Data, []byte(`"leftover":true`)) {
		op.Action, op.Data = platform.Delete, nil
	}
	if strings.HasPrefix(op.Key.Partition, "claim#") && bytes.Contains(op.Data, []byte("CodeDeploy_")) {
		op.If = platform.Condition{}
	}
	return op
}

// sabotageSeeds is how many seeds that fit may be needed to show a missing safeguard.
const sabotageSeeds = 150

func TestTheSeedsCatchAMissingSafeguard(t *testing.T) {
	every := func(theme) bool { return true }
	for name, c := range map[string]struct {
		change func(platform.Op) platform.Op
		fits   func(theme) bool
		breaks []promise
	}{
		"the intent record": {dropIntent, every, []promise{survivesCrashes}},
		"the lease check":   {dropLeaseCheck, every, []promise{actsOnce, survivesCrashes}},
		"de-duplication":    {dropDeduplication, every, []promise{actsOnce}},
		"the wait for health": {
			dropFields("unproven", "needsHealth", "needsLastLook"), func(t theme) bool { return t.family.fleet() }, []promise{readyServes},
		},
		"rejections": {
			dropFields("rejections"), func(t theme) bool { return t.family.launches() && t.opening == regretting }, []promise{staysRolledBack},
		},
		"owed sizes": {
			dropFields("owed", "duringRelease"), func(t theme) bool { return t.family.in(elastigroup, autoScaling, blueGreen) && t.opening == switching }, []promise{keepsCapacity},
		},
		"leftover fleets": {dropLeftovers, func(t theme) bool { return t.family == blueGreen }, []promise{keepsCapacity}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sabotaged := func(store platform.Store) platform.Store { return tampered{store, c.change} }
			for seed, tried := uint64(1), 0; tried < sabotageSeeds; seed++ {
				if !c.fits(themeOf(seed)) {
					continue
				}
				tried++
				if r := simulate(t, seed, sabotaged); r.broken != nil && slices.Contains(c.breaks, r.broken.promise) {
					t.Logf("seed %d breaks promise %s\n%s", seed, r.broken.promise, r.broken.detail)
					if simulate(t, seed, unharmed).broken != nil {
						t.Errorf("seed %d breaks a promise with the safeguard too", seed)
					}
					return
				}
			}
			t.Errorf("none of %d seeds misses it", sabotageSeeds)
		})
	}
}

func TestTheSeedsCatchAPipelineThatSkipsAGuard(t *testing.T) {
	for guard, want := range map[string]promise{`, soak: \w+`: provesFirst, `, atOnce: 1`: provesFirst, `, approval: true`: asksApproval} {
		t.Run(guard, func(t *testing.T) {
			t.Parallel()
			for seed := uint64(1); seed <= sabotageSeeds; seed++ {
				r := inWorld(t, seed, unharmed, func(w *world) { playReleasesWithout(w, regexp.MustCompile(guard)) })
				if r.broken != nil && r.broken.promise == want {
					t.Logf("seed %d breaks promise %s\n%s", seed, r.broken.promise, r.broken.detail)
					return
				}
			}
			t.Errorf("none of %d seeds misses it", sabotageSeeds)
		})
	}
}
