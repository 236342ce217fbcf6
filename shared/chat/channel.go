package chat

import (
	"slices"

	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/status"
)

type service string

const (
	slack   service = "Slack"
	amazonQ service = "Amazon Q Developer"
)

// destination is a webhook, by the ARN of its secret, or a topic.
type destination struct {
	service service
	arn     string
}

// channel is the stack's chat, or a scope's.
type channel struct {
	scope.Chat
	// prefix is empty for the stack's, which hears of every spec.
	prefix string
}

func (c channel) wants(e status.Event) bool {
	return slices.ContainsFunc(KindsOf(e), func(kind Kind) bool { return len(c.About) == 0 || slices.Contains(c.About, string(kind)) })
}

// destinationsOf names each destination once, though the stack and a scope may share one.
func destinationsOf(e status.Event, stack scope.Chat, scopes scope.Set) (all []destination) {
	own := scopes.Of(e.Spec)
	for _, c := range []channel{{Chat: stack}, {own.Chat, own.Prefix}} {
		for _, to := range []destination{{slack, c.SlackSecret}, {amazonQ, c.AmazonQTopic}} {
			if to.arn != "" && c.wants(e) && !slices.Contains(all, to) {
				all = append(all, to)
			}
		}
	}
	return all
}
