package resourcetest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
)

// In virtual time.
const (
	pollEvery = 5 * time.Second
	patience  = time.Hour
)

// object drives one object through its kind, as the engine would.
type object struct {
	Cloud
	t   *testing.T
	ref resource.Ref
}

func create(t *testing.T, s Subject, properties resource.Values) *object {
	t.Helper()
	o := &object{Cloud: s.Open(t), t: t}
	d := o.Kind.Declaration()
	place, err := o.Kind.Locate(t.Context(), s.Config, properties)
	if err != nil {
		t.Fatalf("Locate: %v", err)
	}
	place.Parent = properties.Text(d.ParentProperty)
	o.ref = resource.Ref{Place: place, Name: properties.Text(d.NameProperty)}
	o.want(properties)
	o.write(resource.Creating, func() (resource.Result, error) {
		result, err := o.Kind.Create(t.Context(), place, properties)
		o.ref.ID = result.ID
		return result, err
	})
	o.mustHaveSettled("create")
	if d.NameProperty != "" {
		found := o.find(resource.Query{Place: place, Names: []string{o.ref.Name}})
		if len(found) != 1 || found[0].ID != o.ref.ID || found[0].Name != o.ref.Name {
			t.Fatalf("observing the name %q gave %+v, want the object with id %q", o.ref.Name, found, o.ref.ID)
		}
	}
	return o
}

func (o *object) want(properties resource.Values) {
	if o.Prepare != nil {
		o.Prepare(properties)
	}
	o.ref.Properties = properties
}

// update goes round twice, as the engine does when the first reply is lost.
func (o *object) update(desired resource.Values) {
	o.t.Helper()
	d, applied := o.Kind.Declaration(), o.ref.Properties
	if names := d.Replaces(desired, applied, o.observe().Properties); len(names) > 0 {
		o.t.Fatalf("the edit keeps every fixed value, yet %v would replace the object", names)
	}
	o.want(desired)
	for _, previous := range [][]resource.Values{{applied}, {applied, desired}} {
		live := o.observe()
		u := resource.Update{Ref: o.ref, Previous: previous, Live: live, Changes: d.Diff(desired, previous, live.Properties)}
		if len(u.Changes) > 0 {
			o.write(resource.Updating, func() (resource.Result, error) { return o.Kind.Update(o.t.Context(), u) })
		}
		o.mustHaveSettled("update")
	}
}

func (o *object) deleteTwice() {
	o.t.Helper()
	for range 2 {
		o.write(resource.Deleting, func() (resource.Result, error) { return o.Kind.Delete(o.t.Context(), o.ref) })
		if found := o.find(resource.Query{Place: o.ref.Place, IDs: []string{o.ref.ID}}); len(found) > 0 {
			o.t.Fatalf("after delete, Observe still gives %+v", found)
		}
	}
}

func (o *object) mustHaveSettled(after string) {
	o.t.Helper()
	for _, c := range o.Kind.Declaration().Drift(o.ref.Properties, o.observe().Properties) {
		o.t.Errorf("after %s, %s reads back as %s, want %s", after, c.Name, asJSON(o.t, c.Old), asJSON(o.t, c.New))
	}
	if o.t.Failed() {
		o.t.FailNow()
	}
}

// write repeats a postponed call, and follows the operation that it starts.
func (o *object) write(verb resource.Verb, call func() (resource.Result, error)) {
	o.t.Helper()
	started := time.Now()
	result, err := call()
	for err != nil && resource.Classify(err).Class == resource.NotYet && time.Since(started) < patience {
		time.Sleep(pollEvery)
		result, err = call()
	}
	if err != nil {
		o.t.Fatalf("%s: %v", verb, err)
	}
	if result.Operation != "" {
		o.follow(resource.Operation{Verb: verb, Token: result.Operation, StartedAt: time.Now()})
	}
}

func (o *object) follow(op resource.Operation) {
	o.t.Helper()
	follower, ok := o.Kind.(resource.Follower)
	if !ok {
		o.t.Fatalf("%s gave an operation, but the kind is no Follower", op.Verb)
	}
	for {
		progress, err := follower.Follow(o.t.Context(), o.ref, op)
		switch {
		case err != nil:
			o.t.Fatalf("following %s: %v", op.Verb, err)
		case progress.State == resource.Succeeded:
			return
		case progress.State != resource.Running || time.Since(op.StartedAt) > patience:
			o.t.Fatalf("%s did not succeed: %+v", op.Verb, progress)
		}
		time.Sleep(pollEvery)
	}
}

func (o *object) find(q resource.Query) []resource.Live {
	o.t.Helper()
	found, err := o.Kind.Observe(o.t.Context(), q)
	if err != nil {
		o.t.Fatalf("Observe: %v", err)
	}
	return found
}

func (o *object) observe() resource.Live {
	o.t.Helper()
	found := o.find(resource.Query{Place: o.ref.Place, IDs: []string{o.ref.ID}})
	if len(found) != 1 || found[0].ID != o.ref.ID {
		o.t.Fatalf("observing the id %q gave %+v", o.ref.ID, found)
	}
	return found[0]
}

func (o *object) stored() any {
	o.t.Helper()
	var document any
	if err := json.Unmarshal(asJSON(o.t, o.Stored(o.ref)), &document); err != nil {
		o.t.Fatal(err)
	}
	if document == nil {
		o.t.Fatalf("the sandbox holds no object %q", o.ref.ID)
	}
	return pruned(document)
}

// pruned drops nulls and empty collections from decoded JSON, and sorts its lists, in place.
func pruned(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			if v[key] = pruned(item); v[key] == nil {
				delete(v, key)
			}
		}
		if len(v) == 0 {
			return nil
		}
	case []any:
		for i, item := range v {
			v[i] = pruned(item)
		}
		slices.SortFunc(v, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		if len(v) == 0 {
			return nil
		}
	}
	return value
}
