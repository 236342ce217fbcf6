package sample_test

import (
	"testing"

	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/sample"
)

func TestOnlyATestThatIsNamedPlaysLess(t *testing.T) {
	for pattern, want := range map[string]int{"": 80, "^TestAnother": 80, "^(TestAnother|TestOnlyATest)": 10} {
		t.Setenv(sample.EnvTests, pattern)
		plays := 0
		for play := range 80 {
			if sample.Has(t, play) {
				plays++
			}
		}
		expect.Same(t, "plays with "+pattern, want, plays)
		expect.Same(t, "the size with "+pattern, want, sample.Size(t, 80))
		expect.Same(t, "the size of one with "+pattern, 1, sample.Size(t, 1))
	}
}
