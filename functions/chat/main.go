// The chat function sends the results that matter to Slack and to Amazon Q Developer.
package main

import (
	"context"

	"github.com/specdrop/specdrop/shared/chat"
	"github.com/specdrop/specdrop/shared/handler"
	"github.com/specdrop/specdrop/shared/handler/boot"
	"github.com/specdrop/specdrop/shared/platform/aws"
)

func main() { boot.Run(wire) }

func wire(env boot.Env) (handler.Chat, error) {
	s := env.Settings
	if err := s.Require(aws.EnvTable); err != nil {
		return handler.Chat{}, err
	}
	relay := &chat.Relay{
		Stack: s.Chat(), Scopes: aws.NewScopes(env.Config, s.ScopesPath),
		Store: aws.NewStore(env.Config, s.Table), Secrets: aws.NewSecrets(env.Config), Log: env.Log,
		Publish: func(ctx context.Context, topicARN, message string) error {
			return aws.Publish(ctx, env.Config, topicARN, message)
		},
	}
	return handler.Chat{Send: relay.Send, Log: env.Log}, nil
}
