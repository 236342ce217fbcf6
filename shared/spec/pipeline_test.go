package spec_test

import (
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestAPipelineIsReadThroughItsNormalForm(t *testing.T) {
	s := upload{text: `pipeline:
  values: [image, build, image]
  stages:
    - {name: first, specs: [prod/eu/api.yaml]}
    - {name: rest, specs: ["prod/**/api.yaml"], soak: 2h, approval: true, atOnce: 2}
policy: {freeze: [{cron: "0 0 * * SAT", duration: 48h}]}
triggers: {built: {topic: builds, action: set, values: {build: "${message.number}"}}}
`}.read(t)
	expect.Same(t, "pipeline", &spec.Pipeline{Values: []string{"build", "image"}, Stages: []spec.Stage{
		{Name: "first", Specs: []string{"prod/eu/api.yaml"}},
		{Name: "rest", Specs: []string{"prod/**/api.yaml"}, Soak: 2 * time.Hour, Approval: true, AtOnce: 2},
	}}, s.Pipeline)
	for name, want := range map[string]int{"prod/eu/api.yaml": 0, "prod/us/east/api.yaml": 1, "prod/api.yaml": 1, "dev/api.yaml": -1} {
		expect.Same(t, "the stage of "+name, want, s.Pipeline.StageOf(name))
	}
}

func TestAPipelinesFaultsAreNamed(t *testing.T) {
	stages := func(text string) string { return "pipeline: {values: [build], stages: [" + text + "]}\n" }
	valid := stages("{name: a, specs: [a.yaml]}")
	for text, want := range map[string]string{
		"pipeline: [a]":                                        "must be a map",
		"pipeline: {values: [], stages: a}":                    "must not be empty",
		stages(""):                                             "must not be empty",
		stages("~"):                                            "stages",
		stages("{name: a}"):                                    "specs",
		stages("{name: a, specs: a.yaml}"):                     "must be a list",
		stages("{name: a b, specs: [a]}"):                      "letters, digits",
		stages("{name: a, specs: [~]}"):                        "specs",
		stages("{name: a, specs: [../a]}"):                     "keys after specs/",
		stages("{name: a, specs: ['[']}"):                      "not a valid glob",
		stages("{name: a, specs: [a], sook: 1}"):               `"soak"`,
		stages("{name: a, specs: [a], soak: -1h}"):             "soak",
		stages("{name: a, specs: [a], atOnce: 0}"):             "at least 1",
		stages("{name: a, specs: [a]}, {name: a, specs: [b]}"): "already a stage",
		valid + "resources: {}":                                "resources",
		valid + "policy: {approval: never}":                    "approval",
		valid + "schedules: {a: {every: 1h, action: set, values: {biuld: 1}}}": "biuld",
		valid + "schedules: {a: {every: 1h, action: roll, resource: fleet}}":   "fleet",
	} {
		if _, err := spec.Read(upload{text: text}.input()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want a word on %s", text, err, want)
		}
	}
}

func TestAMemberShowsOnlyValuesThatAreNoSecretOfIts(t *testing.T) {
	member := expect.Must(spec.ReadMember(upload{
		text: "config: {build: {type: string}, token: {type: string, secret: true}}\nresources: {}",
		set:  map[string]string{"build": `"102"`, "token": `"hunter2-hunter2"`},
	}.input()))
	expect.Same(t, "keys", []string{"build", "token"}, member.Keys)
	expect.Same(t, "may be shown", []bool{true, false}, []bool{member.MayShow("build", `"102"`), member.MayShow("token", `"hunter2-hunter2"`)})
}
