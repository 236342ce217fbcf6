package chat

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// postPatience is for one try.
	postPatience = 5 * time.Second
	// postTries and slowDownPatience bound the wait on a Slack that asks for one. After them, the queue brings the result again.
	postTries        = 3
	slowDownPatience = 15 * time.Second
)

// Webhook is a Slack incoming webhook. Its URL is a credential, so no error from here holds it.
type Webhook struct {
	url    string
	client *http.Client
}

// NewWebhook takes an https URL, or for a trial an http one on loopback. A nil transport is the default one.
func NewWebhook(address string, transport http.RoundTripper) (Webhook, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Host == "" || parsed.Scheme != "https" && (parsed.Scheme != "http" || !isLoopback(parsed.Hostname())) {
		return Webhook{}, errors.New("it has to hold a webhook's URL and nothing else, starting with https://")
	}
	// A redirect would turn the post into a read, and take the URL along as the referrer.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return Webhook{parsed.String(), &http.Client{Transport: transport, Timeout: postPatience, CheckRedirect: stay}}, nil
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback()
}

// Post tries again only when Slack asks it to slow down, since after any other fault the message may have been posted.
func (w Webhook) Post(ctx context.Context, m Message) error {
	try := func() (struct{}, error) { return struct{}{}, w.post(ctx, m.ForSlack()) }
	_, err := backoff.Retry(ctx, try, backoff.WithMaxTries(postTries), backoff.WithMaxElapsedTime(slowDownPatience))
	return err
}

// errBadMessage says nothing against the next message.
var errBadMessage = errors.New("this message was refused")

// errorWord is how Slack says why it refuses. Any other answer is not shown, since a proxy's may quote the URL.
var errorWord = regexp.MustCompile(`^[a-z_]{1,60}$`)

func (w Webhook) post(ctx context.Context, payload []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(payload))
	if err != nil {
		return backoff.Permanent(withoutURL(err))
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := w.client.Do(request)
	if err != nil {
		return backoff.Permanent(withoutURL(err))
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10)) // The status has the verdict.
	if response.StatusCode/100 == 2 {
		return nil
	}
	refusal := errors.New(strings.TrimSpace(fmt.Sprintf("the webhook answered %d %s", response.StatusCode, errorWord.Find(bytes.TrimSpace(answer)))))
	switch response.StatusCode {
	case http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // Without one, a second is the limit's own pace.
		return fmt.Errorf("%w: %w", refusal, backoff.RetryAfter(min(max(seconds, 1), 3600)))
	case http.StatusBadRequest:
		return backoff.Permanent(fmt.Errorf("%w: %w", errBadMessage, refusal))
	}
	return backoff.Permanent(refusal)
}

// withoutURL keeps only the causes that name no more than the host.
func withoutURL(err error) error {
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("the webhook cannot be reached: %w", cause)
	}
	if cause, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the webhook cannot be trusted: %w", cause)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("the webhook did not answer in time")
	}
	return errors.New("the webhook gave no readable answer")
}
