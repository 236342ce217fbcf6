// Package sample is for tests that play one scenario hundreds of times, such as once for each point at which a worker may crash.
// The race detector makes each play several times slower, so scripts/test.sh runs such a test twice: whole without
// the detector, and a sample of it with the detector. Any other run of the test is whole.
package sample

import (
	"hash/crc32"
	"os"
	"regexp"
	"testing"
)

// EnvTests holds a pattern for the names of the tests to sample. The script runs the same pattern whole, in the packages that it lists.
const EnvTests = "SPECDROP_SAMPLED_TESTS"

// oneIn is the share of the plays that a sample has.
const oneIn = 8

// Taken reports whether only a sample of the test is wanted.
func Taken(tb testing.TB) bool {
	tb.Helper()
	pattern := os.Getenv(EnvTests)
	return pattern != "" && regexp.MustCompile(pattern).MatchString(tb.Name())
}

// Has reports whether the play with this number is wanted. Each test's sample starts elsewhere, so that between them they have every step.
func Has(tb testing.TB, play int) bool {
	tb.Helper()
	return !Taken(tb) || (int(crc32.ChecksumIEEE([]byte(tb.Name()))%oneIn)+play)%oneIn == 0
}

// Size is how many plays are wanted, where any are as good as the others.
func Size(tb testing.TB, whole int) int {
	tb.Helper()
	if Taken(tb) {
		return (whole + oneIn - 1) / oneIn
	}
	return whole
}
