package tests

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-lambda-go/events"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
)

const teamPrefix = "shop/"

// gateway stands between the command and moto, and allows in S3 what a team's policies do.
// It keeps the keys that were written, for the test to send S3's events.
type gateway struct {
	url   string
	stack *stack

	mu      sync.Mutex
	written []string
	// writable are the folders that the team may write in, and refused is a key that it may not.
	writable []string
	refused  string
}

func startGateway(t *testing.T, moto *harness.Moto, s *stack) *gateway {
	t.Helper()
	target, err := url.Parse(moto.URL)
	expect.NoError(t, err)
	g, proxy := &gateway{stack: s}, httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.mu.Lock()
		defer g.mu.Unlock()
		if key := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/"+s.Settings.Bucket), "/"); g.allows(r, key) {
			if proxy.ServeHTTP(w, r); r.Method != http.MethodGet {
				g.written = append(g.written, key)
			}
			return
		}
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>")
	}))
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

func (g *gateway) allows(r *http.Request, key string) bool {
	under := func(key string, folders ...string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(key, folder+teamPrefix) })
	}
	readable := []string{"specs/", "status/", "previews/", "plans/"}
	switch {
	case r.Method != http.MethodGet:
		writes := r.Method == http.MethodPut || r.Method == http.MethodDelete && under(key, "specs/")
		return writes && under(key, g.writable...) && key != g.refused
	case key == "":
		return under(r.URL.Query().Get("prefix"), readable...)
	}
	_, err := g.stack.Platform.Bucket.Get(r.Context(), key, 0)
	return under(key, readable...) && !errors.Is(err, platform.ErrNotFound)
}

func (g *gateway) permit(refused string, writable ...string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.refused, g.writable = refused, writable
}

// start gives the command the bucket's name and the prefix, and no other setting.
func (g *gateway) start(t *testing.T, args ...string) *harness.CLI {
	t.Helper()
	return harness.StartCLI(t, append(harness.EnvFor(g.url), "SPECDROP_BUCKET="+g.stack.Settings.Bucket, "SPECDROP_PREFIX="+teamPrefix), args...)
}

func (g *gateway) pending() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.written)
}

// relay sends the events of what was written, and delivers the wake-ups.
func (g *gateway) relay(t *testing.T) {
	t.Helper()
	g.mu.Lock()
	keys := g.written
	g.written = nil
	g.mu.Unlock()
	for _, key := range keys {
		event, err := json.Marshal(events.S3Event{Records: []events.S3EventRecord{{EventSource: "aws:s3", S3: events.S3Entity{
			Bucket: events.S3Bucket{Name: g.stack.Settings.Bucket}, Object: events.S3Object{Key: url.QueryEscape(key)},
		}}}})
		expect.NoError(t, err)
		g.stack.upload.Invoke(t, event)
	}
	g.stack.deliver(t)
}

// serve relays until the command ends.
func (g *gateway) serve(t *testing.T, command *harness.CLI) *harness.CLI {
	t.Helper()
	harness.Await(t, func() (bool, string) {
		g.relay(t)
		return command.Ended(), "specdrop still runs"
	})
	return command
}
