package engine_test

import (
	"context"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
)

var recordTo = flag.String("record", "", "write this release's stored state to a new `file` in testdata/stored")

// storedState is what a release left in the store, and the Spot calls that bring a sandbox to the same moment.
type storedState struct {
	At    time.Time
	Spec  string
	Items map[string]json.RawMessage // by partition and sort key, with a tab between
	Blobs []string
	Calls []storedCall
}

type storedCall struct {
	At                 time.Time
	Method, Path, Body string
}

// Each file was written by a release, and is never rewritten: every later release must finish its work.
func TestStoredStateOpensAndItsRollIsFinished(t *testing.T) {
	if *recordTo != "" {
		inWorld(t, recordState)
	}
	files, err := os.ReadDir("testdata/stored")
	if err != nil || len(files) == 0 {
		t.Fatal("there is no stored state: ", err)
	}
	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.restore("testdata/stored/" + file.Name())
				w.settle()
				w.sweep() // The queue's messages were not kept.
				equal(w, "revision", w.expect(web, status.Ready, "").Revision, 2)
				equal(w, "images", images(w.group()), []string{"ami-2"})
				equal(w, "the scale that was waiting", w.sizes(), "0 5 20")
				w.expectWrites("UpdateGroup")

				w.send(rollingBack, status.Done, "")
				equal(w, "images", images(w.group()), []string{"ami-1"})
				w.until(berlin(time.June, 7, 20, 1))
				equal(w, "sizes at night", w.sizes(), asleep)
				w.dropAndSettle(other, specOf(fleet("fleet")))
				w.expect(other, status.Waiting, "owner")
			})
		})
	}
}

func (w *world) restore(path string) {
	data, err := os.ReadFile(path)
	w.must(err)
	var stored storedState
	w.must(json.Unmarshal(data, &stored))
	for _, call := range stored.Calls {
		time.Sleep(time.Until(call.At))
		w.byHand(call.Method, strings.TrimPrefix(call.Path, "/aws/ec2/group"), call.Body)
	}
	time.Sleep(time.Until(stored.At))
	w.clouds.ResetCalls()
	for key, item := range stored.Items {
		partition, sort, _ := strings.Cut(key, "\t")
		w.must(w.services.Store.Write(w.t.Context(), platform.Op{Key: platform.Key{Partition: partition, Sort: sort}, Data: item}))
	}
	for _, blob := range stored.Blobs {
		_, err := w.services.Blobs.Put(w.t.Context(), []byte(blob))
		w.must(err)
	}
	w.services.SetSecret("shop", "made-up")
	w.drop(web, stored.Spec)
}

func recordState(w *world) {
	time.Sleep(time.Until(berlin(time.June, 7, 9, 0)))
	mirror := &mirror{Store: w.services.Store, items: map[string]json.RawMessage{}, blobs: map[string]bool{}}
	w.services.Store, w.services.Blobs = mirror, mirroredBlobs{w.services.Blobs, mirror}
	w.services.SetSecret("shop", "made-up")
	w.engine = w.newEngine()
	text := withImages + withToken + weekdays + onBacklog + freezeAllSunday + specOf(fleet("fleet",
		image("${image}"), edits{"userData": "join ${token}"}, options("protect: true, rollout: {bake: 5m, alarms: [errors]}")))
	w.drop(web, text)
	w.settle()
	w.submit(setting("image", `"ami-2"`))
	w.run(70 * time.Second)
	w.submit(scale("fleet", command.Command{By: new(3)}))

	stored := storedState{At: time.Now(), Spec: text, Items: mirror.items, Blobs: slices.Sorted(maps.Keys(mirror.blobs))}
	for _, call := range w.clouds.Writes() {
		stored.Calls = append(stored.Calls, storedCall{call.Time, call.Method, call.Path, string(call.Body)})
	}
	data, err := json.MarshalIndent(stored, "", " ")
	w.must(err)
	w.must(os.WriteFile("testdata/stored/"+*recordTo, append(data, '\n'), 0o600))
}

type mirror struct {
	platform.Store
	mu    sync.Mutex
	items map[string]json.RawMessage
	blobs map[string]bool
}

func (m *mirror) Write(ctx context.Context, ops ...platform.Op) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	err := m.Store.Write(ctx, ops...)
	for _, op := range ops {
		if key := op.Key.Partition + "\t" + op.Key.Sort; err == nil && op.Action == platform.Put {
			m.items[key] = op.Data
		} else if err == nil && op.Action == platform.Delete {
			delete(m.items, key)
		}
	}
	return err
}

type mirroredBlobs struct {
	platform.Blobs
	mirror *mirror
}

func (b mirroredBlobs) Put(ctx context.Context, data []byte) (string, error) {
	b.mirror.blobs[string(data)] = true
	return b.Blobs.Put(ctx, data)
}
