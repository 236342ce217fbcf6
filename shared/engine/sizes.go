package engine

import (
	"fmt"
	"math"
	"strings"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

// sizePlan is the net result of a run of scale commands on one object.
type sizePlan struct {
	// target holds only the sizes that a command names or has to move, and sizes all of them.
	target, sizes, unscaled resource.Values
	doing                   []string
	// overtaken were held for a roll, and a later command has made them pointless.
	overtaken []string
}

// planSizes is pure. While the group rolls, a scheduled scale-down waits for the roll's end, or for the next command.
func planSizes(names resource.Sizes, r *state.Record, live resource.Values, commands []state.PendingCommand) sizePlan {
	plan := sizePlan{target: resource.Values{}, sizes: only(live, names.Names()), unscaled: r.Sizing.Unscaled}
	if plan.sizes[names.Desired] != r.Sizing.Sent[names.Desired] && plan.unscaled.Has(names.Desired) {
		plan.unscaled = plan.unscaled.With(only(live, []string{names.Desired})) // Someone else has moved it since.
	}
	var held []string
	for _, c := range commands {
		sent := names.Fit(askedSizes(names, c.Command, plan, r.Sizes), plan.sizes)
		now, _ := plan.sizes.Number(names.Desired)
		if then, moves := sent.Number(names.Desired); c.Scheduled && r.Roll.Running() && moves && then < now {
			held = append(held, c.ID)
			continue
		}
		switch {
		case c.Reset:
			plan.unscaled = nil
		case plan.unscaled == nil:
			plan.unscaled = plan.sizes
		}
		plan.target, plan.sizes = plan.target.With(sent), plan.sizes.With(sent)
		plan.doing, plan.overtaken, held = append(plan.doing, c.ID), append(plan.overtaken, held...), nil
	}
	return plan
}

func askedSizes(names resource.Sizes, c command.Command, plan sizePlan, specs resource.Values) resource.Values {
	desired, _ := plan.sizes.Number(names.Desired)
	switch {
	case c.Reset:
		// Where the two disagree, the spec's bounds win over the earlier size.
		return plan.unscaled.With(names.Fit(specs, plan.sizes.With(plan.unscaled)))
	case c.By != nil:
		return resource.Values{names.Desired: max(0, desired+float64(*c.By))}
	case c.ByPercent != nil: // Rounded away from zero, so that a small group moves too.
		step := math.Copysign(math.Ceil(math.Abs(*c.ByPercent*max(desired, 1)/100)), *c.ByPercent)
		return resource.Values{names.Desired: max(0, desired+step)}
	}
	asked := resource.Values{}
	for name, size := range map[string]*int{names.Min: c.Min, names.Max: c.Max, names.Desired: c.Desired} {
		if size != nil {
			asked[name] = float64(*size)
		}
	}
	return asked
}

func sizesText(names resource.Sizes, sizes resource.Values) string {
	var parts []string
	for _, size := range [][2]string{{"min", names.Min}, {"desired", names.Desired}, {"max", names.Max}} {
		if n, ok := sizes.Int(size[1]); ok {
			parts = append(parts, fmt.Sprint(size[0], " ", n))
		}
	}
	return strings.Join(parts, ", ")
}
