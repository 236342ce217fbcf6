package cli

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/command"
)

// actionCommands gives a verb for each action.
func (a *app) actionCommands() []*cobra.Command {
	return []*cobra.Command{
		a.scaleCommand(), a.setCommand(), a.syncCommand(), a.rollbackCommand(), a.approveCommand(), a.promoteCommand(),
		a.action(command.Roll, "SPEC RESOURCE", "Replace a resource's instances, or deploy it again", withResource),
		a.action(command.Stop, "SPEC RESOURCE", "Pause a managed instance", withResource),
		a.action(command.Start, "SPEC RESOURCE", "Resume a managed instance", withResource),
		a.action(command.Continue, "SPEC [RESOURCE]", "Shift the traffic of a blue/green deployment that waits", withResource),
		a.action(command.Forget, "SPEC [RESOURCE]", "Give up a resource or a whole spec, and leave the cloud as it is", withResource),
		a.action(command.Cancel, "SPEC", "Stop what is rolling", nil),
		a.action(command.Retry, "SPEC", "Try a revision again that failed, was rolled back or was cancelled", nil),
		a.action(command.Resume, "SPEC", "End a pause", nil),
		a.holdCommand(command.Pause, "SPEC", "Hold a spec's revisions, schedules and triggers"),
		a.holdCommand(command.Skip, "SPEC SCHEDULE", "Hold one schedule, by default for its next run"),
	}
}

// filler completes a command from the arguments after the spec, and from its verb's flags.
type filler func(c *command.Command, args []string) error

// action takes as many arguments as its usage names.
func (a *app) action(action command.Action, usage, short string, fill filler) *cobra.Command {
	most := len(strings.Fields(usage))
	args := cobra.ExactArgs(most)
	switch {
	case strings.HasSuffix(usage, "]"):
		args = cobra.RangeArgs(most-1, most)
	case strings.HasSuffix(usage, "..."):
		args = cobra.MinimumNArgs(most)
	}
	cmd := &cobra.Command{Use: string(action) + " " + usage, Short: short, Args: args}
	a.verb(cmd, func(args []string) (command.Command, error) {
		c := command.Command{Action: action, Spec: args[0]}
		if fill == nil {
			return c, nil
		}
		err := fill(&c, args[1:])
		return c, err
	})
	if action.Needs() != command.Approver { // What needs an approver is meant for one spec.
		addAllFlag(cmd)
	}
	return cmd
}

func withResource(c *command.Command, args []string) error {
	c.Resource = strings.Join(args, "")
	return nil
}

func (a *app) scaleCommand() *cobra.Command {
	var cmd *cobra.Command
	var low, high, desired, by int
	var percent float64
	var reset bool
	var span time.Duration
	var until string
	cmd = a.action(command.Scale, "SPEC RESOURCE", "Change a group's sizes", func(c *command.Command, args []string) (err error) {
		c.Min, c.Max, c.Desired = given(cmd, "min", low), given(cmd, "max", high), given(cmd, "desired", desired)
		c.By, c.ByPercent, c.Reset = given(cmd, "by", by), given(cmd, "by-percent", percent), reset
		if cmd.Flags().Changed("for") {
			if span < time.Minute || until != "" {
				return usageError("--for takes a duration of at least 1m, and cannot go with --until")
			}
			until = span.String()
		}
		if c.Until, err = parseUntil(until); err != nil {
			return err
		}
		return withResource(c, args)
	})
	cmd.Long = cmd.Short + ".\n\nWith --wait, it ends once each fleet has its healthy instances, or is degraded."
	flags := cmd.Flags()
	flags.IntVar(&low, "min", 0, "the minimum `size`")
	flags.IntVar(&high, "max", 0, "the maximum `size`")
	flags.IntVar(&desired, "desired", 0, "the desired `size`")
	flags.IntVar(&by, "by", 0, "add this `number`, or take it away if negative")
	flags.Float64Var(&percent, "by-percent", 0, "the same as a `percentage`, rounded away from zero")
	flags.BoolVar(&reset, "reset", false, "return to the spec's sizes")
	flags.DurationVar(&span, "for", 0, "hold the size against schedules for this `duration`, and then return to what they say")
	flags.StringVar(&until, "until", "", "the same, up to this `time`")
	return cmd
}

