package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/command"
)

func (a *app) sendCommand() *cobra.Command {
	return a.verb(&cobra.Command{
		Use:   "send FILE",
		Short: "Send a command written as JSON (- is standard input)",
		Args:  cobra.ExactArgs(1),
	}, func(args []string) (command.Command, error) {
		message, err := a.readMessage(args[0])
		if err != nil {
			return command.Command{}, err
		}
		return command.Parse(message)
	})
}

func (a *app) readMessage(path string) ([]byte, error) {
	if path == "-" {
		return io.ReadAll(io.LimitReader(a.In, command.MaxBytes+1))
	}
	return readAtMost(path, command.MaxBytes+1)
}

func (a *app) approveCommand() *cobra.Command {
	return a.verb(&cobra.Command{
		Use:   "approve SPEC PLAN",
		Short: "Let the plan that a spec waits with go ahead, once",
		Long:  "Let the plan that a spec waits with go ahead, once.\n\n`specdrop status SPEC` shows the plan and its id.",
		Args:  cobra.ExactArgs(2),
	}, func(args []string) (command.Command, error) {
		return command.Command{Action: command.Approve, Spec: args[0], Plan: args[1]}, nil
	})
}

func (a *app) retryCommand() *cobra.Command {
	return a.verb(&cobra.Command{
		Use:   "retry SPEC",
		Short: "Try a failed revision again",
		Args:  cobra.ExactArgs(1),
	}, func(args []string) (command.Command, error) {
		return command.Command{Action: command.Retry, Spec: args[0]}, nil
	})
}

func (a *app) resourceVerb(action command.Action, short string) *cobra.Command {
	return a.verb(&cobra.Command{
		Use:   string(action) + " SPEC RESOURCE",
		Short: short,
		Args:  cobra.ExactArgs(2),
	}, func(args []string) (command.Command, error) {
		return command.Command{Action: action, Spec: args[0], Resource: args[1]}, nil
	})
}
