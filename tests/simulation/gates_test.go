package simulation_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/tests/expect"
)

// gate is the platform as the functions see it: every call waits for the scheduler.
func (w *world) gate(store platform.Store) platform.Platform {
	return platform.Platform{
		Store: gatedStore{w, store}, Bucket: gatedBucket{w}, Blobs: gatedBlobs{w}, Queue: gatedQueue{w.services.Queue, w},
		Notifier: gatedNotifier{w}, LookUps: gatedLookUps{w}, Scheduler: gatedScheduler{w},
	}
}

// through makes a call. Its effect runs in the scheduler's goroutine, and may outlive the caller.
func through[T any](ctx context.Context, w *world, c call, effect func(context.Context) (T, error)) (T, error) {
	var result, none T
	c.effect = func() (err error) {
		result, err = effect(context.Background())
		return err
	}
	err := w.await(ctx, &c)
	if err != nil && !errors.Is(err, platform.ErrTooLarge) { // With that, the bucket still gives the version.
		return none, err
	}
	return result, err
}

// write is through for a call that leaves text where people can read it.
func (w *world) write(ctx context.Context, c call, text []byte, effect func(context.Context) error) error {
	c.writes = true
	_, err := through(ctx, w, c, func(ctx context.Context) (struct{}, error) {
		w.checkNoSecret(c.what, text)
		return struct{}{}, effect(ctx)
	})
	return err
}

type gatedStore struct {
	w     *world
	store platform.Store
}

// throttlePartition is not gated: a worker reads and writes it under a mutex, on which virtual time would stall.
// Its calls ignore their deadline, which nothing would order against an answer of the same instant.
const throttlePartition = "throttle"

func (s gatedStore) Get(ctx context.Context, key platform.Key) ([]byte, error) {
	if key.Partition == throttlePartition {
		return s.store.Get(context.WithoutCancel(ctx), key)
	}
	return through(ctx, s.w, call{what: "read " + key.Partition + " " + key.Sort}, func(ctx context.Context) ([]byte, error) { return s.store.Get(ctx, key) })
}

func (s gatedStore) List(ctx context.Context, r platform.Range) ([]platform.Item, error) {
	c := call{what: "query " + r.Partition, sent: func() {
		if f := s.w.file(strings.TrimPrefix(r.Partition, "spec#")); f != nil && ctx.Value(specKey{}) != previewing {
			f.loadedBy = processOf(ctx)
		}
	}}
	return through(ctx, s.w, c, func(ctx context.Context) ([]platform.Item, error) { return s.store.List(ctx, r) })
}

func (s gatedStore) Write(ctx context.Context, ops ...platform.Op) error {
	if ops[0].Key.Partition == throttlePartition {
		return s.store.Write(context.WithoutCancel(ctx), ops...)
	}
	ops = slices.Clone(ops)
	what, data := []string{"write " + ops[len(ops)-1].Key.Partition}, []byte{}
	for _, op := range ops {
		what, data = append(what, [...]string{"+", "-", "?"}[op.Action]+op.Key.Sort), append(data, op.Data...)
	}
	return s.w.write(ctx, call{what: strings.Join(what, " ")}, data, func(ctx context.Context) error {
		err := s.store.Write(ctx, ops...)
		if err == nil {
			s.w.noteAuthor(ops)
			s.w.checkPreviewKeepsNothing(ops)
			s.w.collections.seeWrite(ops)
		}
		return err
	})
}

// noteAuthor is for a sweep, whose calls to the clouds do not say which spec they are for. It is the one that last saved the unit.
func (w *world) noteAuthor(ops []platform.Op) {
	for _, op := range ops {
		if strings.HasPrefix(op.Key.Sort, "record#") && bytes.Contains(op.Data, []byte(`"id":`)) || bytes.Contains(op.Data, []byte(`"intent":`)) {
			w.authors[string(namePattern.Find(op.Data))] = strings.TrimPrefix(op.Key.Partition, "spec#")
		}
	}
}

type gatedBucket struct{ w *world }

