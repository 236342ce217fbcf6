package chat_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/chat"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/memory"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// token is the secret part of each webhook's URL.
const token = "T0KEN"

// office is a relay with Slack and Amazon Q in memory. The secret or topic NAME leads to the channel NAME.
type office struct {
	*chat.Relay
	t        *testing.T
	services *memory.Platform
	scopes   scope.Set
	log      strings.Builder
	// answer, if set, sees each post first. It returns two nils to let it through.
	answer func(*http.Request) (*http.Response, error)

	mu sync.Mutex
	// heard has the spec of each message, by channel, and at its time.
	heard    map[string][]string
	at       map[string][]time.Duration
	began    time.Time
	sequence int
}

func inOffice(t *testing.T, stack scope.Chat, test func(*office)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		o := &office{t: t, services: memory.New(), heard: map[string][]string{}, at: map[string][]time.Duration{}, began: time.Now()}
		for _, name := range []string{"all", "shop", "bank"} {
			o.services.SetSecret(name, "https://slack.invalid/"+token+"/"+name+"\n")
		}
		o.Relay = &chat.Relay{
			Stack: stack, Scopes: func(context.Context, time.Duration) (scope.Set, error) { return o.scopes, nil },
			Store: o.services.Store, Secrets: o.services.Secrets, Transport: o, Log: slog.New(slog.NewTextHandler(&o.log, nil)),
			Publish: func(_ context.Context, topic, message string) error { o.hear(topic, message); return nil },
		}
		test(o)
	})
}

var specName = regexp.MustCompile(`[\w/]+\.yaml`)

func (o *office) hear(channel, message string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	expect.Same(o.t, "whether the message is JSON", true, json.Valid([]byte(message)))
	o.heard[channel], o.at[channel] = append(o.heard[channel], specName.FindString(message)), append(o.at[channel], time.Since(o.began))
}

func (o *office) RoundTrip(r *http.Request) (*http.Response, error) {
	if o.answer != nil {
		if response, err := o.answer(r); response != nil || err != nil {
			return response, err
		}
	}
	o.hear(strings.TrimPrefix(r.URL.Path, "/"+token+"/"), string(expect.Must(io.ReadAll(r.Body))))
	return reply(http.StatusOK, "ok"), nil
}

