package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/tests/expect"
)

const cpuMetric = "metric: {namespace: N, name: CPU, stat: Average"

func withCheck(check string) upload {
	return upload{text: fleetOptions("rollout: {checks: {c: {" + check + "}}}")}
}

func TestChecksGetTheirDefaultsAndSurviveStorage(t *testing.T) {
	s := upload{text: fleetOptions(`rollout: {checks: {smoke: {function: "s:live"}, off: ~,
        errors: {metric: {namespace: N, name: E, dimensions: {App: "app/${app.arn}", Port: 80}}, per: {namespace: N, name: R}, max: 0}}}`)}.read(t)
	want := []resource.Check{
		{
			Name: "errors", Limits: resource.Limits{Max: new(0.0)}, MinSamples: 100,
			Metric: &resource.Metric{Namespace: "N", Name: "E", Stat: "Sum", Dimensions: map[string]string{"App": "app/a-1", "Port": "80"}},
			Per:    &resource.Metric{Namespace: "N", Name: "R", Stat: "Sum"},
		},
		{Name: "smoke", Function: "s:live", When: resource.AfterRoll},
	}
	stored := unmarshal(t, marshal(t, s))
	equal(t, marshal(t, stored), marshal(t, s))
	for _, s := range []*spec.Spec{s, stored} {
		expect.Equivalent(t, "checks", want, expect.Must(s.ResolveChecks("f", finished(resource.Values{"arn": "a-1"}))))
		equal(t, s.Resources["f"].DependsOn, []string{"app"})
		equal(t, len(s.Awaits(catalog)), 0) // It waits for the application to exist, as for any reference.
	}
}

func TestASpecWithoutChecksIsStoredWithoutThem(t *testing.T) {
	with := func(rollout string) string {
		return marshal(t, upload{text: fleetOptions("rollout: " + rollout)}.read(t))
	}
	equal(t, with("{bake: 1m, checks: {}}"), with("{bake: 1m}"))
	equal(t, strings.Contains(with("{bake: 1m}"), "checks"), false)
}

func TestADimensionWithoutAValueIsNeverGuessed(t *testing.T) {
	s := withCheck(cpuMetric + `, dimensions: {App: "${app.arn}"}}, max: 1`).read(t)
	equal(t, expect.Must(s.ResolveChecks("f", nothingYet))[0].Unresolved, `its dimension "App" has no value yet`)
	for want, values := range map[string]resource.Values{"${app.arn} has no value": {}, "a value of 1 to 1,024": {"arn": ""}} {
		if _, err := tryResolve(s, "f", finished(values)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFaultsInChecks(t *testing.T) {
	const secret = "{fn::secret: c4nary}"
	for check, want := range map[string]string{
		"max: 1":                          "needs exactly one of metric, function",
		"function: f, " + cpuMetric + "}": "needs exactly one of metric, function",
		"function: f, max: 1":             "c.max cannot be used with function",
		"function: f, when: during":       "c.when",
		"function: 'arn:aws:lambda:eu-west-1:1:function:f'": "not its ARN",
		"function: ../f":                                         "must be a Lambda function's name",
		"function: " + secret:                                    "secret",
		cpuMetric + "}":                                          "needs max, min or both",
		cpuMetric + "}, max: 1, when: before":                    "c.when cannot be used with metric",
		cpuMetric + "}, max: 1, min: 2":                          "so nothing could pass",
		cpuMetric + "}, max: 1%":                                 "c.max",
		cpuMetric + "}, max: .inf":                               "c.max",
		cpuMetric + "}, max: .nan":                               "c.max",
		cpuMetric + "}, max: " + secret:                          "secret",
		cpuMetric + "}, max: '${app.port}'":                      "c.max",
		cpuMetric + "}, max: 1, minSamples: 0":                   "must be from 1 to",
		cpuMetric + "}, max: 1, minsample: 5":                    "minSamples",
		cpuMetric + "}, max: 1, per: {namespace: N, name: R}":    "must be Sum or SampleCount",
		cpuMetric + ", dimensions: [a]}, max: 1":                 "must be a map",
		cpuMetric + ", dimensions: {A: ''}}, max: 1":             "a value of 1 to 1,024",
		cpuMetric + ", dimensions: {A: " + secret + "}}, max: 1": "cannot be secret",
		cpuMetric + ", dimensions: {A: '${ap.arn}'}}, max: 1":    `"ap"`,
		"metric: {namespace: N, name: CPU}, max: 1":              `needs the key "stat"`,
		"metric: {namespace: N, name: CPU, stat: avg}, max: 1":   "or a percentile such as p99",
		"metric: {name: CPU, stat: Sum}, max: 1":                 "namespace",
		"metric: CPU, max: 1":                                    "must be a map",
	} {
		list := withCheck(check).errors(t)
		if got := list.Error(); len(list) != 1 || !strings.Contains(got, want) || strings.Contains(got, "c4nary") {
			t.Errorf("for %s\n got %s\nwant one error with %s", check, got, want)
		}
	}
}

func TestChecksThatCouldNeverRunOrWouldNotFitAreRefused(t *testing.T) {
	var many []string
	for i := range spec.MaxChecks + 1 {
		many = append(many, fmt.Sprintf("c%d: {function: f}", i))
	}
	for text, want := range map[string]string{
		"resources: {a: {type: toy:deploy:App, options: {rollout: {checks: {c: {function: f}}}}}}": "never rolls",
		fleetOptions("rollout: {checks: {" + strings.Join(many, ", ") + "}}"):                      "at most 10",
		fleetOptions("rollout: {checks: {'a b': {function: f}}}"):                                  "a check's name",
		fleetOptions("rollout: {checks: [{function: f}]}"):                                         "must be a map",
	} {
		if got := (upload{text: text}).errors(t).Error(); !strings.Contains(got, want) {
			t.Errorf("for %s\n got %s\nwant %s", text, got, want)
		}
	}
}
