package schema_test

import (
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/spec/spectest"
)

func TestLibrariesAndTheirUsersAreAccepted(t *testing.T) {
	validate := specValidator(t)
	for _, text := range []string{
		spectest.Library,
		"{packages: {p: '../${v}.yaml'}, resources: {a: {type: 'p:index:Service', properties: {any: 1}}, b: {type: 'p:Pair'}}}",
		"{components: {A: {}}, config: {a: 1}, resources: {a: {type: A, forEach: [x, 1], enabled: '${each.value}'}}}",
		"resources: {n: {type: 'pulumi:pulumi:StackReference', properties: {name: a.yaml}}}",
		fleet("forEach: {a: [1]}, enabled: false"),
		fleet("forEach: '${list}'"),
	} {
		if err := validate(text); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestSlipsInLibrariesAndTheirUsersAreFlagged(t *testing.T) {
	validate := specValidator(t)
	slip := func(right, wrong string) string { return strings.Replace(spectest.Library, right, wrong, 1) }
	for text, culprit := range map[string]string{
		slip("capacity:", "capasity:"):             "capasity",
		slip("inputs:", "input:"):                  "input",
		slip("default: 2", "defalt: 2"):            "defalt",
		slip("action: scale", "action: grow"):      "action",
		slip("name: platform", "config: {}"):       "resources",
		"{resources: {}, packages: {p: [a]}}":      "packages",
		"{resources: {}, components: {'a b': {}}}": "a b",
		fleet("forEach: 3"):                        "forEach",
		fleet("enabled: maybe"):                    "enabled",

		"resources: {n: {type: 'pulumi:pulumi:StackReference', properties: {nam: a.yaml}}}": "nam",
	} {
		if err := validate(text); err == nil || !strings.Contains(err.Error(), culprit) {
			t.Errorf("%s gave %v, want a word on %s", text, err, culprit)
		}
	}
}
