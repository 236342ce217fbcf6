package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/chat"
	"github.com/specdrop/specdrop/shared/status"
)

const (
	// envSlackWebhook keeps the URL, which is a credential, off the command line.
	envSlackWebhook = "SPECDROP_SLACK_WEBHOOK"
	chatHistory     = 100
)

// chatPreview is one run of `specdrop chat`.
type chatPreview struct {
	app  *app
	post bool
}

func newChatCommand(a *app) *cobra.Command {
	c := chatPreview{app: a}
	cmd := &cobra.Command{
		Use:   "chat SPEC",
		Short: "Show the chat messages that a spec's recent history gives",
		Long: fmt.Sprintf("Show the chat messages that a spec's latest %d events give, oldest first, with the kinds of news that each is.\n\n"+
			"It works with --dir, and whether or not the stack has chat.", chatHistory),
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withSpec(cmd.Context(), args[0], func(s *site, name string) error { return c.run(cmd.Context(), s, name) })
		},
	}
	cmd.Flags().BoolVar(&c.post, "post", false, "send the newest message to the Slack webhook whose URL is in "+envSlackWebhook)
	return cmd
}

func (c chatPreview) run(ctx context.Context, s *site, name string) error {
	if _, err := s.requireSpec(ctx, name); err != nil {
		return err
	}
	events, err := s.History(ctx, name, 0, chatHistory)
	if err != nil {
		return err
	}
	events = slices.DeleteFunc(events, func(e status.Event) bool { return len(chat.KindsOf(e)) == 0 })
	if c.post {
		return c.postNewest(ctx, events)
	}
	if len(events) == 0 {
		c.app.out.printf("Nothing in its recent history gives a message.")
	}
	for _, e := range slices.Backward(events) {
		c.print(e)
	}
	return nil
}

func (c chatPreview) print(e status.Event) {
	m, out := chat.Compose(e), c.app.out
	out.print(paint(color.Bold, "%s", m.Title), paint(color.Faint, "  %v", chat.KindsOf(e)))
	for _, line := range m.Account {
		out.printf("  %s", line)
	}
	for _, step := range m.Steps {
		out.printf("  %s: %s", step.Purpose, step.Command)
	}
}

// postNewest takes the newest event first.
func (c chatPreview) postNewest(ctx context.Context, events []status.Event) error {
	webhook, err := chat.NewWebhook(c.app.Getenv(envSlackWebhook), nil)
	if err != nil {
		return usageError("--post needs %s: %w", envSlackWebhook, err)
	}
	if len(events) == 0 {
		return errors.New("nothing in its recent history gives a message: drop a spec with a mistake in it to get one")
	}
	if err := webhook.Post(ctx, chat.Compose(events[0])); err != nil {
		return err
	}
	c.app.out.printf("Posted:")
	c.print(events[0])
	return nil
}
