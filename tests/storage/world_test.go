// Package storage_test holds the collection of blobs and of deleted specs to its promises, under virtual time.
package storage_test

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/collector"
	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/effects"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

const (
	web = enginetest.DefaultSpec
	day = 24 * time.Hour
	// restorePoints is how many revisions a spec can roll back to.
	restorePoints = 20
)

var timing = collector.Daily()

type world struct {
	*enginetest.World
	// plain is the platform, whatever a test has put between it and the engine.
	plain platform.Platform
	store *state.Store
}

func inWorld(t *testing.T, scenario func(*world)) {
	t.Helper()
	enginetest.Run(t, sandbox.Options{}, func(w *enginetest.World) {
		scenario(&world{World: w, plain: w.Services.Platform, store: state.New(w.Services.Store, w.Services.Blobs)})
	})
}

// version is a spec with one object, which shows the number.
func version(object string, number int) string {
	return fmt.Sprintf("policy: {approval: never}\nresources: {app: {type: 'aws:codedeploy:Application', properties: {name: %s, tags: {n: v%d}}}}\noutputs: {n: v%[2]d}\n", object, number)
}

// revise takes web through the versions from first to last.
func (w *world) revise(first, last int) {
	w.T.Helper()
	for number := first; number <= last; number++ {
		w.Apply(version("shop", number))
	}
}

// makeAndDelete leaves a deleted spec, and gives its last status.
func (w *world) makeAndDelete(name string) status.Status {
	w.T.Helper()
	w.DropAndSettle(name, version("gone", 1))
	return w.delete(name)
}

func (w *world) delete(name string) status.Status {
	w.T.Helper()
	w.Remove(name)
	w.Settle()
	if w.Status(name).Phase == status.Waiting {
		w.Approve(name)
	}
	return w.Expect(name, status.Deleted, "")
}

func (w *world) move(note layout.Move, text string) {
	w.T.Helper()
	expect.NoError(w.T, layout.WriteMove(w.T.Context(), w.plain.Bucket, note))
	w.Remove(note.From)
	w.Drop(note.To, text)
	w.Settle()
	w.Expect(note.To, status.Ready, "")
}

// nextDay has a sweep start the collection that is due by then, and lets it end.
func (w *world) nextDay() {
	w.T.Helper()
	expect.NoError(w.T, w.Intake().CollectIfDue(w.T.Context()))
	w.Wait(day)
	w.Sweep()
	expect.Same(w.T, "the stage of the collection", state.NotCollecting, w.progress().Stage)
}

// outlastRetention lets the time pass for which deleted specs are kept, and collects them and then their blobs.
func (w *world) outlastRetention() {
	w.T.Helper()
	w.Wait(timing.KeepDeleted)
	w.nextDay()
	w.nextDay()
}

func (w *world) progress() state.Progress {
	return expect.Must(w.store.ReadCollection(w.T.Context())).Progress
}

// collectOn is one worker's part in a collection, on services that a test has wrapped.
func (w *world) collectOn(services platform.Platform) error {
	ctx, cancel := context.WithTimeout(w.T.Context(), 2*time.Minute)
	defer cancel()
	return collector.Collector{Platform: services, Process: "collector", Timing: timing, Log: slog.New(slog.DiscardHandler)}.Run(ctx)
}

// collect makes a whole collection, which must be due, and runs no other work meanwhile.
func (w *world) collect(services platform.Platform) {
	w.T.Helper()
	expect.NoError(w.T, w.collectOn(services))
	expect.Same(w.T, "the stage after the marking", state.Settling, w.progress().Stage)
	time.Sleep(timing.Settle)
	expect.NoError(w.T, w.collectOn(services))
	expect.Same(w.T, "the stage after the removal", state.NotCollecting, w.progress().Stage)
}

// before gives services that do something once, just before the first effect that matches takes place.
func (w *world) before(matches func(effects.Effect) bool, meanwhile func()) platform.Platform {
	done := false
	w.T.Cleanup(func() { expect.Same(w.T, "the effect has come", true, done) })
	return effects.Gate(func(e effects.Effect, do func() error) error {
		if !done && matches(e) {
			done = true
			meanwhile()
		}
		return do()
	}).Platform(w.plain)
}

func ofKind(kind effects.Kind) func(effects.Effect) bool {
	return func(e effects.Effect) bool { return e.Kind == kind }
}

func writes(sort string) func(effects.Effect) bool {
	return func(e effects.Effect) bool {
		return slices.ContainsFunc(e.Ops, func(op platform.Op) bool { return op.Key.Sort == sort && op.Action != platform.Check })
	}
}

func (w *world) blobs() int { return len(w.Services.Usage().Blobs) }

// traces lists the items and the status file that carry a name.
func (w *world) traces(name string) (traces []string) {
	for key := range maps.Keys(w.Services.Usage().Items) {
		if strings.Contains(key.Partition, "#"+name) || key.Sort == name {
			traces = append(traces, key.String())
		}
	}
	for _, entry := range expect.Must(w.plain.Bucket.List(w.T.Context(), layout.StatusKey(name))) {
		traces = append(traces, entry.Key)
	}
	slices.Sort(traces)
	return traces
}

// expectWhole reads every blob that the spec needs.
func (w *world) expectWhole(name string) {
	w.T.Helper()
	stored, err := w.store.Load(w.T.Context(), name)
	expect.NoError(w.T, err)
	addresses := []string{stored.Head.Newest().Snapshot}
	for _, point := range stored.Head.Ready {
		addresses = append(addresses, point.Snapshot)
	}
	for _, address := range addresses {
		_, err := w.plain.Blobs.Get(w.T.Context(), address)
		expect.NoError(w.T, err)
	}
}

// expectRollback returns to a revision that has the version of its number.
func (w *world) expectRollback(name string, revision int) {
	w.T.Helper()
	w.Do(command.Command{Action: command.Rollback, Spec: name, To: revision})
	expect.Same(w.T, "the output", any(fmt.Sprint("v", revision)), w.Expect(name, status.RolledBack, "").Outputs["n"])
}
