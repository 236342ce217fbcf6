package operate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Scaling carries out `scale` commands, beside whatever else is going on.
type Scaling struct {
	Stored   *state.Spec
	Catalog  cloud.Catalog
	Scaler   executor.Scaler
	Outcomes Outcomes
}

func isScale(c state.PendingCommand) bool { return c.Action == command.Scale && c.Refusal == "" }

func (s Scaling) holds() holds { return holds{s.Stored, s.Catalog} }

// scaleOrder is a `scale` command with the objects that it is for.
type scaleOrder struct {
	state.PendingCommand
	// records are those that it is carried out on now.
	records []*state.Record
	// keptBack has a message for each object that a hold keeps it from, and waits is set while that is not known of one.
	keptBack []string
	waits    bool
}

// Run repeats until no command can move, since one that ends may let the next be worked out.
func (s Scaling) Run(ctx context.Context) error {
	for {
		s.Scaler.ForgetResults()
		s.holds().refresh()
		orders, err := s.orders(ctx)
		if err != nil {
			return err
		}
		s.holds().divide(orders)
		switch ended, err := s.holds().end(ctx, orders, s.Scaler.Observer.Began()); {
		case err != nil:
			return err
		case ended:
			continue
		}
		tried, err := s.scale(ctx, orders)
		if err != nil {
			return err
		}
		if finished, err := s.finish(ctx, orders); err != nil || !tried && !finished {
			return err
		}
	}
}

// orders gives each command with its records, and refuses the commands that have none or come too late.
func (s Scaling) orders(ctx context.Context) (orders []*scaleOrder, err error) {
	head := &s.Stored.Head
	for _, c := range list.Filter(s.Stored.Commands, isScale) {
		records, err := s.Stored.Targets(c.Command)
		if err != nil && (head.InForce.Applying() || head.Next.Applying()) {
			continue // It may be about to exist.
		}
		sized := list.Filter(records, func(r *state.Record) bool { return len(s.Catalog.Declaration(r.Type).Sizes.Names()) > 0 })
		switch {
		case err != nil:
		case len(sized) == 0:
			err = meansNothing(c.Action, records[0])
		case s.comesTooLate(c):
			err = errors.New(`"until" has passed`)
		}
		if err == nil {
			orders = append(orders, &scaleOrder{PendingCommand: c, records: sized})
		} else if err := s.Outcomes.Finish(ctx, c, status.Refused, err.Error()); err != nil {
			return nil, err
		}
	}
	return orders, nil
}

// comesTooLate is false of a hold whose sizes may have been sent, since only its end takes them back.
func (s Scaling) comesTooLate(c state.PendingCommand) bool {
	return !c.Until.IsZero() && !c.Until.After(time.Now()) &&
		!slices.ContainsFunc(s.Stored.Records(), func(r *state.Record) bool { return hasBegun(r, c.ID) })
}

func (s Scaling) scale(ctx context.Context, orders []*scaleOrder) (tried bool, err error) {
	targets := map[string][]*state.Record{}
	for _, o := range orders {
		targets[o.ID] = o.records
		for _, r := range o.records {
			if !o.Until.IsZero() {
				s.Scaler.KeepOwed(r, o.ID)
			}
		}
	}
	return s.Scaler.Scale(ctx, targets)
}

// finish ends each command that all its records have a result for. It reports whether there was one.
func (s Scaling) finish(ctx context.Context, orders []*scaleOrder) (finished bool, err error) {
	for _, o := range orders {
		if o.waits || slices.ContainsFunc(o.records, func(r *state.Record) bool { return r.Sizing.Results[o.ID].Outcome == "" }) {
			continue
		}
		outcome := status.Done
		if len(o.records) == 0 {
			outcome = status.Refused
		}
		var messages []string
		for _, r := range o.records {
			result := r.Sizing.Results[o.ID]
			messages = append(messages, r.Key+": "+result.Message+s.holds().noteResult(o.PendingCommand, r))
			if result.Outcome != status.Done {
				outcome = result.Outcome
			}
		}
		if err := s.Outcomes.Finish(ctx, o.PendingCommand, outcome, wording.Summarize(append(messages, o.keptBack...))); err != nil {
			return false, err
		}
		finished = true
	}
	return finished, nil
}