func reply(code int, body string, header ...string) *http.Response {
	response := &http.Response{StatusCode: code, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
	if len(header) > 0 {
		response.Header.Set(header[0], header[1])
	}
	return response
}

func (o *office) event(spec string, e status.Event) status.Event {
	o.sequence++
	e.Format, e.Spec, e.Sequence, e.Time = status.Format, spec, o.sequence, o.began.Add(time.Duration(o.sequence))
	return e
}

func (o *office) failure(spec string) status.Event {
	return o.event(spec, status.Event{Revision: 1, Phase: status.Failed})
}

// send gives the events' errors as text, having checked that neither they nor the log show a webhook.
func (o *office) send(events ...status.Event) (errs []string) {
	for _, err := range o.Send(o.t.Context(), events) {
		errs = append(errs, strings.TrimPrefix(fmt.Sprint(err), "<nil>"))
	}
	if shown := fmt.Sprint(errs, o.log.String()); strings.Contains(shown, token) {
		o.t.Errorf("a webhook is shown in %s", shown)
	}
	return errs
}

func (o *office) expectHeard(want map[string][]string) {
	o.t.Helper()
	expect.Same(o.t, "what each channel heard", want, o.heard)
}

func TestAScopeHearsOnlyItsOwnSpecsAndTheStackHearsAll(t *testing.T) {
	inOffice(t, scope.Chat{SlackSecret: "all"}, func(o *office) {
		o.scopes = scope.Set{
			{Prefix: "shop/", Chat: scope.Chat{SlackSecret: "shop", AmazonQTopic: "shop-q"}},
			{Prefix: "bank/", Chat: scope.Chat{SlackSecret: "bank"}},
			{Prefix: "bank/vault/", Chat: scope.Chat{AmazonQTopic: "vault-q"}},
			{Prefix: "ops/", Chat: scope.Chat{SlackSecret: "all"}},
		}
		specs := []string{"shop/a.yaml", "shopping/a.yaml", "bank/a.yaml", "bank/vault/a.yaml", "ops/a.yaml", "a.yaml"}
		for _, spec := range specs {
			expect.Same(t, "the error", []string{""}, o.send(o.failure(spec)))
		}
		o.expectHeard(map[string][]string{"all": specs, "shop": specs[:1], "shop-q": specs[:1], "bank": {"bank/a.yaml"}})
	})
}

func TestAMembersFailureIsToldOnlyWhereItsPipelineIsNotHeard(t *testing.T) {
	inOffice(t, scope.Chat{SlackSecret: "all"}, func(o *office) {
		o.scopes = scope.Set{{Prefix: "shop/", Chat: scope.Chat{SlackSecret: "shop"}}}
		for member, pipeline := range map[string]string{"shop/a.yaml": "operators.yaml", "shop/b.yaml": "shop/own.yaml"} {
			failure := o.failure(member)
			failure.Pipeline = pipeline
			o.send(failure)
		}
		o.expectHeard(map[string][]string{"shop": {"shop/a.yaml"}})
	})
}

func TestAChannelHearsOnlyWhatItAsksFor(t *testing.T) {
	events := map[string]status.Event{
		"invalid":    {Phase: status.Invalid},
		"failed":     {Phase: status.Failed},
		"command":    {Command: &status.Command{Outcome: status.Unsuccessful}},
		"undone":     {Revision: 2, Phase: status.RolledBack, Rollback: &status.Rollback{From: 2, To: 1, Failure: "unhealthy"}},
		"asked":      {Revision: 2, Phase: status.RolledBack, Rollback: &status.Rollback{From: 2, To: 1}},
		"approval":   {Phase: status.Waiting, Reason: status.ForApproval},
		"continue":   {Phase: status.Waiting, Reason: status.ForContinue},
		"degraded":   {Health: &status.Health{State: status.Degraded}},
		"recovered":  {Health: &status.Health{State: status.Healthy}},
		"drift":      {Drift: true},
		"ready":      {Phase: status.Ready},
		"frozen":     {Phase: status.Waiting, Reason: status.ForFreeze},
		"superseded": {Phase: status.Superseded},
		"skipped":    {Command: &status.Command{Outcome: status.Refused, Scheduled: true}},
	}
	for about, want := range map[string]string{
		"":                "approval asked command continue degraded drift failed invalid recovered undone",
		"failures":        "command failed invalid undone",
		"approvals":       "approval continue",
		"rollbacks":       "asked undone",
		"degraded  drift": "degraded drift recovered",
	} {
		inOffice(t, scope.Chat{AmazonQTopic: "q", About: strings.Fields(about)}, func(o *office) {
			for name, e := range events {
				o.send(o.event(name+".yaml", e))
			}
			expect.Same(t, "about "+about, want, strings.ReplaceAll(strings.Join(slices.Sorted(slices.Values(o.heard["q"])), " "), ".yaml", ""))
		})
	}
}

func TestRepeatsGiveOneMessageEvenSideBySide(t *testing.T) {
	inOffice(t, scope.Chat{SlackSecret: "all"}, func(o *office) {
		o.answer = func(*http.Request) (*http.Response, error) { time.Sleep(time.Second); return nil, nil }
		first, second := o.failure("a.yaml"), o.failure("b.yaml")
		var running sync.WaitGroup
		for range 3 {
			running.Go(func() { o.Send(o.t.Context(), []status.Event{first, first}) })
		}
		running.Wait()
		expect.Same(t, "the errors", []string{"", "", ""}, o.send(second, first, second))
		o.expectHeard(map[string][]string{"all": {"a.yaml", "b.yaml"}})
	})
}

func TestABurstIsSentInOrderAtSlacksPaceAndWaitsWhenToldTo(t *testing.T) {
	inOffice(t, scope.Chat{SlackSecret: "all"}, func(o *office) {
		posts := 0
		o.answer = func(*http.Request) (*http.Response, error) {
			if posts++; posts == 3 {
				return reply(http.StatusTooManyRequests, "rate_limited", "Retry-After", "7"), nil
			}
			return nil, nil
		}
		a, b, c := o.failure("a.yaml"), o.failure("b.yaml"), o.failure("c.yaml")
		expect.Same(t, "the errors", []string{"", "", ""}, o.send(c, a, b))
		o.expectHeard(map[string][]string{"all": {"a.yaml", "b.yaml", "c.yaml"}})
		expect.Same(t, "the times", []time.Duration{0, time.Second, 9 * time.Second}, o.at["all"])
	})
}

func TestAnOutageHoldsUpNoOtherChannelAndLosesAndRepeatsNothing(t *testing.T) {
	answering := func(code int, body string, header ...string) func(*http.Request) (*http.Response, error) {
		return func(*http.Request) (*http.Response, error) { return reply(code, body, header...), nil }
	}
	//nolint:bodyclose // These stand in for a server, and the relay closes what they give it.
	for want, fault := range map[string]func(*http.Request) (*http.Response, error){
		"answered 410 channel_is_archived": answering(http.StatusGone, "channel_is_archived"),
		"answered 429":                     answering(http.StatusTooManyRequests, "", "Retry-After", "600"),
		"answered 502":                     answering(http.StatusBadGateway, "cannot fetch /"+token+"/all"),
		"answered 302":                     answering(http.StatusFound, "", "Location", "https://slack.invalid/"+token+"/bank"),
		"no readable answer":               answering(http.StatusFound, "", "Location", "::"+token),
		"cannot be reached: dial": func(*http.Request) (*http.Response, error) {
			return nil, &net.OpError{Op: "dial", Err: errors.New("refused")}
		},
		"did not answer in time": func(r *http.Request) (*http.Response, error) { <-r.Context().Done(); return nil, r.Context().Err() },
	} {
		inOffice(t, scope.Chat{SlackSecret: "all", AmazonQTopic: "q"}, func(o *office) {
			events, both := []status.Event{o.failure("a.yaml"), o.failure("b.yaml")}, []string{"a.yaml", "b.yaml"}
			o.answer = fault
			for _, err := range o.send(events...) {
				if !strings.Contains(err, want) || !strings.Contains(err, "Slack by all") {
					t.Errorf("got the error %q, want %q in it", err, want)
				}
			}
			expect.Same(t, "when the other channel heard", []time.Duration{0, time.Second}, o.at["q"])
			expect.Same(t, "whether it waited for one answer at most", true, time.Since(o.began) <= 5*time.Second)
			o.answer = nil
			expect.Same(t, "the errors after "+want, []string{"", ""}, o.send(events...))
			o.expectHeard(map[string][]string{"all": both, "q": both})
		})
	}
}

func TestAMessageThatSlackRefusesDoesNotHoldBackTheNext(t *testing.T) {
	inOffice(t, scope.Chat{SlackSecret: "all"}, func(o *office) {
		o.answer = func(*http.Request) (*http.Response, error) {
			o.answer = nil
			return reply(http.StatusBadRequest, "invalid_blocks"), nil
		}
		errs := o.send(o.failure("a.yaml"), o.failure("b.yaml"))
		expect.Same(t, "the errors", []string{"sending to Slack by all: this message was refused: the webhook answered 400 invalid_blocks", ""}, errs)
	})
}

func TestASecretThatIsNoWebhookIsNamedAndNotShown(t *testing.T) {
	for _, value := range []string{"", token, `{"url": "https://slack.invalid/` + token + `"}`, "http://slack.invalid/" + token, "https://%" + token, "https:///" + token} {
		inOffice(t, scope.Chat{SlackSecret: "all"}, func(o *office) {
			o.services.SetSecret("all", value)
			expect.Same(t, "the error for "+value, []string{
				"sending to Slack by all: the secret cannot be used: it has to hold a webhook's URL and nothing else, starting with https://",
			}, o.send(o.failure("a.yaml")))
			o.expectHeard(map[string][]string{})
		})
	}
}

func TestWhileTheScopesCannotBeReadTheStackIsStillTold(t *testing.T) {
	inOffice(t, scope.Chat{SlackSecret: "all"}, func(o *office) {
		readable, event := o.Scopes, o.failure("shop/a.yaml")
		o.Scopes = func(context.Context, time.Duration) (scope.Set, error) { return nil, errors.New("denied") }
		expect.Same(t, "the errors", []string{"denied", ""}, o.send(event, o.event("a.yaml", status.Event{Phase: status.Ready})))
		o.expectHeard(map[string][]string{"all": {"shop/a.yaml"}})

		o.Scopes, o.scopes = readable, scope.Set{{Prefix: "shop/", Chat: scope.Chat{SlackSecret: "shop"}}}
		o.send(event)
		o.expectHeard(map[string][]string{"all": {"shop/a.yaml"}, "shop": {"shop/a.yaml"}})
	})
}

// failingStore lets some writes through, and then none.
type failingStore struct {
	platform.Store
	writes int
}

func (s *failingStore) Write(ctx context.Context, ops ...platform.Op) error {
	if s.writes--; s.writes < 0 {
		return errors.New("the table is down")
	}
	return s.Store.Write(ctx, ops...)
}

func TestAMessageWhoseSenderDiedIsSentOnceItsClaimEnds(t *testing.T) {
	inOffice(t, scope.Chat{SlackSecret: "all"}, func(o *office) {
		event := o.failure("a.yaml")
		o.Store = &failingStore{o.services.Store, 1}
		o.answer = func(*http.Request) (*http.Response, error) { return nil, io.EOF }
		o.send(event)
		o.Store, o.answer = o.services.Store, nil
		expect.Same(t, "the error", []string{"sending to Slack by all: another delivery of the same result is being sent"}, o.send(event))
		time.Sleep(2 * time.Minute) // The queue's visibility timeout.
		expect.Same(t, "the error", []string{""}, o.send(event))
		o.expectHeard(map[string][]string{"all": {"a.yaml"}})
	})
}

func TestAMessageThatWentIsNotAskedForAgainThoughTheTableFails(t *testing.T) {
	inOffice(t, scope.Chat{SlackSecret: "all"}, func(o *office) {
		o.Store = &failingStore{o.services.Store, 1}
		errs := o.send(o.failure("a.yaml"), o.failure("b.yaml"))
		expect.Same(t, "the errors", []string{"", "sending to Slack by all: noting the message in the table: the table is down"}, errs)
		o.expectHeard(map[string][]string{"all": {"a.yaml"}})
	})
}
