package elbv2

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
)

// Attachments are all lost. Settings are not carried over, since a successor with another protocol may not take them.
func (k targetGroups) Attachments(ctx context.Context, ref resource.Ref) ([]resource.Attachment, error) {
	found, err := k.Observe(ctx, resource.Query{Place: ref.Place, IDs: []string{ref.ID}})
	if err != nil || len(found) == 0 {
		return nil, err
	}
	live := found[0].Properties
	var all []resource.Attachment
	lose := func(format string, args ...any) {
		all = append(all, resource.Attachment{Description: fmt.Sprintf(format, args...), Lost: true})
	}
	// The fleets would move to the new group, and leave the listener with an empty one.
	for _, balancer := range found[0].Outputs.Strings(balancers) {
		lose("the load balancer %q", balancer)
		all[len(all)-1].Obstacle = fmt.Sprintf("the load balancer %q forwards to it, and would have no targets: "+
			"add the new target group beside it, point the listener at that, and then remove this one", balancer)
	}
	for _, name := range slices.Sorted(maps.Keys(foreignHealthCheck(live, ref.Properties))) {
		lose("the setting %s", name)
	}
	own := attributesIn(ref.Properties)
	for _, key := range slices.Sorted(maps.Keys(attributesIn(live))) {
		if _, isOwn := own[key]; !isOwn {
			lose("the attribute %s", key)
		}
	}
	if slices.ContainsFunc(live.Blocks(targets), func(target resource.Values) bool { return !listed(target, live, ref.Properties) }) {
		lose("the targets that it does not list, except those of a fleet that joins the new one")
	}
	return all, nil
}

// Carry has nothing to give.
func (targetGroups) Carry(context.Context, resource.Ref, resource.Ref, []resource.Attachment) error {
	return nil
}
