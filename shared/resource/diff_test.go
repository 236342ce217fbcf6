package resource_test

import (
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
)

func summary(changes []resource.Change) string {
	var words []string
	for _, c := range changes {
		word := c.Name
		if c.New == nil {
			word = "-" + word
		}
		if c.Rolls {
			word += "(rolls)"
		}
		if c.Fixed {
			word += "(fixed)"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestDiff(t *testing.T) {
	for _, test := range []struct{ name, desired, applied, live, want string }{
		{"nothing is sent when all agree", "note: a", "note: a", "note: a", ""},
		{"an edit is sent", "note: b", "note: a", "note: a", "note"},
		{"an edit that the cloud has already is not", "note: b", "note: a", "note: b", ""},
		{"drift is sent", "note: a", "note: a", "note: b", "note"},
		{"a removed property is cleared", "", "note: a", "note: a", "-note"},
		{"what is already gone is not cleared", "", "note: a", "", ""},
		{"what the spec never set is left alone", "", "", "note: a, steps: [x], disk: {size: 1}", ""},
		{"a zero that the cloud drops is no drift", `spread: false, warmup: 0, note: ""`, `spread: false, warmup: 0, note: ""`, "", ""},
		{"an edit to zero is sent", "warmup: 0", "warmup: 5", "warmup: 5", "warmup"},
		{"an empty list means none", "steps: []", "steps: []", "steps: [x]", "steps"},
		{"an empty list matches an absent one", "steps: []", "", "", ""},
		{"case can be ignored", "mode: steady", "mode: steady", "mode: STEADY", ""},
		{"case counts otherwise", "note: a", "note: a", "note: A", "note"},

		{"a default is never drift", "", "", "mode: steady", ""},
		{"a removed property returns to its default", "", "mode: steady", "mode: steady", "-mode"},
		{"leaving out the default changes nothing", "", "mode: cheap", "mode: cheap", ""},
		{"writing out the default changes nothing", "mode: cheap", "", "mode: cheap", ""},

		{"order counts in a list", "steps: [a, b]", "steps: [a, b]", "steps: [b, a]", "steps"},
		{"but not in an unordered one", "rules: [{port: a}, {port: b}]", "rules: [{port: a}, {port: b}]", "rules: [{port: b}, {port: a}]", ""},
		{"repeats count there", "rules: [{port: a}, {port: a}]", "rules: [{port: a}, {port: a}]", "rules: [{port: a}, {port: b}]", "rules"},
		{"a sparse item does not take a fuller one's partner",
			"rules: [{port: a}, {port: a, from: x}]", "rules: [{port: a}, {port: a, from: x}]", "rules: [{port: a, from: x}, {port: a, from: y}]", ""},
		{"a map is owned whole", "labels: {a: b}", "labels: {a: b}", "labels: {a: b, c: d}", "labels"},

		{"the cloud may add fields to a block", "disk: {size: 1}", "disk: {size: 1}", "disk: {size: 1, label: auto}", ""},
		{"a field removed from a block is sent", "disk: {size: 1}", "disk: {size: 1, label: a}", "disk: {size: 1, label: a}", "disk"},
		{"a field removed from an item is sent", "rules: [{port: a}]", "rules: [{port: a, from: x}]", "rules: [{port: a, from: x}]", "rules"},
		{"an empty block asks for nothing", "disk: {}", "disk: {}", "disk: {size: 1}", ""},
		{"a disabled block matches an absent one", "alarm: {enabled: false}", "", "", ""},
		{"a disabled block does not match an enabled one", "alarm: {enabled: false}", "alarm: {enabled: false}", "alarm: {enabled: true}", "alarm"},

		{"what is not read back is no drift", "password: a", "password: a", "", ""},
		{"but its edits are sent", "password: b", "password: a", "", "password"},
		{"and its removal", "", "password: a", "", "-password"},
		{"local and placing properties are never sent", "wait: 2, region: b", "wait: 1, region: a", "", ""},

		{"a size is no drift", "min: 1, desired: 2", "min: 1, desired: 2", "min: 0, desired: 7", ""},
		{"only the edited size is sent", "max: 9, desired: 2", "max: 8, desired: 2", "max: 8, desired: 7", "max"},
		{"a removed size stays", "", "desired: 2", "desired: 2", ""},
		{"a raised minimum takes the desired size along", "min: 6", "min: 1", "min: 1, max: 9, desired: 3", "min desired"},

		{"a launch setting rolls", "image: b", "image: a", "image: a", "image(rolls)"},
		{"so does one in a block", "disk: {size: 2, zone: a}", "disk: {size: 1, zone: a}", "disk: {size: 1, zone: a}", "disk(rolls)"},
		{"a fixed field is marked", "disk: {size: 1, zone: b}", "disk: {size: 1, zone: a}", "disk: {size: 1, zone: a}", "disk(fixed)"},
		{"their neighbour does neither", "disk: {size: 1, label: b}", "disk: {size: 1, label: a}", "disk: {size: 1, zone: a, label: a}", "disk"},
		{"removing the block rolls", "", "disk: {size: 1}", "disk: {size: 1}", "-disk(rolls)"},

		{"an unknown value may differ", "image: UNKNOWN", "image: a", "image: a", "image(rolls)"},
		{"an unknown block may differ anywhere", "disk: UNKNOWN", "disk: {size: 1}", "disk: {size: 1}", "disk(rolls)(fixed)"},
		{"an unknown field differs only itself", "disk: {size: 1, label: UNKNOWN}", "disk: {size: 1}", "disk: {size: 1}", "disk"},
	} {
		equal(t, test.name, summary(fleet.Diff(values(test.desired), []resource.Values{values(test.applied)}, values(test.live))), test.want)
	}
}

func TestDiffClearsWhatAnUnfinishedUpdateMayHaveSent(t *testing.T) {
	changes := fleet.Diff(values(""), []resource.Values{values(""), values("note: a")}, values("note: a"))
	equal(t, "changes", changes, []resource.Change{{Name: "note", Old: "a"}})
}

func TestDriftHoldsBothValuesAndNoSizes(t *testing.T) {
	changes := fleet.Drift(values("note: a, desired: 1"), values("note: b, desired: 2"))
	equal(t, "changes", changes, []resource.Change{{Name: "note", Old: "b", New: "a"}})
}

func TestAPropertyCanYieldToTheCloud(t *testing.T) {
	d := &resource.Declaration{Properties: []resource.Property{
		resource.String("leader", "").Yielding(func(_, live resource.Values, edited bool) bool { return live.Text("leader") == "elected" && !edited }),
	}}
	first := values("leader: first")
	equal(t, "taken over", summary(d.Drift(first, values("leader: elected"))), "")
	equal(t, "drifted", summary(d.Drift(first, values("leader: other"))), "leader")
	equal(t, "taken back", summary(d.Diff(values("leader: second"), []resource.Values{first}, values("leader: elected"))), "leader")
}

func TestReplaces(t *testing.T) {
	for _, test := range []struct{ name, desired, applied, observed, want string }{
		{"a fixed property replaces", "name: b, note: b", "name: a, note: a", "", "name"},
		{"a place is compared elsewhere", "region: b", "region: a", "", ""},
		{"writing out the default does not", "product: linux", "", "", ""},
		{"nor does leaving it out", "", "product: linux", "", ""},
		{"returning to the default does", "", "product: windows", "", "product"},
		{"writing out what the cloud chose does not", "name: a", "", "name: a", ""},
		{"writing out something else does", "name: b", "", "name: a", "name"},
		{"a fixed field replaces", "disk: {zone: b}", "disk: {zone: a}", "", "disk"},
		{"its neighbour does not", "disk: {zone: a, size: 2}", "disk: {zone: a, size: 1}", "", ""},
		{"writing out the field that the cloud chose does not", "disk: {size: 1, zone: a}", "disk: {size: 1}", "disk: {size: 1, zone: a}", ""},
		{"nor does a new block that leaves the field to the cloud", "disk: {size: 2}", "", "disk: {size: 1, zone: a}", ""},
		{"an unknown value may", "name: UNKNOWN, disk: UNKNOWN", "name: a", "", "name disk"},
		{"an unknown neighbour does not", "disk: {zone: a, size: UNKNOWN}", "disk: {zone: a}", "", ""},
	} {
		equal(t, test.name, strings.Join(fleet.Replaces(values(test.desired), values(test.applied), values(test.observed)), " "), test.want)
	}
}

func TestSameCountsLocalPropertiesAndIgnoresSpelling(t *testing.T) {
	equal(t, "local", fleet.Same(values("wait: 1"), values("wait: 2")), false)
	equal(t, "omitted and zero", fleet.Same(values(""), values("warmup: 0")), false)
	equal(t, "spelling", fleet.Same(values("mode: cheap, rules: [{port: a}, {port: b}]"), values("mode: CHEAP, rules: [{port: b}, {port: a}]")), true)
}

func TestSomeListsRollOnlyWhenTheyRuleSomethingOut(t *testing.T) {
	list := func(name string, trait resource.Trait) resource.Property {
		return resource.List(resource.String(name, "")).Is(resource.Rolls | resource.Unordered | trait)
	}
	d := resource.Declaration{Properties: []resource.Property{
		list("subnets", resource.Choices), list("only", resource.Allowlist), list("never", resource.Denylist),
	}}
	for _, test := range []struct{ name, desired, applied, live, want string }{
		{"a choice comes", "subnets: [a, b]", "subnets: [a]", "subnets: [a]", "subnets"},
		{"a choice goes", "subnets: [a]", "subnets: [a, b]", "subnets: [a, b]", "subnets(rolls)"},
		{"a choice is swapped", "subnets: [b]", "subnets: [a]", "subnets: [a]", "subnets(rolls)"},
		{"all choices go", "", "subnets: [a]", "subnets: [a]", "-subnets(rolls)"},
		{"the first choices", "subnets: [a]", "", "", "subnets(rolls)"},
		{"a choice joins the cloud's own", "subnets: [a, b]", "", "subnets: [a]", "subnets"},
		{"a choice added elsewhere goes", "subnets: [a]", "subnets: [a]", "subnets: [a, b]", "subnets(rolls)"},
		{"a choice removed elsewhere goes", "subnets: [a, c]", "subnets: [a, b]", "subnets: [a]", "subnets(rolls)"},
		{"more is allowed", "only: [a, b]", "only: [a]", "only: [a]", "only"},
		{"less is allowed", "only: [a]", "only: [a, b]", "only: [a, b]", "only(rolls)"},
		{"everything was allowed", "only: [a]", "", "", "only(rolls)"},
		{"everything is allowed", "", "only: [a]", "only: [a]", "-only"},
		{"more is denied", "never: [a, b]", "never: [a]", "never: [a]", "never(rolls)"},
		{"less is denied", "never: [a]", "never: [a, b]", "never: [a, b]", "never"},
		{"nothing was denied", "never: [a]", "", "", "never(rolls)"},
		{"nothing is denied", "", "never: [a]", "never: [a]", "-never"},
	} {
		equal(t, test.name, summary(d.Diff(values(test.desired), []resource.Values{values(test.applied)}, values(test.live))), test.want)
	}
	equal(t, "an unknown list", summary(d.Diff(resource.Values{"only": resource.Unknown{}}, nil, values("only: [a]"))), "only(rolls)")
}
