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
