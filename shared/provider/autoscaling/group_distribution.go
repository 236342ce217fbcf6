package autoscaling

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

const (
	distribution     = "instancesDistribution"
	overrides        = "overrides"
	segments         = "distributionSegments"
	onDemandBase     = "onDemandBaseCapacity"
	onDemandShare    = "onDemandPercentageAboveBaseCapacity"
	onDemandStrategy = "onDemandAllocationStrategy"
	spotStrategy     = "spotAllocationStrategy"
	spotPools        = "spotInstancePools"
	lowestPrice      = "lowest-price"
)

// policyEdit is a change to a group's mixed instances policy. Any of the policies may be nil.
type policyEdit struct {
	desired, live resource.Values
	previous      []resource.Values
	// requiring holds, by versionKey, whether a template chooses its instance types by attributes. Only editPolicy fills it.
	requiring map[string]bool
}

// policyEditOf takes whole sets of properties.
func policyEditOf(desired, live resource.Values, previous ...resource.Values) policyEdit {
	e := policyEdit{desired: desired.Block(mixedPolicy), live: live.Block(mixedPolicy)}
	for _, was := range previous {
		e.previous = append(e.previous, was.Block(mixedPolicy))
	}
	return e
}

// editPolicy is policyEditOf for an edit that will be sent, which depends on what the policies' templates hold.
func (r regional) editPolicy(ctx context.Context, desired, live resource.Values, previous ...resource.Values) (policyEdit, error) {
	e := policyEditOf(desired, live, previous...)
	if e.desired == nil {
		return e, nil
	}
	e.requiring = map[string]bool{}
	contents := r.ec2.contents()
	for _, s := range slices.Concat(choosingTemplates(e.desired), choosingTemplates(e.live)) {
		from, err := contents(ctx, s)
		if err != nil {
			return policyEdit{}, err
		}
		e.requiring[versionKey(s)] = from.byAttributes
	}
	return e, nil
}

func versionKey(specification resource.Values) string {
	return cmp.Or(specification.Text(templateID), specification.Text(templateName)) + " " + specification.Text("version")
}

// choosingTemplates are the specifications of the templates that choose their own instance type, as no override does.
func choosingTemplates(policy resource.Values) (all []resource.Values) {
	what := policy.Block(launchTemplate)
	choices := what.Blocks(overrides)
	if len(choices) == 0 {
		choices = []resource.Values{{}}
	}
	for _, choice := range choices {
		if s := what.With(choice).Block(specification); s != nil && leavesTypeOpen(choice) {
			all = append(all, s)
		}
	}
	return all
}

func leavesTypeOpen(override resource.Values) bool {
	return override != nil && !override.Has("instanceType") && !override.Has("instanceRequirements")
}

// choosesByAttributes takes the desired or the live policy.
func (e policyEdit) choosesByAttributes(policy resource.Values) bool {
	return overridesByAttributes(policy) ||
		slices.ContainsFunc(choosingTemplates(policy), func(s resource.Values) bool { return e.requiring[versionKey(s)] })
}

// once reports whether an earlier revision set a field of one of the policy's two blocks.
func (e policyEdit) once(block, field string) bool {
	return slices.ContainsFunc(e.previous, func(was resource.Values) bool { return was.Block(block).Has(field) })
}

// isForeign reports whether someone else set a field, and no revision has.
func (e policyEdit) isForeign(block, field string) bool {
	return e.live.Block(block).Has(field) && !e.desired.Block(block).Has(field) && !e.once(block, field)
}

// resets gives the defaults of the distribution's fields that the spec has stopped setting.
func (e policyEdit) resets() resource.Values {
	resets := resource.Values{}
	for name, value := range (resource.Values{
		onDemandStrategy: e.defaultOnDemandStrategy(), onDemandBase: 0.0, onDemandShare: 100.0, segments: []any{},
		spotStrategy: lowestPrice, spotPools: 2.0, "spotMaxPrice": "",
	}) {
		if e.once(distribution, name) && !e.desired.Block(distribution).Has(name) {
			resets[name] = value
		}
	}
	return resets
}

func (e policyEdit) defaultOnDemandStrategy() string {
	if e.choosesByAttributes(e.desired) {
		return lowestPrice
	}
	return "prioritized"
}

// distribution is the whole of it, with the live value of what the spec never set. That is
// right whether the API keeps what a request omits, as an update does, or resets it.
func (e policyEdit) distribution() map[string]any {
	own := e.desired.Block(distribution)
	whole := e.live.Block(distribution).With(e.resets())
	// What is kept gives way to what it cannot be sent with.
	if e.choosesByAttributes(e.desired) != e.choosesByAttributes(e.live) {
		whole[onDemandStrategy] = e.defaultOnDemandStrategy()
	}
	if e.choosesByAttributes(e.desired) && whole.Has(spotStrategy) {
		whole[spotStrategy] = strings.TrimSuffix(whole.Text(spotStrategy), "-prioritized")
	}
	if own.Has(spotPools) {
		whole[spotStrategy] = lowestPrice
	}
	if own.Has(onDemandBase) || own.Has(onDemandShare) {
		delete(whole, segments)
	}
	whole = whole.With(own)
	if cmp.Or(whole.Text(spotStrategy), lowestPrice) != lowestPrice {
		delete(whole, spotPools)
	}
	if !resource.IsEmpty(whole[segments]) {
		whole = omitting(whole, onDemandBase, onDemandShare)
	}
	return whole
}

// complete gives launch settings as they are sent to a group that exists. The desired policy must be theirs.
func (e policyEdit) complete(launch resource.Values, keepForeignOverrides bool) resource.Values {
	if e.desired == nil {
		return launch
	}
	// The API keeps the overrides that a request omits.
	what := resource.Values{overrides: []any{}}.With(e.desired.Block(launchTemplate))
	if keepForeignOverrides && e.isForeign(launchTemplate, overrides) {
		kept, specifications := launchOf(resource.Values{mixedPolicy: map[string]any(e.live)})
		for _, s := range specifications {
			nameOnce(s)
		}
		what[overrides] = kept.Block(mixedPolicy).Block(launchTemplate)[overrides]
	}
	e.desired = e.desired.With(resource.Values{launchTemplate: map[string]any(what)})
	return resource.Values{mixedPolicy: map[string]any{launchTemplate: map[string]any(what), distribution: e.distribution()}}
}

// Destroys names what someone else put in a mixed instances policy, where an edit cannot keep it.
func (groups) Destroys(u resource.Update) (lost []string) {
	e := policyEditOf(u.Properties, u.Live.Properties, u.Previous...)
	if e.desired == nil || !changes(u, mixedPolicy) {
		return nil
	}
	if own := e.desired.Block(distribution); e.isForeign(distribution, segments) && (own.Has(onDemandBase) || own.Has(onDemandShare)) {
		lost = append(lost, "the setting "+mixedPolicy+"."+distribution+"."+segments)
	}
	// A refresh cannot tell them from overrides that the spec has just removed.
	if u.WillRoll && e.desired.Block(launchTemplate) != nil && e.isForeign(launchTemplate, overrides) {
		lost = append(lost, "the setting "+mixedPolicy+"."+launchTemplate+"."+overrides)
	}
	return lost
}
