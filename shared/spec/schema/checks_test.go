package schema_test

import "testing"

func TestTheSchemaAgreesWithTheReaderOnChecks(t *testing.T) {
	validate := specValidator(t)
	for checks, valid := range map[string]bool{
		"{c: {function: smoke, when: before}, off: ~}": true,
		"'${none}'": true,
		"{c: {metric: {namespace: N, name: M, stat: p99.9, dimensions: {A: '${k}', B: 1}}, min: -1, max: '${n}'}}": true,
		"{c: {metric: {namespace: N, name: M}, per: {namespace: N, name: R}, max: 1e-3, minSamples: 500}}":         true,

		"[{function: smoke}]":                                       false,
		"{c: {function: smoke, when: during}}":                      false,
		"{c: {function: smoke, timeout: 1m}}":                       false,
		"{c: {metric: {name: M, stat: Sum}, max: 1}}":               false,
		"{c: {metric: {namespace: N, name: M, stat: avg}, max: 1}}": false,
		"{c: {metric: {namespace: N, name: M, stat: Sum}, max: x}}": false,
	} {
		text := fleet("options: {rollout: {checks: " + checks + "}}")
		if readErr, schemaErr := read(text), validate(text); (readErr == nil) != valid || (schemaErr == nil) != valid {
			t.Errorf("%s: want valid to be %t, but the reader says %v, and the schema %v", checks, valid, readErr, schemaErr)
		}
	}
}
