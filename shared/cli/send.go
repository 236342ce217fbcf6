package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/handler"
	"github.com/specdrop/specdrop/shared/platform/aws"
)

func (a *app) sendCommand() *cobra.Command {
	var topic string
	var message []byte
	cmd := a.verb(&cobra.Command{
		Use:   "send FILE",
		Short: "Send a command, or any other JSON message (- is standard input)",
		Long: "Send a command, or any other JSON message (- is standard input).\n\n" +
			"A message with neither \"action\" nor \"spec\", such as an alarm, goes to the events\ntopic, where it can fire triggers.",
		Args: cobra.ExactArgs(1),
	}, func([]string) (command.Command, error) { return command.Parse(message) })
	sendAsCommand := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if message, err = a.readMessage(args[0]); err != nil {
			return err
		}
		switch {
		case topic == "" && !isEvent(message):
			return sendAsCommand(cmd, args)
		case topic != "" && a.dir == "":
			return usageError("--topic needs --dir: on a deployed stack, publish to that topic itself")
		case cmd.Flags().Changed("wait"):
			return usageError("--wait follows a command, and this message is not one")
		}
		asJSON, _ := cmd.Flags().GetBool("json") // Every verb has it.
		return a.with(cmd.Context(), func(s *site) error {
			heard, err := sendEvent(cmd.Context(), s, a.outUnless(asJSON), cmp.Or(topic, "events"), message)
			if asJSON && err == nil {
				return printJSON(a.out, heard)
			}
			return err
		})
	}
	addYesFlag(cmd)
	cmd.Flags().StringVar(&topic, "topic", "", "with --dir, send it as if on the topic of this `name` (default: events)")
	return cmd
}

func (a *app) readMessage(path string) ([]byte, error) {
	if path == "-" {
		return io.ReadAll(io.LimitReader(a.In, command.MaxBytes+1))
	}
	return readAtMost(path, command.MaxBytes+1)
}

func isEvent(message []byte) bool {
	var fields struct{ Action, Spec json.RawMessage }
	return json.Unmarshal(bytes.TrimPrefix(message, []byte("\ufeff")), &fields) == nil && fields.Action == nil && fields.Spec == nil
}

// sendEvent gives the specs that took the message. On a deployed stack, they are not known.
func sendEvent(ctx context.Context, s *site, out *printer, topic string, message []byte) ([]*dispatch, error) {
	heard := []*dispatch{}
	if s.publish != nil {
		err := s.publish(ctx, aws.EnvEventsTopic, message, "")
		if err == nil {
			out.printf("Published to the events topic.")
		}
		return heard, err
	}
	reply, err := handler.Trigger{Recorder: s.recorder}.Receive(ctx, topic, message)
	for _, refusal := range reply.Refused {
		err = errors.Join(err, errors.New(refusal.Reason))
	}
	for _, name := range reply.Accepted {
		out.printf("%s: message recorded", name)
		heard = append(heard, &dispatch{Spec: name})
	}
	if err == nil && len(heard) == 0 {
		out.printf("The message is not a command, and no spec takes it as new on the topic %q.", topic)
	}
	return heard, err
}