func (b gatedBucket) Get(ctx context.Context, key string, maxBytes int64) (platform.Object, error) {
	c := call{what: "get " + key}
	if name, ok := layout.SpecName(key); ok {
		c.sent = func() {
			if f := b.w.file(name); f != nil && f.loadedBy == processOf(ctx) { // A later read in the pass is a command's, and may be thrown away.
				f.readAt, f.readBy, f.loadedBy = time.Now(), f.loadedBy, nil
			}
		}
	}
	return through(ctx, b.w, c, func(ctx context.Context) (platform.Object, error) { return b.w.services.Bucket.Get(ctx, key, maxBytes) })
}

// Put is only ever called for a status, or the answer to a preview.
func (b gatedBucket) Put(ctx context.Context, key string, body []byte) (string, error) {
	c := call{what: "put " + key, sent: func() { b.w.oracle.seeStatus(body) }}
	if strings.HasPrefix(key, layout.Plans) {
		c.sent = func() { b.w.seeAnswer(body) }
	}
	return "", b.w.write(ctx, c, body, func(ctx context.Context) error {
		b.w.noteStraggler()
		_, err := b.w.services.Bucket.Put(ctx, key, body)
		return err
	})
}

// noteStraggler is for writes that no lease can guard. One that lands late stands until the next pass.
func (w *world) noteStraggler() {
	w.needsSweep = w.needsSweep || w.landing.answered || w.landing.process.thawed
}

func (b gatedBucket) Delete(ctx context.Context, key string) error {
	return b.w.write(ctx, call{what: "delete " + key}, nil, func(ctx context.Context) error { return b.w.services.Bucket.Delete(ctx, key) })
}

func (b gatedBucket) List(ctx context.Context, prefix string) ([]platform.Entry, error) {
	return through(ctx, b.w, call{what: "list " + prefix}, func(ctx context.Context) ([]platform.Entry, error) { return b.w.services.Bucket.List(ctx, prefix) })
}

func (b gatedBucket) ListAfter(ctx context.Context, prefix, after string, limit int) ([]platform.Entry, error) {
	return through(ctx, b.w, call{what: "list " + prefix + " after " + after}, func(ctx context.Context) ([]platform.Entry, error) {
		return b.w.services.Bucket.ListAfter(ctx, prefix, after, limit)
	})
}

// gatedBlobs leaves addresses out of the trace, as they depend on the installation's random hash key.
type gatedBlobs struct{ w *world }

func (b gatedBlobs) Get(ctx context.Context, address string) ([]byte, error) {
	return through(ctx, b.w, call{what: "get a blob"}, func(ctx context.Context) ([]byte, error) { return b.w.services.Blobs.Get(ctx, address) })
}

func (b gatedBlobs) Put(ctx context.Context, data []byte) (string, error) {
	return platform.Address(data), b.w.write(ctx, call{what: "put a blob"}, data, func(ctx context.Context) error {
		_, err := b.w.services.Blobs.Put(ctx, data)
		b.w.collections.meetPut()
		return err
	})
}

// List gives a page in the order of the puts, for the same reason.
func (b gatedBlobs) List(ctx context.Context, cursor string, limit int) (platform.BlobPage, error) {
	return through(ctx, b.w, call{what: "list blobs"}, func(ctx context.Context) (platform.BlobPage, error) {
		page, err := b.w.services.Blobs.List(ctx, cursor, limit)
		slices.SortFunc(page.Versions, func(a, b platform.BlobVersion) int {
			return cmp.Or(a.Stored.Compare(b.Stored), cmp.Compare(a.ID, b.ID))
		})
		return page, err
	})
}

func (b gatedBlobs) Remove(ctx context.Context, version platform.BlobVersion) error {
	return b.w.write(ctx, call{what: "remove a blob"}, nil, func(ctx context.Context) error {
		err := b.w.services.Blobs.Remove(ctx, version)
		b.w.cover("a blob removed" + when(b.w.landing.answered || b.w.landing.process.thawed, " late"))
		b.w.collections.checkReferences()
		return err
	})
}

type gatedQueue struct {
	platform.Queue
	w *world
}

func (q gatedQueue) Send(ctx context.Context, body string, delay time.Duration) error {
	c := call{what: "send " + body + " in " + delay.String()}
	return q.w.write(ctx, c, []byte(body), func(ctx context.Context) error { return q.Queue.Send(ctx, body, delay) })
}

