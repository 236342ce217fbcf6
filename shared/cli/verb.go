package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/shared/status"
)

// sendOptions are the flags that say how a command is sent and followed.
type sendOptions struct {
	wait, asJSON, yes bool
	timeout           time.Duration
}

// verb completes a CLI command that sends what build makes of its arguments.
func (a *app) verb(cmd *cobra.Command, build func(args []string) (command.Command, error)) *cobra.Command {
	var o sendOptions
	var id, reason string
	var notes annotations
	notes.addFlag(cmd)
	cmd.Flags().StringVar(&id, "id", "", "an `id`, so that sending it again has no second effect")
	cmd.Flags().StringVar(&reason, "reason", "", "`text` for the history")
	cmd.Flags().BoolVar(&o.wait, "wait", false, "follow the command until its spec is at rest")
	cmd.Flags().DurationVar(&o.timeout, "timeout", time.Hour, "how long to wait")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print a JSON list with an entry for each spec; with --wait, its outcome and status too")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := build(args)
		if err != nil {
			return err
		}
		c.ID, c.Reason = cmp.Or(id, c.ID, uuid.NewString()), cmp.Or(reason, c.Reason)
		if err := notes.addTo(&c.Attribution); err != nil {
			return err
		}
		if err := c.Check(); err != nil {
			return usageError("%w", err)
		}
		o.yes, _ = cmd.Flags().GetBool(yesFlag) // Only the verbs that may ask have it.
		return a.with(cmd.Context(), func(s *site) error {
			dispatches, err := a.carryOut(cmd.Context(), s, c, o)
			if o.asJSON && len(dispatches) > 0 {
				return cmp.Or(printJSON(a.out, dispatches), err)
			}
			return err
		})
	}
	return cmd
}

// carryOut gives the dispatches that there are, even beside an error.
func (a *app) carryOut(ctx context.Context, s *site, c command.Command, o sendOptions) ([]*dispatch, error) {
	if err := s.aim(ctx, a.outUnless(o.asJSON), &c); err != nil {
		return nil, err
	}
	switch {
	case c.DryRun:
		return a.dryRun(ctx, s, c, o)
	case c.Action == command.Rollback && !o.yes && a.InIsTerminal && a.Window != nil:
		return a.rollBackIfConfirmed(ctx, s, c, o)
	}
	return a.sendAll(ctx, s, o, c)
}

// sendAll goes on past a command that cannot be sent, as one command goes on past a spec that refuses its id.
func (a *app) sendAll(ctx context.Context, s *site, o sendOptions, commands ...command.Command) (all []*dispatch, err error) {
	out := a.outUnless(o.asJSON)
	for _, c := range commands {
		var before map[string]status.Status
		if o.wait && c.Action == command.Sync {
			before = s.statusesFor(ctx, c)
		}
		dispatches, unsent := s.submit(ctx, c, o.wait)
		for _, d := range dispatches {
			d.before = before[d.Spec]
			d.print(out, c.Action)
		}
		all, err = append(all, dispatches...), errors.Join(err, unsent)
	}
	if err == nil && o.wait {
		err = a.awaitDispatches(ctx, s, out, all, o.timeout)
	}
	return all, err
}

// dispatch is a command on its way to one spec. Its JSON is what --json prints.
type dispatch struct {
	Spec string `json:"spec"`
	ID   string `json:"id,omitempty"`
	// Duplicate is known only in a folder, or after --wait.
	Duplicate bool          `json:"duplicate,omitempty"`
	Outcome   *status.Event `json:"outcome,omitempty"`
	// Revision is the one that the command set going, which need not be the newest in Status.
	Revision *status.InForce `json:"revision,omitempty"`
	Status   *status.Status  `json:"status,omitempty"`

	sent     command.Command
	refusals []*refusalWatch
	// doubtUntil is set if the id had been used before the command was published. Until then, a refusal may yet come.
	doubtUntil time.Time
	// heldSince is set while the status says that an alarm holds the command.
	heldSince time.Time
	// before is the status from before a sync was sent.
	before status.Status
	// degraded is set if a fleet that the command has scaled does not get its instances.
	degraded bool
	settled  bool
}

func (d *dispatch) print(out *printer, action command.Action) {
	if d.Duplicate {
		out.printf("%s: the id %s has been seen before, so %s is not repeated", d.Spec, d.ID, action)
	} else {
		out.printf("%s: %s recorded as %s", d.Spec, action, d.ID)
	}
}

// submit needs no authority in a folder. On a deployed stack, the topic is the authority.
func (s *site) submit(ctx context.Context, c command.Command, wait bool) (dispatches []*dispatch, err error) {
	if s.publish == nil {
		c.Actor = cmp.Or(c.Actor, s.caller.actor(ctx))
		receipts, err := s.recorder.Submit(ctx, c, command.Approver)
		for _, r := range receipts {
			dispatches = append(dispatches, &dispatch{Spec: r.Spec, ID: r.ID, Duplicate: r.Duplicate, sent: c})
		}
		return dispatches, err
	}
	names, err := s.specsOf(ctx, c)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		dispatches = append(dispatches, &dispatch{Spec: name, ID: c.ID, sent: c})
	}
	if wait {
		s.watchForRefusals(ctx, dispatches)
	}
	topic := aws.EnvCommandTopic
	if c.Action.Needs() == command.Approver {
		topic = aws.EnvApprovalTopic
	}
	message, err := json.Marshal(c)
	if err == nil {
		err = s.publish(ctx, topic, message, s.caller.actor(ctx))
	}
	if err != nil {
		return nil, err
	}
	return dispatches, nil
}

// knownSpecs are those that a command can reach.
func (s *site) knownSpecs(ctx context.Context) ([]string, error) {
	if s.publish == nil {
		return s.Specs(ctx) // A status file may be missing, and the state decides whom a command reaches.
	}
	return s.statusNames(ctx)
}

// specsOf names the specs that a command is for.
func (s *site) specsOf(ctx context.Context, c command.Command) ([]string, error) {
	known, err := s.knownSpecs(ctx)
	if err != nil {
		return nil, err
	}
	names, err := c.Specs(known)
	if err != nil {
		return nil, cmp.Or(s.requireInPrefix(c.Spec), err)
	}
	return names, nil
}
