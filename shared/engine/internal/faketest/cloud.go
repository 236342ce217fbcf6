package faketest

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/resource"
)

// The fake's types. A Thing only exists. A Group is also a fleet, with sizes and rolls.
const (
	Thing = "fake:test:Thing"
	Group = "fake:test:Group"
)

// Place is where every fake object lives.
var Place = resource.Place{Cloud: "fake", Account: "one"}

// Sizes names a Group's sizes.
var Sizes = resource.Sizes{Min: "min", Max: "max", Desired: "desired"}

// Cloud holds the objects of both types. An object's id is its name. A test sets its fields between calls.
type Cloud struct {
	Objects map[string]resource.Values
	// Writes lists the writes that took effect, as in "create web".
	Writes []string
	// Reads counts the calls of Observe.
	Reads int
	// Before, if set, hears of each call, as in "create web" or "observe". Its error keeps the call from taking effect.
	Before func(call string) error
	// Health is what every group counts, and Roll how far every roll has come.
	Health resource.Health
	Roll   resource.Progress
	// Alarms are those that fire.
	Alarms []string

	mu sync.Mutex
}

func (c *Cloud) call(name string, do func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Before != nil {
		if err := c.Before(name); err != nil {
			return err
		}
	}
	do()
	return nil
}

func (c *Cloud) write(name string, do func()) error {
	return c.call(name, func() {
		c.Writes = append(c.Writes, name)
		do()
	})
}

// Fail makes each call of that name give err, in place of any earlier fault.
func (c *Cloud) Fail(name string, err error) {
	c.Before = func(call string) error {
		if call == name {
			return err
		}
		return nil
	}
}

// States implements resource.Alarms.
func (c *Cloud) States(_ context.Context, _ string, names []string) (resource.AlarmStates, error) {
	return resource.AlarmStates{Firing: list.Filter(names, func(name string) bool { return slices.Contains(c.Alarms, name) })}, nil
}

func (c *Cloud) catalog() *resource.Catalog {
	common := []resource.Property{
		resource.String("name", "Its name.").Is(resource.Fixed),
		resource.String("zone", "A change replaces it.").Is(resource.Fixed),
		resource.String("note", "A change updates it."),
	}
	fleet := []resource.Property{resource.String("image", "A change rolls it.").Is(resource.Rolls | resource.Build)}
	for _, name := range Sizes.Names() {
		fleet = append(fleet, resource.Int(name, "A size.").Is(resource.Size))
	}
	return resource.NewCatalog(
		thing{c, &resource.Declaration{Type: Thing, NameProperty: "name", Properties: common}},
		group{thing{c, &resource.Declaration{Type: Group, NameProperty: "name", Properties: slices.Concat(common, fleet), Sizes: Sizes}}},
	)
}

type thing struct {
	cloud *Cloud
	decl  *resource.Declaration
}

func (k thing) Declaration() *resource.Declaration { return k.decl }

func (thing) Locate(context.Context, resource.Config, resource.Values) (resource.Place, error) {
	return Place, nil
}

func (k thing) Observe(_ context.Context, q resource.Query) (found []resource.Live, err error) {
	err = k.cloud.call("observe", func() {
		k.cloud.Reads++
		for _, name := range list.Distinct(q.IDs, q.Names) {
			if properties, ok := k.cloud.Objects[name]; ok {
				found = append(found, resource.Live{ID: name, Name: name, Properties: properties.With(nil)})
			}
		}
	})
	return found, err
}

func (k thing) Create(_ context.Context, _ resource.Place, properties resource.Values) (result resource.Result, err error) {
	name := properties.Text("name")
	err = k.cloud.write("create "+name, func() { k.cloud.Objects[name], result.ID = properties.With(nil), name })
	return result, err
}

func (k thing) Update(_ context.Context, u resource.Update) (resource.Result, error) {
	return resource.Result{}, k.cloud.write("update "+u.ID, func() {
		for _, change := range u.Changes {
			k.cloud.Objects[u.ID][change.Name] = change.New
		}
	})
}

func (k thing) Delete(_ context.Context, ref resource.Ref) (resource.Result, error) {
	return resource.Result{}, k.cloud.write("delete "+ref.ID, func() { delete(k.cloud.Objects, ref.ID) })
}

type group struct{ thing }

func (k group) Health(_ context.Context, ref resource.Ref) (health resource.Health, err error) {
	err = k.cloud.call("count "+ref.ID, func() { health = k.cloud.Health })
	return health, err
}

func (group) RollPolicy(resource.Values) resource.Values { return resource.Values{"batch": 1.0} }

func (k group) Rolls(_ context.Context, r resource.RollRef) ([]resource.Roll, error) {
	return nil, k.cloud.call("list rolls "+r.ID, func() {})
}

func (k group) StartRoll(_ context.Context, r resource.RollRef) (id string, err error) {
	err = k.cloud.write("roll "+r.ID, func() { id = fmt.Sprint("roll-", len(k.cloud.Writes)) })
	return id, err
}

func (k group) ReadRoll(_ context.Context, r resource.RollRef) (progress resource.Progress, err error) {
	err = k.cloud.call("read roll "+r.ID, func() { progress = k.cloud.Roll })
	return progress, err
}

func (k group) StopRoll(_ context.Context, r resource.RollRef) error {
	return k.cloud.write("stop roll "+r.ID, func() {})
}
