package spot

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

const groupPath = "/aws/ec2/group"

// groupImplied are the places that codecs fill, and the marks that Spot may put on a task or a policy.
var groupImplied = []string{
	"scaling.up.adjustment", "scaling.up.minTargetCapacity", "scaling.up.maxTargetCapacity",
	"scaling.down.adjustment", "scaling.down.minTargetCapacity", "scaling.down.maxTargetCapacity",
	"compute.launchSpecification.images.id",
	"scheduling.tasks.createdAt", "scheduling.tasks.groupId", "scaling.target.isEnabled",
}

type elastigroup struct{ collection }

var (
	_ resource.Roller    = (*elastigroup)(nil)
	_ resource.Follower  = (*elastigroup)(nil)
	_ resource.Destroyer = (*elastigroup)(nil)
)

func newElastigroup(shared *api) *elastigroup {
	return &elastigroup{collection{
		api: shared, declaration: elastigroupDeclaration(),
		path: groupPath, wrapper: "group", notFound: "GROUP_DOESNT_EXIST", otherType: ifBeanstalk,
		paths: apiPaths{implied: groupImplied},
	}}
}

func (g *elastigroup) Create(ctx context.Context, place resource.Place, properties resource.Values) (resource.Result, error) {
	doc, err := g.create(ctx, place, withAllSizes(properties))
	if err != nil {
		return resource.Result{}, err
	}
	return resource.Result{ID: textAt(doc, "id"), Stamp: stampOf(doc), Operation: capacityOperation(properties, doc)}, nil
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

// Update sends the settings first, so that a member that it resumes or recycles starts with them.
func (g *elastigroup) Update(ctx context.Context, u resource.Update) (result resource.Result, err error) {
	conn, path, err := g.open(ctx, u.Ref)
	if err != nil {
		return result, err
	}
	u, actions := splitMemberActions(u)
	if len(u.Changes) > 0 {
		doc, err := g.patchPastRolls(ctx, u, flagsOf(u.Properties.Block("updatePolicy"), "shouldResumeStateful", "autoApplyTags"))
		if err != nil {
			return result, err
		}
		result.Stamp = stampOf(doc)
		if slices.ContainsFunc(u.Changes, func(c resource.Change) bool { return slices.Contains(sizes.Names(), c.Name) }) {
			result.Operation = capacityOperation(u.Properties, doc)
		}
	}
	if len(actions) > 0 {
		result.Stamp = "" // An action may move the target.
		err = memberRoute{conn, path}.apply(ctx, actions)
	}
	return result, err
}

// patchPastRolls closes a failed roll beforehand if the update would be of no use beside it: Spot may accept it, and then hold it up.
func (g *elastigroup) patchPastRolls(ctx context.Context, u resource.Update, query url.Values) (resource.Document, error) {
	conn, path, err := g.open(ctx, u.Ref)
	if err != nil {
		return nil, err
	}
	var earlier []resource.Values
	for _, properties := range u.Previous {
		earlier = append(earlier, rollSettings(properties))
	}
	if u.WillRoll || scalesDown(u) {
		if _, err := groupRollsAt(conn, path).closeIfFailed(ctx, earlier...); err != nil {
			return nil, resource.BeforeWrite(err)
		}
	}
	return g.pastRolls(ctx, u.Ref, func() (resource.Document, error) { return g.patch(ctx, u, query) }, earlier...)
}

func scalesDown(u resource.Update) bool {
	change, _ := u.Change(sizes.Desired)
	wanted, isSet := change.New.(float64)
	live, _ := change.Old.(float64)
	return isSet && wanted < live
}

// pastRolls makes a write that Spot refuses while a roll runs, and perhaps while a failed one is open.
// earlier are the settings that such a roll may have been started with.
func (g *elastigroup) pastRolls(ctx context.Context, ref resource.Ref, write func() (resource.Document, error), earlier ...resource.Values) (resource.Document, error) {
	conn, path, err := g.open(ctx, ref)
	if err != nil {
		return nil, err
	}
	doc, refusal := write()
	if !isRefusal(refusal) || g.isGone(refusal) {
		return doc, refusal
	}
	rolls := groupRollsAt(conn, path)
	switch closed, err := rolls.closeIfFailed(ctx, earlier...); {
	case err != nil && !isRefusal(err):
		return nil, resource.BeforeWrite(err)
	case closed:
		if doc, refusal = write(); !isRefusal(refusal) || hasCode(refusal, codeInvalid) {
			return doc, refusal
		}
		return nil, resource.Postpone(refusal, settlingTime) // The stop may take a while to count.
	}
	routes := []rollRoute{rolls.rollRoute}
	if ref.Properties.Has("integrationEcs") {
		routes = append(routes, ecsRollsAt(conn, path))
	}
	return nil, postponeIfRolling(ctx, refusal, routes...)
}

// Destroys adds the members that the update deallocates.
func (g *elastigroup) Destroys(u resource.Update) []string {
	u, actions := splitMemberActions(u)
	lost := g.collection.Destroys(u)
	for _, a := range actions {
		// A type that is not known yet may turn out to be this one.
		if a.action == actionDeallocate || a.action == "" {
			lost = append(lost, strings.TrimSpace("the data of the stateful member "+a.id))
		}
	}
	return lost
}

func (g *elastigroup) Delete(ctx context.Context, ref resource.Ref) (resource.Result, error) {
	const name = "statefulDeallocation"
	var body resource.Document
	if options := resource.EncodeFields(g.declaration.Property(name).Fields, ref.Properties.Block(name)); len(options) > 0 {
		body = resource.Document{name: options}
	}
	return resource.Result{}, g.remove(ctx, ref, body)
}
