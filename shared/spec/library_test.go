package spec_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/spec/spectest"
	"github.com/specdrop/specdrop/tests/expect"
)

const usesNote = "resources: {a: {type: 'platform:Note', properties: {text: x}}}\n"

func TestAFilesKindGoesByItsTopLevelKeys(t *testing.T) {
	for text, want := range map[string]spec.FileKind{
		spectest.Library:                 spec.LibraryFile,
		"components:\n  A: [\n":          spec.LibraryFile,
		`{"components": {}}`:             spec.LibraryFile,
		ownComponent + "resources: {}":   spec.SpecFile,
		ownComponent + "resources:":      spec.SpecFile,
		"description: no components yet": spec.SpecFile,
		"":                               spec.SpecFile,
	} {
		equal(t, spec.KindOf([]byte(text)), want)
	}
	equal(t, spec.KindOf([]byte("pipeline:")), spec.PipelineFile)
	using("pipeline:").refused(t, "the pipeline is empty")
}

func TestConfigChoosesALibraryAndOneLibraryMayUseAnother(t *testing.T) {
	u := using("config: {v: v1}\npackages: {platform: '../../lib/${v}/platform.yaml'}\n" + usesNote)
	u.set = map[string]string{"v": `"v2"`}
	u.libraries = map[string]string{
		"lib/base.yaml": ownComponent,
		"lib/v2/platform.yaml": `
packages: {base: ../base.yaml}
components: {Note: {inputs: {text: {type: string}}, resources: {in: {type: "base:Note", properties: {text: "v2 ${text}"}}}}}`,
	}
	s := u.read(t)
	equal(t, resolve(t, s, "a-in-app", nothingYet).Text("note"), "v2 x")
	equal(t, s.Libraries, []string{"lib/base.yaml", "lib/v2/platform.yaml"})
}

func TestALibraryReadsTheFilesBesideIt(t *testing.T) {
	reading := func(path string) user {
		u := withLibrary(strings.Replace(ownComponent, `"${text}"`, "{fn::readFile: '"+path+"'}", 1), usesNote)
		u.files, u.libraries["lib/files/boot.sh"] = map[string]string{"files/boot.sh": "the spec's"}, "the library's"
		return u
	}
	s := reading("files/boot.sh").read(t)
	equal(t, resolve(t, s, "a-app", nothingYet).Text("note"), "the library's")
	equal(t, s.Libraries, []string{"lib/files/boot.sh", platformName})
	reading("files/${text}").refused(t, "must be plain text")
	reading("../prod/eu/files/boot.sh").refused(t, "files/")
	using("resources: {}\noutputs: {o: {fn::readFile: specs/lib/platform.yaml}}").refused(t, "files/")
}

func TestAMissingLibraryIsAwaitedLikeAFile(t *testing.T) {
	_, err := spec.Read(using("packages: {platform: new.yaml}\n" + usesNote + "outputs: {o: '${a.id}'}").input())
	missing, _ := errors.AsType[*spec.MissingFilesError](err)
	equal(t, missing, &spec.MissingFilesError{Libraries: []string{"prod/eu/new.yaml"}})
}

func TestBadPackagesAreRefused(t *testing.T) {
	for path, want := range map[string]string{
		"../../../status/a.yaml": "must be the path from this file to a library under specs/",
		"/lib/platform.yaml":     "must be the path",
		"../_values.yaml":        "must be the path",
		"files/a.yaml":           "must be the path",
		".hidden.yaml":           "must be the path",
		`..\..\lib\a.yaml`:       "must be the path",
		"../../bank/lib.yaml":    `cannot read the library "bank/lib.yaml": it lies in another scope`,
	} {
		using("packages: {platform: '"+path+"'}\n"+usesNote).refused(t, want)
	}
	withLibrary("packages: {own: platform.yaml}\ncomponents: {}", "resources: {}").refused(t, "lib/platform.yaml -> lib/platform.yaml")
	withLibrary("packages: {b: ../bank/lib.yaml}\ncomponents: {}", "resources: {}").refused(t, "another scope")
	withLibrary("components:\n  Note: [\n", usesNote).refused(t, "lib/platform.yaml:", `in the package "platform", named at s.yaml:1:12`)
	withLibrary("config: {}\ncomponents: {}", "resources: {}").refused(t, `unknown key "config" in a library`)

	said := withLibrary("resources: {}\ns3cret: [", usesNote).refused(t, `"lib/platform.yaml" is not a library`)
	equal(t, strings.Contains(said, "lib/platform.yaml:"), false)
}