type gatedNotifier struct{ w *world }

func (n gatedNotifier) Publish(ctx context.Context, notice platform.Notice) error {
	return n.w.write(ctx, call{what: "publish " + notice.Subject}, []byte(notice.Subject+notice.Body), func(ctx context.Context) error {
		n.w.oracle.hearNotice(notice)
		return n.w.services.Notifier.Publish(ctx, notice)
	})
}

type gatedLookUps struct{ w *world }

func (l gatedLookUps) Read(ctx context.Context, lookUp platform.LookUp) (platform.Found, error) {
	c := call{what: "look up " + lookUp.Name + " " + lookUp.Version}
	return through(ctx, l.w, c, func(ctx context.Context) (platform.Found, error) { return l.w.services.LookUps.Read(ctx, lookUp) })
}

// gatedScheduler is EventBridge Scheduler.
type gatedScheduler struct{ w *world }

func (s gatedScheduler) Set(ctx context.Context, spec string, at time.Time) error {
	return s.w.write(ctx, call{what: "schedule " + spec + " " + at.Format(time.TimeOnly)}, nil, func(context.Context) error {
		f := s.w.file(spec)
		s.w.noteStraggler()
		f.wakeAt = at
		s.w.after(time.Until(at)+s.w.between(0, time.Minute), func() {
			if f.wakeAt.Equal(at) {
				s.w.hint(s.w.schedule, object{"wake": spec})
			}
		})
		return nil
	})
}

func (s gatedScheduler) Remove(ctx context.Context, spec string) error {
	return s.w.write(ctx, call{what: "unschedule " + spec}, nil, func(context.Context) error {
		s.w.noteStraggler()
		if f := s.w.file(spec); f != nil {
			f.wakeAt = time.Time{}
		}
		return nil
	})
}

type gatedTransport struct{ w *world }

// cloudRequest can be sent after its caller has gone.
type cloudRequest struct {
	original *http.Request
	body     []byte
	// instead, if set, is what the caller gets in place of the cloud's reply.
	instead *http.Response
}

func (r *cloudRequest) sendTo(clouds *sandbox.Sandbox) (*http.Response, error) {
	request := r.original.WithContext(context.Background())
	request.Body = io.NopCloser(bytes.NewReader(r.body))
	return clouds.Client().Transport.RoundTrip(request)
}

var (
	uuidPattern = regexp.MustCompile(`-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-`)
	awsRead     = regexp.MustCompile(`^(Action=|CodeDeploy_\d+\.|.*/operation/)(Describe|Get|List|BatchGet)`)
)

// withoutUUIDs hides the markers and client tokens that the engine and the SDKs draw.
func withoutUUIDs(text string) string {
	const before, after = 8, 12
	for _, at := range slices.Backward(uuidPattern.FindAllStringIndex(text, -1)) {
		text = text[:max(at[0]-before, 0)] + "UUID" + text[min(at[1]+after, len(text)):]
	}
	return text
}

func (t gatedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	request := &cloudRequest{original: r.Clone(r.Context())}
	if r.Body != nil {
		defer r.Body.Close()
		var err error
		if request.body, err = io.ReadAll(r.Body); err != nil {
			return nil, err
		}
	}
	target := r.Header.Get("X-Amz-Target") + strings.TrimPrefix(r.URL.RequestURI(), "/") + string(request.body)
	c := call{request: request, what: r.Method + " " + withoutUUIDs(target), writes: r.Method != http.MethodGet && !awsRead.MatchString(target)}
	response, err := through(r.Context(), t.w, c, func(context.Context) (*http.Response, error) { return request.sendTo(t.w.clouds) })
	return cmp.Or(request.instead, response), err
}

// operationOf asks a sandbox of its own, which refuses the request.
func (w *world) operationOf(r *cloudRequest) string {
	probe, err := sandbox.New(sandbox.Options{})
	expect.NoError(w.t, err)
	probe.Inject(sandbox.Fault{Kind: sandbox.Refuse})
	response, err := r.sendTo(probe)
	expect.NoError(w.t, err)
	expect.NoError(w.t, response.Body.Close())
	return probe.Calls()[0].Operation
}