// given keeps a flag that was left out apart from one set to zero.
func given[T int | float64](cmd *cobra.Command, flag string, value T) *T {
	if !cmd.Flags().Changed(flag) {
		return nil
	}
	return &value
}

func (a *app) setCommand() *cobra.Command {
	cmd := a.action(command.Set, "SPEC KEY=VALUE...", "Keep values for config keys, which makes a revision", func(c *command.Command, args []string) error {
		c.Values = map[string]json.RawMessage{}
		for _, arg := range args {
			key, text, ok := strings.Cut(arg, "=")
			value, _ := json.Marshal(text) // Text always marshals.
			if raw, isJSON := strings.CutSuffix(key, ":"); isJSON {
				key, value = raw, []byte(text)
			}
			if !ok || key == "" || !json.Valid(value) {
				return usageError("%q is neither KEY=TEXT nor KEY:=JSON", arg)
			}
			c.Values[key] = value
		}
		return nil
	})
	cmd.Long = cmd.Short + ".\n\nKEY=TEXT gives text, KEY:=JSON any other value, and KEY:=null removes one."
	return cmd
}

func (a *app) syncCommand() *cobra.Command {
	var correct bool
	cmd := a.action(command.Sync, "SPEC", "Repeat look-ups, and check for drift now", func(c *command.Command, _ []string) error {
		c.Correct = correct
		return nil
	})
	cmd.Flags().BoolVar(&correct, "correct", false, "repair the drift, this once")
	return cmd
}

func (a *app) approveCommand() *cobra.Command {
	var override []string
	cmd := a.action(command.Approve, "SPEC PLAN", "Let the plan that a spec waits with go ahead, once", func(c *command.Command, args []string) error {
		c.Plan = args[0]
		for _, guard := range override {
			c.Override = append(c.Override, command.Guard(guard))
		}
		return nil
	})
	cmd.Long = cmd.Short + ".\n\n`specdrop status SPEC` shows the plan and its id."
	cmd.Flags().StringSliceVar(&override, "override", nil, "let an urgent fix past these `guards`: freeze, alarms, checks. It needs --reason")
	return cmd
}

func (a *app) holdCommand(action command.Action, usage, short string) *cobra.Command {
	var until string
	cmd := a.action(action, usage, short, func(c *command.Command, args []string) (err error) {
		c.Schedule = strings.Join(args, "")
		c.Until, err = parseUntil(until)
		return err
	})
	cmd.Flags().StringVar(&until, "until", "", "end the hold at this `time`, or after this duration")
	return cmd
}

// parseUntil takes a time, or a duration from now. It gives the zero time for no text.
func parseUntil(text string) (time.Time, error) {
	if span, err := time.ParseDuration(text); err == nil {
		return time.Now().Add(span).Truncate(time.Second), nil
	}
	until, err := time.Parse(time.RFC3339, text)
	if err != nil && text != "" {
		return until, usageError("--until takes a duration such as 2h, or a time such as 2027-01-04T07:00:00Z")
	}
	return until, nil
}

func (a *app) promoteCommand() *cobra.Command {
	var stage string
	cmd := a.action(command.Promote, "PIPELINE", "Take a pipeline's newest release straight to a stage", func(c *command.Command, _ []string) error {
		if c.Stage = stage; stage == "" {
			return usageError("promote needs --to STAGE and --reason")
		}
		return nil
	})
	cmd.Flags().StringVar(&stage, "to", "", "the `stage`. It needs --reason")
	return cmd
}
