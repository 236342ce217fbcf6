package scope_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestChecksCallOnlyTheFunctionsThatTheOperatorLists(t *testing.T) {
	const inIreland, inOhio = "arn:aws:lambda:eu-west-1:111122223333:function:", "arn:aws:lambda:us-east-2:111122223333:function:"
	stored := scope.Source(func(context.Context, time.Duration) (scope.Set, error) {
		return scope.Set{
			{Prefix: "own/", Role: "arn:aws:iam::444455556666:role/own", Functions: []string{"own-*"}, Regions: []string{"eu-*"}},
			{Prefix: "shared/", Functions: []string{"smoke", "unlisted"}},
			{Prefix: "bare/"},
		}, nil
	})
	listing, empty := stored.WithStackProfiles("web").WithStackFunctions("smoke, probe-*"), stored.WithStackFunctions("")
	for _, c := range []struct {
		source         scope.Source
		spec, function string
		allowed        bool
	}{
		{nil, "a.yaml", "anything", true},
		{empty, "a.yaml", "smoke", false},
		{listing, "a.yaml", "smoke", true},
		{listing, "a.yaml", "probe-eu:live", true},
		{listing, "a.yaml", inOhio + "smoke:7", true},
		{listing, "a.yaml", "111122223333:function:smoke", true},
		{listing, "a.yaml", "smoke2", false},
		{listing, "a.yaml", "payroll:smoke", false},
		{listing, "a.yaml", inOhio + "payroll:function:smoke", false},
		{listing, "shared/a.yaml", "smoke", true},
		{listing, "shared/a.yaml", "probe-eu", false},
		{listing, "shared/a.yaml", "unlisted", false},
		{listing, "bare/a.yaml", "smoke", false},
		{empty, "own/a.yaml", inIreland + "own-smoke", true},
		{listing, "own/a.yaml", inOhio + "own-smoke", false},
		{listing, "own/a.yaml", "smoke", false},
	} {
		err := expect.Must(c.source.Load(t.Context(), 0)).Of(c.spec).CheckFunction(c.function)
		if (err == nil) != c.allowed || err != nil && !errors.Is(err, scope.ErrOutside) {
			t.Errorf("%s calling %s: got %v, and want allowed to be %t", c.spec, c.function, err, c.allowed)
		}
	}
	expect.Same(t, "the stack's other limit holds too", true, expect.Must(listing.Load(t.Context(), 0)).Of("a.yaml").LimitsProfiles())
}
