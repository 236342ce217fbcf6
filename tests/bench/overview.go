package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/shared/platform/local"
	"github.com/specdrop/specdrop/shared/spec/spectest"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/rig"
)

const (
	overviewSpecs   = 1000
	overviewLatency = 20 * time.Millisecond
	overviewLimit   = 2.0
	// pageInterval is past the time for which the page keeps its last read of a bucket.
	pageInterval = 6 * time.Second
)

// overview times `status` and the page against a slow bucket. Each status is a copy of what a real run wrote for five fleets.
func (b *bench) overview() {
	s := b.newSite(0)
	write(s.dir, "specs/sample.yaml", spectest.Elastigroups(5))
	b.apply(s)
	sample := must(status.Parse(must(must(local.Open(s.dir)).Bucket.Get(context.Background(), layout.StatusKey("sample.yaml"), status.MaxBytes)).Body))
	bucket := &slowBucket{objects: map[string]storedObject{}}
	for i := range overviewSpecs {
		sample.Spec = fmt.Sprintf("team%02d/service%03d.yaml", i%20, i)
		bucket.put(sample)
	}
	server := httptest.NewServer(bucket)
	defer server.Close()
	s.env = append(rig.EnvFor(server.URL), aws.EnvBucket+"=estate")

	table("An estate of 1,000 specs, at 20 ms a request", "Work", "Time", "Requests", "Under 2 s")
	report := func(work string, once func() float64) {
		var seconds []float64
		for range repeats {
			seconds = append(seconds, once())
		}
		row(work, duration(median(seconds)), fmt.Sprint(bucket.requests.Load()), verdict(median(seconds) < overviewLimit))
	}
	report("`status`", func() float64 {
		bucket.requests.Store(0)
		spent, output := b.measure(s, b.program("cmd/specdrop"), "status")
		mustHave(string(output), fmt.Sprintf("%d specs: %[1]d ready", overviewSpecs))
		return spent.seconds
	})
	report("The page's overview, first load", func() float64 {
		address, stop := b.servePage(s.env)
		defer stop()
		return bucket.timePage(address, "team00/service000.yaml")
	})
	address, stop := b.servePage(s.env)
	defer stop()
	bucket.timePage(address, "team00/service000.yaml")
	report("The same, after one status has changed", func() float64 {
		sample.Sequence++
		sample.Condition = status.Condition{Phase: status.Failed, Message: fmt.Sprint("failure number ", sample.Sequence)}
		bucket.put(sample)
		time.Sleep(pageInterval)
		return bucket.timePage(address, sample.Message)
	})
}

func mustHave(output, text string) {
	if !strings.Contains(output, text) {
		check(fmt.Errorf("%q is not in the output:\n%.2000s", text, output))
	}
}

func (b *bench) servePage(env []string) (address string, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, b.program("cmd/specdrop"), "ui")
	cmd.Env, cmd.Stderr = env, os.Stderr
	output := bufio.NewReader(must(cmd.StdoutPipe()))
	check(cmd.Start())
	line, err := output.ReadString('\n')
	_, address, found := strings.Cut(strings.TrimSpace(line), "http://")
	if !found {
		cancel()
		check(errors.Join(err, fmt.Errorf("ui printed no address: %q", line)))
	}
	return "http://" + address, func() {
		cancel()
		_ = cmd.Wait() // It was killed.
	}
}

// slowBucket answers S3's ListObjectsV2, in one page, and GetObject. It is here because moto's own time would be most of what is measured.
type slowBucket struct {
	mu       sync.Mutex
	objects  map[string]storedObject
	requests atomic.Int64
}

type storedObject struct {
	body []byte
	tag  int
}

func (s *slowBucket) put(current status.Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects[layout.StatusKey(current.Spec)] = storedObject{must(json.MarshalIndent(current, "", "  ")), current.Sequence}
}

func (s *slowBucket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	time.Sleep(overviewLatency)
	s.mu.Lock()
	defer s.mu.Unlock()
	object, found := s.objects[strings.TrimPrefix(r.URL.Path, "/estate/")]
	switch {
	case found:
		_, _ = w.Write(object.body) // A client that has gone fails its own run.
	case r.URL.Query().Has("list-type"):
		fmt.Fprint(w, "<ListBucketResult>")
		for _, key := range slices.Sorted(maps.Keys(s.objects)) {
			fmt.Fprintf(w, "<Contents><Key>%s</Key><ETag>%d</ETag></Contents>", key, s.objects[key].tag)
		}
		fmt.Fprint(w, "</ListBucketResult>")
	default:
		http.NotFound(w, r)
	}
}

// timePage gives the seconds until all of a page has arrived, and counts the bucket's requests from zero.
func (s *slowBucket) timePage(address, wanted string) float64 {
	s.requests.Store(0)
	began := time.Now()
	reply, err := http.DefaultClient.Do(must(http.NewRequestWithContext(context.Background(), http.MethodGet, address, http.NoBody)))
	check(err)
	defer reply.Body.Close()
	page := must(io.ReadAll(reply.Body))
	spent := time.Since(began).Seconds()
	mustHave(string(page), wanted)
	return spent
}
