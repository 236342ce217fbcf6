package resourcetest

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/specdrop/specdrop/shared/resource"
)

var fleet = &resource.Declaration{
	NameProperty: "name",
	Properties: []resource.Property{
		resource.String("name", "").Like("a", "b"),
		resource.String("region", "").Is(resource.Placing),
		resource.String("image", ""), resource.String("template", ""), resource.String("old", "").Retire("gone"),
		resource.Int("min", "").Between(0, 9), resource.Number("max", "").AtLeast(0),
		resource.Object("disk", "", resource.String("zone", "").Is(resource.Fixed), resource.Int("size", "").Is(resource.Required)),
		resource.List(resource.Object("ports", "", resource.Int("from", ""), resource.Int("to", "")).Obeying(resource.Ascending("from", "to"))),
		resource.Map(resource.Bool("flags", "")),
	},
	Rules: []resource.Rule{resource.Exclusive("image", "template"), resource.Ascending("min", "max")},
}

func editsOf(t *testing.T, g Generator, seed int) []edit {
	t.Helper()
	edits, err := g.edits(Rand(seed))
	if err != nil {
		t.Fatal(err)
	}
	return edits
}

func TestEditsAreValidKeepWhatIsFixedAndExerciseEverything(t *testing.T) {
	owed := newCoverage(fleet, nil)
	var drawn strings.Builder
	for seed := range 200 {
		for _, e := range editsOf(t, Generator{Declaration: fleet}, seed) {
			if problems := slices.Concat(fleet.Check(e.before), fleet.Check(e.after)); len(problems) > 0 {
				t.Fatalf("seed %d: %v", seed, problems)
			}
			if len(fleet.Replaces(e.after, e.before, nil)) > 0 || e.before["region"] != e.after["region"] || e.before.Text("name") != e.after["name"] {
				t.Fatalf("seed %d: %v is no update of %v", seed, e.after, e.before)
			}
			owed.settle(fleet, e)
			drawn.Write(asJSON(t, e.after))
		}
	}
	if len(owed) > 0 {
		t.Errorf("no edit could %s", owed)
	}
	for _, zero := range []string{`"image":""`, `"min":0`, `"ports":[]`, `"ports":[{}`, `"flags":{}`, `false`} {
		if !strings.Contains(drawn.String(), zero) {
			t.Errorf("%s was never drawn", zero)
		}
	}
}

func TestASeedAlwaysGivesTheSameEdits(t *testing.T) {
	g := Generator{Declaration: fleet}
	for seed := range 20 {
		if diff := cmp.Diff(editsOf(t, g, seed), editsOf(t, g, seed), cmp.AllowUnexported(edit{})); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestCoverageNamesWhatAHookKeepsOut(t *testing.T) {
	g := Generator{fleet, func(_ *rand.Rand, v resource.Values) {
		delete(v, "flags")
		delete(v, "ports")
		v["min"] = 0.0
	}}
	owed := newCoverage(fleet, []string{"ports"})
	for seed := range 200 {
		for _, e := range editsOf(t, g, seed) {
			owed.settle(fleet, e)
		}
	}
	if got, want := owed.String(), "change flags, change min, remove flags, remove min, set flags"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnUnsatisfiableDeclarationIsAnError(t *testing.T) {
	d := &resource.Declaration{Properties: []resource.Property{resource.String("image", "").Is(resource.Required).Matching("^ami-", "an image id")}}
	if _, err := (Generator{Declaration: d}).Draw(Rand(0)); err == nil || !strings.Contains(err.Error(), "image must be an image id") {
		t.Errorf("got %v", err)
	}
}

func TestFlawsInADeclarationAreNamed(t *testing.T) {
	got := flawsOf(&resource.Declaration{
		Type: "a:b:C", Help: "Help.", IDHelp: "Help.", NameProperty: "name", ParentProperty: "size", Sizes: resource.Sizes{Min: "size"},
		Properties: []resource.Property{
			resource.Int("size", "Help.").AtMost(5).Or(6).Like(1.5),
			resource.List(resource.Object("disks", "Help.", resource.String("zone", "").Matching("^z", "a zone"))).Alias("size"),
		},
	})
	want := []string{
		"size is declared twice",
		"a sample of size has the wrong type",
		"the default of size is not valid: [size must be at most 5]",
		"disks.zone has no help",
		"disks.zone has a pattern, but no words or samples for it",
		"the name property name is not a string that is sent and read back",
		"the parent property size is not a Placing, Required reference",
		"the size size is not a number with the Size trait",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
