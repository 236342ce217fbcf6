package schema_test

import (
	"strings"
	"testing"
)

func TestTheSchemaAgreesWithTheReaderOnPipelines(t *testing.T) {
	validate := specValidator(t)
	stage := func(more string) string {
		return "pipeline: {values: [build], stages: [{name: prod, specs: ['prod/**']" + more + "}]}\n"
	}
	for text, culprit := range map[string]string{
		stage(""): "",
		stage(", soak: 2h, approval: true, atOnce: 2") + "triggers: {a: {topic: t, action: set, values: {build: '${message.n}'}}}": "",
		stage(", sook: 2h"):                            "sook",
		stage(", soak: 30"):                            "soak",
		stage(", atOnce: 0"):                           "atOnce",
		stage("") + "resources: {}":                    "resources",
		"pipeline: {values: [build]}":                  "stages",
		"pipeline: {values: [a], stages: [{name: a}]}": "specs",
	} {
		if err := read(text); (err == nil) != (culprit == "") {
			t.Errorf("%s: the reader gave %v", text, err)
		}
		if err := validate(text); (err == nil) != (culprit == "") || err != nil && !strings.Contains(err.Error(), culprit) {
			t.Errorf("%s: the schema gave %v, want a word on %q", text, err, culprit)
		}
	}
}
