// Package simulation_test plays random users and random faults against the four handlers, the engine,
// the kinds and their SDKs, under virtual time, and holds them to the promises in docs/architecture.md.
// A seed decides everything, down to the order of calls, so a failure can be replayed.
package simulation_test

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/tests/sample"
)

// These many seeds run unless SPECDROP_SEEDS gives a count, or a range such as 17-40.
const fixedSeeds, fixedPipelineSeeds = 80, 30

func TestMain(m *testing.M) {
	debug.SetGCPercent(800) // A run keeps little and throws much away.
	m.Run()
}

// parseSeeds gives the first and the last seed. They count from 1.
func parseSeeds(text string) (first, last uint64, err error) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		from, to = "1", text
	}
	first, firstErr := strconv.ParseUint(from, 10, 32)
	last, lastErr := strconv.ParseUint(to, 10, 32)
	if firstErr != nil || lastErr != nil || last < first {
		return 0, 0, fmt.Errorf("SPECDROP_SEEDS is %q: give a count, such as 500, or a range, such as 17-40", text)
	}
	return first, last, nil
}

func forEachSeed(t *testing.T, byDefault int, test func(t *testing.T, seed uint64)) {
	t.Helper()
	first, last, err := parseSeeds(cmp.Or(os.Getenv("SPECDROP_SEEDS"), strconv.Itoa(byDefault)))
	if err != nil {
		t.Fatal(err)
	}
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			test(t, seed)
		})
	}
}

func unharmed(store platform.Store) platform.Store { return store }

func TestThePromisesHold(t *testing.T) {
	holdPromises(t, fixedSeeds, wantedOfSpecs(), func(t *testing.T, seed uint64) result {
		t.Helper()
		return simulate(t, seed, unharmed)
	})
}

func TestAPipelineKeepsItsPromises(t *testing.T) {
	holdPromises(t, fixedPipelineSeeds, wantedOfPipelines, func(t *testing.T, seed uint64) result {
		t.Helper()
		return inWorld(t, seed, unharmed, playReleases)
	})
}

// mostSeedsForCoverage bounds the search for what the fixed seeds have missed.
const mostSeedsForCoverage = 3000

// holdPromises plays each seed. Between them they must have all that is wanted. Any change in the
// engine's calls gives each seed other draws, so it goes on past the fixed ones until they have.
func holdPromises(t *testing.T, seeds int, wanted []string, play func(*testing.T, uint64) result) {
	t.Helper()
	covered, test := coverage{runs: map[string]int{}}, t.Name()
	hold := func(t *testing.T, seed uint64) {
		t.Helper()
		r := play(t, seed)
		covered.add(r)
		if os.Getenv("SPECDROP_SEEDS") == fmt.Sprintf("%d-%[1]d", seed) {
			fmt.Fprintln(t.Output(), strings.Join(r.trace, "\n"))
		}
		if r.broken != nil {
			t.Errorf("seed %d breaks promise %s\n%s\nTo replay it with its trace: SPECDROP_SEEDS=%[1]d-%[1]d go test ./tests/simulation -run %[4]s",
				seed, r.broken.promise, r.broken.detail, test)
		}
	}
	t.Run("fixed", func(t *testing.T) { forEachSeed(t, sample.Size(t, seeds), hold) })
	searching := func() bool {
		return len(covered.missing(wanted)) > 0 && os.Getenv("SPECDROP_SEEDS") == "" && !sample.Taken(t) && !t.Failed()
	}
	for seed := uint64(seeds) + 1; seed <= mostSeedsForCoverage && searching(); seed++ {
		if slices.ContainsFunc(covered.missing(wanted), themeOf(seed).mayHave) {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { hold(t, seed) })
		}
	}
	t.Logf("the number of seeds that had each:\n%s", &covered)
	if searching() {
		t.Errorf("none of %d seeds has %q", mostSeedsForCoverage, covered.missing(wanted))
	}
}

func TestSeedsThatOnceFoundAFaultPass(t *testing.T) {
	for _, seed := range []uint64{229, 596, 1281, 1979} {
		if r := simulate(t, seed, unharmed); r.broken != nil {
			t.Errorf("seed %d breaks promise %s\n%s", seed, r.broken.promise, r.broken.detail)
		}
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	forEachSeed(t, 4, func(t *testing.T, seed uint64) {
		t.Helper()
		first, second := simulate(t, seed, unharmed).trace, simulate(t, seed, unharmed).trace
		for i := range min(len(first), len(second)) {
			if first[i] != second[i] {
				t.Fatalf("after\n%s\none run has\n%s\nand the other\n%s", strings.Join(first[max(i-10, 0):i], "\n"), first[i], second[i])
			}
		}
		if len(first) != len(second) || len(first) < 100 {
			t.Errorf("the runs have %d and %d steps", len(first), len(second))
		}
	})
}

func TestSeedsAreACountOrARange(t *testing.T) {
	for text, want := range map[string]string{"500": "1 500", "17-40": "17 40", "7-7": "7 7", "0": "", "9-3": "", "-4": "", "many": ""} {
		first, last, err := parseSeeds(text)
		if got := when(err == nil, fmt.Sprint(first, " ", last)); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
