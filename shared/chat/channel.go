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

func wants(c scope.Chat, e status.Event) bool {
	return slices.ContainsFunc(KindsOf(e), func(kind Kind) bool { return len(c.About) == 0 || slices.Contains(c.About, string(kind)) })
}

// destinationsOf leaves a member's failure to its pipeline wherever that is heard, so that a release fails in one message.
// A scope does not hear of the operator's pipelines, and so is told of its own members.
func destinationsOf(e status.Event, stack scope.Chat, scopes scope.Set) []destination {
	all := wanting(e, stack, scopes.Of(e.Spec).Chat)
	if e.Pipeline == "" {
		return all
	}
	toldByPipeline := wanting(e, stack, scopes.Of(e.Pipeline).Chat)
	return slices.DeleteFunc(all, func(to destination) bool { return slices.Contains(toldByPipeline, to) })
}

// wanting names each destination once, though the stack and a scope may share one.
func wanting(e status.Event, chats ...scope.Chat) (all []destination) {
	for _, c := range chats {
		for _, to := range []destination{{slack, c.SlackSecret}, {amazonQ, c.AmazonQTopic}} {
			if to.arn != "" && wants(c, e) && !slices.Contains(all, to) {
				all = append(all, to)
			}
		}
	}
	return all
}
