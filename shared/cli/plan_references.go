package cli

import (
	"context"
	"reflect"

	"golang.org/x/sync/errgroup"

	"github.com/specdrop/specdrop/shared/status"
)

// plannedOutputs has, by name, the outputs of the specs whose plan changes them.
type plannedOutputs map[string]status.PlannedOutputs

// followOutputs plans each spec again that reads outputs which another's plan changes, until no more do.
func (sh *shipment) followOutputs(ctx context.Context, specs []*plannedSpec) error {
	for range specs { // No chain of references is longer, and a cycle is reported elsewhere.
		all, again := outputsOf(specs), false
		group, planning := errgroup.WithContext(ctx)
		group.SetLimit(parallelPlans)
		for _, planned := range specs {
			read := all.only(planned.References)
			if len(read) == 0 || reflect.DeepEqual(read, planned.given) {
				continue
			}
			planned.given, again = read, true
			group.Go(func() (err error) {
				planned.Answer, err = sh.previewWith(planning, planned.Spec, read)
				return err
			})
		}
		if err := group.Wait(); err != nil || !again {
			return err
		}
	}
	return nil
}

func outputsOf(specs []*plannedSpec) plannedOutputs {
	all := plannedOutputs{}
	for _, planned := range specs {
		if planned.Outputs == nil || planned.Deleted { // Its users go on with what they have.
			continue
		}
		if all[planned.Spec] = *planned.Outputs; planned.MovedFrom != "" {
			all[planned.MovedFrom] = *planned.Outputs
		}
	}
	return all
}

func (p plannedOutputs) only(names []string) plannedOutputs {
	picked := plannedOutputs{}
	for _, name := range names {
		if outputs, changes := p[name]; changes {
			picked[name] = outputs
		}
	}
	return picked
}
