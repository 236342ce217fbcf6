package chat

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/status"
)

// pace is Slack's limit for one channel. Amazon Q posts to Slack too.
const pace = time.Second

// Relay sends results to the channels that want them.
type Relay struct {
	// Stack is the chat that hears of every spec. Scopes have the others.
	Stack  scope.Chat
	Scopes scope.Source
	// Store remembers what has been sent, and Secrets has the webhooks.
	Store   platform.Store
	Secrets platform.Secrets
	Publish func(ctx context.Context, topicARN, message string) error
	// Transport reaches Slack. Nil is the default one.
	Transport http.RoundTripper
	Log       *slog.Logger

	// limiters has a *rate.Limiter for each destination.
	limiters sync.Map
}

// Send gives an error for each event that has to be sent again. A destination that has had it by then does not get it twice.
// Destinations are served side by side, so that one that is down holds up no other.
func (r *Relay) Send(ctx context.Context, events []status.Event) []error {
	errs := make([]error, len(events))
	var mu sync.Mutex
	fail := func(i int, err error) {
		mu.Lock()
		defer mu.Unlock()
		errs[i] = errors.Join(errs[i], err)
	}
	var running sync.WaitGroup
	for to, due := range r.route(ctx, events, fail) {
		running.Go(func() {
			slices.SortStableFunc(due, func(a, b int) int { return events[a].Time.Compare(events[b].Time) })
			var down error
			for _, i := range due {
				err := down
				if err == nil {
					err = r.sendTo(ctx, to, events[i])
				}
				if err != nil {
					fail(i, err)
				}
				if !errors.Is(err, errClaimed) && !errors.Is(err, errBadMessage) {
					down = err // The rest would only wait for the same fault.
				}
			}
		})
	}
	running.Wait()
	return errs
}

// route gives the indexes of each destination's events. While the scopes cannot be read, the stack's own chat still gets its messages.
func (r *Relay) route(ctx context.Context, events []status.Event, fail func(int, error)) map[destination][]int {
	loadScopes := sync.OnceValues(func() (scope.Set, error) { return r.Scopes.Load(ctx, scope.Recent) })
	routes := map[destination][]int{}
	for i, e := range events {
		if len(KindsOf(e)) == 0 {
			continue
		}
		scopes, err := loadScopes()
		if err != nil {
			fail(i, err)
		}
		for _, to := range destinationsOf(e, r.Stack, scopes) {
			routes[to] = append(routes[to], i)
		}
	}
	return routes
}

func (r *Relay) sendTo(ctx context.Context, to destination, e status.Event) error {
	m := Compose(e)
	about := []any{"spec", e.Spec, "sequence", e.Sequence, "to", to.arn}
	went, err := ledger{r.Store}.once(ctx, m.ID, to, func() error { return r.deliver(ctx, to, m) })
	switch {
	case went && err != nil: // Asking for it again would make the repeat certain.
		r.Log.WarnContext(ctx, "sent a message, which may be repeated", append(about, "error", err)...)
	case went:
		r.Log.InfoContext(ctx, "sent a message", about...)
	case err != nil:
		return fmt.Errorf("sending to %s by %s: %w", to.service, to.arn, err)
	}
	return nil
}

func (r *Relay) deliver(ctx context.Context, to destination, m Message) error {
	limiter, _ := r.limiters.LoadOrStore(to, rate.NewLimiter(rate.Every(pace), 1))
	if err := limiter.(*rate.Limiter).Wait(ctx); err != nil {
		return err
	}
	if to.service == amazonQ {
		return r.Publish(ctx, to.arn, m.ForAmazonQ())
	}
	secret, err := r.Secrets.Get(ctx, to.arn) // It is not kept, so that a new URL counts at once.
	if err != nil {
		return err
	}
	webhook, err := NewWebhook(secret.Value, r.Transport)
	if err != nil {
		return fmt.Errorf("the secret cannot be used: %w", err)
	}
	return webhook.Post(ctx, m)
}
