package spot

import (
	"context"
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
)

type elastigroup struct{ collection }

var (
	_ resource.Roller   = (*elastigroup)(nil)
	_ resource.Follower = (*elastigroup)(nil)
)

func newElastigroup(shared *api) *elastigroup {
	return &elastigroup{collection{
		api: shared, declaration: declareElastigroup(),
		path: "/aws/ec2/group", wrapper: "group", notFound: "GROUP_DOESNT_EXIST", otherType: ifBeanstalk,
	}}
}

func (g *elastigroup) Create(ctx context.Context, place resource.Place, properties resource.Values) (resource.Result, error) {
	doc, err := g.create(ctx, place, withAllSizes(properties))
	if err != nil {
		return resource.Result{}, err
	}
	return resource.Result{ID: textAt(doc, "id"), Operation: capacityOperation(properties, doc)}, nil
}

// withAllSizes gives the sizes that a spec omits their smallest possible value, as a create needs all three.
func withAllSizes(properties resource.Values) resource.Values { return withSizes(sizes, properties) }

func withSizes(triple resource.Sizes, properties resource.Values) resource.Values {
	filled, floor := properties.With(nil), 0.0
	for _, name := range []string{triple.Min, triple.Desired, triple.Max} {
		if size, ok := properties.Number(name); ok {
			floor = size
		}
		filled[name] = floor
	}
	return filled
}

func (g *elastigroup) Update(ctx context.Context, u resource.Update) (resource.Result, error) {
	doc, err := g.patch(ctx, u, flagsOf(u.Properties.Block("updatePolicy"), "shouldResumeStateful", "autoApplyTags"))
	resized := slices.ContainsFunc(u.Changes, func(c resource.Change) bool { return slices.Contains(sizes.Names(), c.Name) })
	if err != nil || !resized {
		return resource.Result{}, err
	}
	return resource.Result{Operation: capacityOperation(u.Properties, doc)}, nil
}

func (g *elastigroup) Delete(ctx context.Context, ref resource.Ref) (resource.Result, error) {
	const name = "statefulDeallocation"
	var body resource.Document
	if options := resource.EncodeFields(g.declaration.Property(name).Fields, ref.Properties.Block(name)); len(options) > 0 {
		body = resource.Document{name: options}
	}
	return resource.Result{}, g.remove(ctx, ref, body)
}
