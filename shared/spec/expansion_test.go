package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
)

func apps(rest string) string { return "resources:\n  a: {type: 'toy:deploy:App', " + rest + "}\n" }

func numbered(count int) string {
	keys := make([]string, count)
	for i := range keys {
		keys[i] = fmt.Sprint("k", i)
	}
	return "[" + strings.Join(keys, ", ") + "]"
}

func TestForEachGoesByKeyAndNotByPosition(t *testing.T) {
	const rest = ", properties: {note: '${each.key}=${each.value}'}"
	s := using(apps("forEach: {x: 1, y: 2}"+rest) + `  b: {type: 'toy:deploy:App', properties: {note: '${a["y"].id}'}}
  c: {type: 'toy:deploy:App', options: {dependsOn: ['${a}']}}`).read(t)
	equal(t, keysOf(s.Resources), []string{"a-x", "a-y", "b", "c"})
	equal(t, resolve(t, s, "a-y", nothingYet).Text("note"), "y=2")
	equal(t, s.Resources["b"].DependsOn, []string{"a-y"})
	equal(t, s.Resources["c"].DependsOn, []string{"a-x", "a-y"})
	equal(t, marshal(t, using(apps("forEach: [y, x]"+rest)).read(t)), marshal(t, using(apps("forEach: {x: x, y: y}"+rest)).read(t)))
	equal(t, len(using(apps("forEach: []"+rest)).read(t).Resources), 0)
}

func TestWhatIsNotEnabledIsLeftOut(t *testing.T) {
	s := using(apps("forEach: {x: true, y: false}, enabled: '${each.value}'") + `  off: {type: 'toy:compute:Fleet', enabled: no}
  b: {type: 'toy:deploy:App', options: {dependsOn: ['${a}', '${off}', '${a.y}']}}
schedules: {night: {every: 1h, action: scale, resource: off, desired: 0, enabled: false}}
outputs: {off: '${off.id}', x: '${a.x.id}', y: '${a.y.id}'}`).read(t)
	equal(t, keysOf(s.Resources), []string{"a-x", "b"})
	equal(t, s.Resources["b"].DependsOn, []string{"a-x"})
	equal(t, outputsOf(t, s), resource.Values{"x": "a-x"})
	equal(t, len(s.Schedules), 0)
}

func TestMisusesOfForEachAndEnabledAreRefused(t *testing.T) {
	const other = "  b: {type: 'toy:deploy:App'}\n"
	for text, want := range map[string]string{
		apps("forEach: 3"):                              "must be a map or a list of text, not a number",
		apps("forEach: [x, x]"):                         `has "x" twice`,
		apps("forEach: ['']"):                           "has an empty key",
		apps("forEach: [[x]]"):                          "must be text",
		apps("forEach: '${b.zones}'") + other:           "cannot come from a resource",
		apps("forEach: {fn::secret: {x: 1}}"):           "cannot be secret",
		apps("forEach: [x, y], name: n"):                "have the same type and the same name",
		apps("enabled: maybe"):                          "must be true or false",
		apps("enabled: '${b.id}'") + other:              "cannot come from a resource",
		apps("properties: {note: '${each.key}'}"):       "only inside an entry with forEach",
		apps("forEach: [x]") + "outputs: {o: '${a.y}'}": `a has no key "y"`,

		apps("forEach: [x]") + "  a-x: {type: 'toy:deploy:App'}":                                  `two resources get the key "a-x"`,
		apps("enabled: false") + "  b: {type: 'toy:deploy:App', properties: {note: '${a.id}'}}":   "a is not enabled",
		apps("enabled: false") + "  b: {type: 'toy:deploy:App', properties: {note: 'n-${a.id}'}}": "a is not enabled",

		apps("forEach: [x], enabled: false") + "  b: {type: 'toy:deploy:App', properties: {note: '${a.x.id}'}}": "a-x is not enabled",
	} {
		using(text).refused(t, want)
	}
}

// doubling is a spec in which each of 40 components uses the next twice.
func doubling(last string) string {
	var text strings.Builder
	text.WriteString("resources: {a: {type: C0}}\ncomponents:\n")
	for i := range 40 {
		fmt.Fprintf(&text, "  C%d: {resources: {a: {type: C%d}, b: {type: C%[2]d}}}\n", i, i+1)
	}
	return text.String() + "  C40: " + last
}

