package scope

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// Set is every scope of one installation.
type Set []Scope

// Source gives the scopes as they were no more than maxAge ago. A nil Source has none.
type Source func(ctx context.Context, maxAge time.Duration) (Set, error)

const (
	// Recent is how long a change to a scope may take to count.
	Recent = 30 * time.Second
	// Fresh is for a spec or a topic that is met for the first time, and may belong to a scope that is as new.
	Fresh = time.Second
)

func (load Source) Load(ctx context.Context, maxAge time.Duration) (Set, error) {
	if load == nil {
		return nil, nil
	}
	return load(ctx, maxAge)
}

// Of gives a spec's scope. That of a spec outside them all has no prefix, and only the stack's own limits.
func (all Set) Of(spec string) Scope {
	var outside Scope
	var found Set
	for _, s := range all {
		if !s.Limits() {
			outside = s
		} else if strings.HasPrefix(spec, s.Prefix) {
			found = append(found, s)
		}
	}
	switch len(found) {
	case 0:
		return outside
	case 1:
		return found[0]
	}
	return Closed(found[0].Prefix, fmt.Sprintf("the scopes %q and %q overlap: the operator has to remove one", found[0].Prefix, found[1].Prefix))
}

// SpotSecrets are credentials, which no spec may look up.
func (all Set) SpotSecrets() []string {
	var arns []string
	for _, s := range all {
		if s.SpotSecret != "" {
			arns = append(arns, s.SpotSecret)
		}
	}
	return arns
}

// Credentials are the scopes' Spot tokens and Slack webhooks, which no spec may look up.
func (all Set) Credentials() []string {
	arns := all.SpotSecrets()
	for _, s := range all {
		if s.Chat.SlackSecret != "" {
			arns = append(arns, s.Chat.SlackSecret)
		}
	}
	return arns
}

// Closed is a scope that allows nothing, and says why.
func Closed(prefix, why string) Scope { return Scope{Prefix: prefix, closed: why} }

// Limits is false for a spec outside every scope.
func (s Scope) Limits() bool { return s.Prefix != "" }
