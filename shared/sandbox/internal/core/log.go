package core

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// The log forgets its oldest calls once it passes either bound.
const (
	maxLoggedCalls = 50_000
	maxLoggedBytes = 16 << 20
)

// Call is one request. It holds no header and no credential from the query.
type Call struct {
	Service   string
	Operation string
	Method    string
	Path      string
	Query     url.Values
	Body      []byte
	// Status is the service's answer, even if the reply was then lost.
	Status int
	// Write is true for a mutating operation, even if it was refused.
	Write bool
	Time  time.Time
}

func (c Call) size() int { return len(c.Path) + len(c.Query.Encode()) + len(c.Body) }

var credentialParams = []string{"access_token", "oauth_token", "key", "x-amz-credential", "x-amz-security-token", "x-amz-signature"}

func withoutCredentials(query url.Values) url.Values {
	query = maps.Clone(query)
	maps.DeleteFunc(query, func(name string, _ []string) bool {
		return slices.Contains(credentialParams, strings.ToLower(name))
	})
	return query
}

// Log holds the latest calls, oldest first.
type Log struct {
	mu    sync.Mutex
	calls []Call
	bytes int
	hooks []func(Call)
}

func (l *Log) Calls() []Call {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.calls)
}

func (l *Log) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.calls, l.bytes = nil, 0
}

func (l *Log) OnCall(hook func(Call)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.hooks = append(l.hooks, hook)
}

func (l *Log) record(call Call) {
	l.mu.Lock()
	l.calls = append(l.calls, call)
	l.bytes += call.size()
	for len(l.calls) > maxLoggedCalls || l.bytes > maxLoggedBytes {
		l.bytes -= l.calls[0].size()
		l.calls[0] = Call{}
		l.calls = l.calls[1:]
	}
	hooks := l.hooks
	l.mu.Unlock()

	for _, hook := range hooks {
		hook(call)
	}
}