func TestALibraryIsCheckedWithoutAUser(t *testing.T) {
	check := func(text string) error {
		return spec.CheckLibrary(spec.Source{Name: "lib.yaml", Text: []byte(text)}, catalog)
	}
	expect.NoError(t, check(spectest.Library))
	expect.NoError(t, check("packages: {p: other.yaml}\ncomponents: {A: {resources: {a: {type: 'p:B'}}, outputs: {o: '${a.x} ${aws:region}'}}}"))
	for _, slip := range []struct{ right, wrong, want string }{
		{"capacity:", "capasity:", `no property "capasity"`},
		{"${zones}", "${zone}", `no input, variable or resource is called "zone"`},
		{"default: 2", "default: two", "inputs.size must be"},
		{"0 20 * * *", "0 25 * * *", "cron"},
		{"size: \"${each.value}\"", "sise: 1", `has no input "sise"`},
		{"type: Service", "type: Pair", "includes itself"},
	} {
		if err := check(strings.Replace(spectest.Library, slip.right, slip.wrong, 1)); err == nil || !strings.Contains(err.Error(), slip.want) {
			t.Errorf("%s gave %v, want %q", slip.wrong, err, slip.want)
		}
	}
}

// Each value of a library and its user is replaced in turn by each of some that fit almost nowhere.
func TestOddValuesGiveAnErrorOrASpecThatCanBeStored(t *testing.T) {
	const text = usingPlatform + `config:
  hidden: {secret: true, default: x}
resources:
  off: {type: "toy:deploy:App", enabled: false}
  net: {type: "pulumi:pulumi:StackReference", properties: {name: network.yaml}}
  many:
    type: platform:Service
    forEach: [a]
    enabled: true
    name: n
    properties:
      image: x
      zones: [z]
    options:
      dependsOn: []
      protect: true
variables:
  chosen:
    fn::select: [0, [a]]
schedules:
  s:
    every: 1h
    action: scale
    resource: many-a-fleet
    by: 1
outputs:
  o: 1
`
	odd := []string{"~", "[[]]", "{a: ~}", "'${off}'", "'${off.id}'", "['${off}', '${net}']", "'${net.outputs}'", "'${hidden}'", "'${each}'", "'${app}'", "'${watcher.arn}'",
		"'${many}'", "{fn::select: [a, '${off}']}", "{fn::toJSON: ['${off}']}", "{fn::secret: {a: b}}"}
	try := func(u user) {
		u.others = map[string]spec.Referred{"network.yaml": {Outputs: map[string]any{"a": "b"}}}
		if s, err := spec.Read(u.input()); err == nil {
			stored := marshal(t, s)
			expect.Same(t, "it has something unknown: "+stored, false, strings.Contains(stored, "unknown"))
		}
	}
	eachWith := func(text string, visit func(string)) {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			if key, _, found := strings.Cut(line, ": "); found {
				for _, value := range odd {
					visit(strings.Join(slices.Concat(lines[:i], []string{key + ": " + value}, lines[i+1:]), "\n"))
				}
			}
		}
	}
	eachWith(text, func(text string) { try(using(text)) })
	eachWith(spectest.Library, func(library string) {
		_ = spec.CheckLibrary(spec.Source{Text: []byte(library)}, catalog) // It must only come to an end.
		try(user{upload: upload{text: text}, libraries: map[string]string{platformName: library}})
	})
}