// Without the limits, each of these would take hours, or all the memory there is.
func TestAnExpansionPastTheLimitsIsRefused(t *testing.T) {
	wide := "{variables: {v: [" + strings.Repeat("1, ", 20_000) + "'$$']}}"
	for text, want := range map[string]string{
		apps("forEach: " + numbered(spec.MaxResources+1)):                                 "has 1001 members",
		apps("forEach: &k "+numbered(600)) + "  b: {type: 'toy:deploy:App', forEach: *k}": "more than 1000 resources",
		doubling("{resources: {a: {type: 'toy:deploy:App'}}}"):                            "more than 1000 resources",
		doubling("{}"): "more than 20,000",
		doubling(wide): "MiB",
		doubling("{resources: {a: {type: 'toy:deploy:App', enabled: false, forEach: " + numbered(900) + "}}}"):                    "MiB",
		"components: {C: {schedules: {s: {every: 1h, action: sync}}}}\nresources: {a: {type: C, forEach: " + numbered(101) + "}}": "more than 100 schedules",
	} {
		using(text).refused(t, want)
	}
}

func TestTenTimesTheMembersAllocateAtMostTwelveTimesAsOften(t *testing.T) {
	allocations := func(members int) float64 {
		u := using(ownComponent + "resources: {a: {type: Note, properties: {text: '${each.key}'}, forEach: " + numbered(members) + "}}")
		return testing.AllocsPerRun(1, func() { equal(t, len(u.read(t).Resources), members) })
	}
	if few, many := allocations(100), allocations(1000); many > 12*few {
		t.Errorf("100 members allocate %v times, and 1000 members %v times", few, many)
	}
}

func TestSelectTakesAKeyAndAMap(t *testing.T) {
	selecting := func(arguments string) user {
		return using("variables: {sizes: {dev: 1, prod: 9, '10': ten}}\nresources: {}\noutputs: {o: {fn::select: " + arguments + "}}")
	}
	for arguments, want := range map[string]any{
		"['${spec.folders[0]}', '${sizes}']": 9.0,
		"[10, '${sizes}']":                   "ten",
		"[True, {'true': a, 'false': b}]":    "a",
		"['1', [a, b]]":                      "b",
	} {
		equal(t, fmt.Sprint(outputsOf(t, selecting(arguments).read(t))["o"]), fmt.Sprint(want))
	}
	selecting("[prd, '${sizes}']").refused(t, `has no key "prd"`, `"prod"`)
	selecting("[{fn::secret: dev}, '${sizes}']").refused(t, "cannot be secret")
}

func TestASpecKnowsItsNameAndPlace(t *testing.T) {
	u := using(`
components: {C: {outputs: {place: "${aws:region} ${aws-native:region} ${gcp:project}"}}}
resources: {a: {type: C}}
outputs: {name: "${spec.name}", folders: "${spec.folders}", place: "${a.place}"}`)
	u.values = []string{"{'aws:region': eu-west-1, 'gcp:project': shop}"}
	equal(t, outputsOf(t, u.read(t)), resource.Values{"name": "api", "folders": []any{"prod", "eu"}, "place": "eu-west-1 eu-west-1 shop"})
	u.values = []string{"{'aws:region': eu-west-1}"}
	u.refused(t, "gcp:project has no value")
	using("resources: {}\noutputs: {o: '${spec.folders[2]}'}").refused(t, "has only 2 item(s)")
}

func TestASpecsOwnNamesBeatTheBuiltInOnes(t *testing.T) {
	const uses = "resources:\n  a: {type: 'toy:deploy:App', properties: {note: '${spec.name} ${each.name}'}}\n"
	for _, text := range []string{
		"variables: {spec: {name: x}, each: {name: y}}\n" + uses,
		"config: {spec: {default: {name: x}}, each: {default: {name: y}}}\n" + uses,
		uses + "  spec: {type: 'toy:deploy:App'}\n  each: {type: 'toy:deploy:App'}",
	} {
		lookup := func(key string) (resource.Values, bool) {
			return resource.Values{"name": map[string]string{"spec": "x", "each": "y"}[key]}, true
		}
		equal(t, resolve(t, using(text).read(t), "a", lookup).Text("note"), "x y")
	}
	s := using("variables: {each: [x]}\n" + apps("forEach: '${each}', properties: {note: '${each.key}'}")).read(t)
	equal(t, resolve(t, s, "a-x", nothingYet).Text("note"), "x")
}
