package resourcetest

import (
	stdcmp "cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"github.com/specdrop/specdrop/shared/resource"
)

// Subject is a kind under test.
type Subject struct {
	// Open makes a fresh sandbox and the kind that speaks to it. It runs under
	// virtual time, so the two must meet in memory.
	Open   func(t *testing.T) Cloud
	Config resource.Config
	// Adjust is the Generator's.
	Adjust func(r *rand.Rand, properties resource.Values)
	// Seeds is how many seeds always run, 40 by default. Later seeds run if they exercise something new.
	Seeds int
	// Unexercised lists the dotted paths, without indexes, that Adjust pins or keeps out.
	Unexercised []string
	// Compare are options for comparing two Stored documents, as decoded JSON.
	Compare []cmp.Option
}

// Cloud is one sandbox.
type Cloud struct {
	Kind resource.Kind
	// Stored is the sandbox's own document for an object, less ids and times. It
	// is compared as JSON, where null and an empty list or block count as absent.
	// Lists are sorted first: their order is compared in read-back, where the declaration says if it matters.
	Stored func(ref resource.Ref) any
	// Prepare, if set, makes what the properties refer to, before each create and update.
	Prepare func(properties resource.Values)
}

const (
	defaultSeeds = 40
	mostSeeds    = 3000
)

// Converges shows, on generated properties, that a kind reads back what it
// made, that an update leaves what a create would have made, that removed
// properties are cleared, and that Delete can be repeated. It stops at the first failure.
func Converges(t *testing.T, s Subject) {
	t.Helper()
	var declaration *resource.Declaration
	synctest.Test(t, func(t *testing.T) { declaration = s.Open(t).Kind.Declaration() })
	generator := Generator{declaration, s.Adjust}
	owed := newCoverage(declaration, s.Unexercised)
	seeds := stdcmp.Or(s.Seeds, defaultSeeds)
	for seed := 0; seed < seeds || len(owed) > 0 && seed < mostSeeds; seed++ {
		edits, err := generator.edits(Rand(seed))
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for i, e := range edits {
			// Every seed runs its first edit. The single removals run once each.
			if isNew := owed.settle(declaration, e); !isNew && (i > 0 || seed >= seeds) {
				continue
			}
			if !t.Run(fmt.Sprintf("seed %d %s", seed, e.name), func(t *testing.T) { s.run(t, e) }) {
				return
			}
		}
	}
	if len(owed) > 0 {
		t.Errorf("%s: no generated case could %s", declaration.Type, owed)
	}
}

// edit is two revisions of one object.
type edit struct {
	name          string
	before, after resource.Values
}

// edits are one that changes anything, and one for each property that can be removed alone.
func (g Generator) edits(r *rand.Rand) ([]edit, error) {
	before, err := g.Draw(r)
	if err != nil {
		return nil, err
	}
	after, err := g.Redraw(r, before)
	if err != nil {
		return nil, err
	}
	edits := []edit{{"edited", before, after}}
	for i := range g.Declaration.Properties {
		p := &g.Declaration.Properties[i]
		if !before.Has(p.Name) || !removable(g.Declaration, p) {
			continue
		}
		without := resource.AsValues(clone(map[string]any(before)))
		delete(without, p.Name)
		g.pin(newDrawer(r), without, before)
		if !without.Has(p.Name) && len(refusals(g.Declaration, without)) == 0 {
			edits = append(edits, edit{"without " + p.Name, before, without})
		}
	}
	return edits, nil
}

func (s Subject) run(t *testing.T, e edit) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("before: %s\nafter:  %s", asJSON(t, e.before), asJSON(t, e.after))
		}
	}()
	synctest.Test(t, func(t *testing.T) {
		edited := create(t, s, e.before)
		d := edited.Kind.Declaration()
		sized := d.Inherit(e.after, e.before, edited.observe().Properties)
		edited.update(e.after)
		fresh := create(t, s, sized)

		if diff := cmp.Diff(fresh.stored(), edited.stored(), s.Compare...); diff != "" {
			t.Errorf("the sandbox holds different objects (-created +updated):\n%s", diff)
		}
		created, updated := fresh.observe().Properties, edited.observe().Properties
		if !d.Same(created, updated) {
			t.Errorf("the objects read back differently (-created +updated):\n%s", cmp.Diff(created, updated))
		}
		edited.deleteTwice()
	})
}

func asJSON(t *testing.T, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
