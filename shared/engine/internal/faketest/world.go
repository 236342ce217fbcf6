// Package faketest is for the unit tests of the engine's packages: a tiny fake cloud, and one spec
// on the memory platform, in virtual time. Tests of the whole engine are in the tests folder.
package faketest

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/guard"
	"github.com/specdrop/specdrop/shared/engine/internal/lifecycle"
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/engine/internal/snapshot"
	"github.com/specdrop/specdrop/shared/engine/internal/source"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform/memory"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// Name is the spec's.
const Name = "web.yaml"

// World has what outlasts a reconcile, and the parts of the present one.
type World struct {
	*testing.T
	Cloud    *Cloud
	Services *memory.Platform
	Store    *state.Store

	Stored    *state.Spec
	Head      *state.Head
	Client    *cloud.Client
	Observer  *cloud.Observer
	Snapshots *snapshot.Store
	Planner   *planner.Planner
	Executor  *executor.Executor
	Ledger    executor.Ledger
	Copies    executor.Copies
	Revisions *lifecycle.Revisions
	Requeue   *timing.Requeue

	lease *state.Lease
}

// Run runs a test in virtual time, which starts at midnight UTC. Groups are healthy, and rolls succeed.
func Run(t *testing.T, test func(*World)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &World{T: t, Services: memory.New(), Cloud: &Cloud{
			Objects: map[string]resource.Values{},
			Health:  resource.Health{Healthy: 2, Desired: 2},
			Roll:    resource.Progress{State: resource.Succeeded},
		}}
		w.Store = state.New(w.Services.Store, w.Services.Blobs)
		w.lease = expect.Must(w.Store.ReadLease(t.Context(), Name))
		expect.NoError(t, w.lease.Take(t.Context(), "test", time.Now().Add(time.Hour)))
		w.Restart()
		test(w)
	})
}

// Restart begins a reconcile from what has been saved, as after a crash.
func (w *World) Restart() {
	w.Stored, w.Requeue = expect.Must(w.lease.Load(w.Context())), &timing.Requeue{}
	w.Head = &w.Stored.Head
	w.Client = cloud.NewClient(cloud.Options{
		Catalog: w.Cloud.catalog(), Alarms: w.Cloud, Store: w.Store,
		Limiters: &cloud.Limiters{}, Budget: timing.NewBudget(time.Now().Add(time.Minute)),
	})
	w.Observer = cloud.NewObserver(w.Client, time.Now())
	w.Snapshots = expect.Must(snapshot.Open(w.Context(), snapshot.Options{
		Stored: w.Stored, Blobs: w.Services.Blobs, LookUps: w.Services.LookUps, HashKey: w.Store.HashKey,
	}))
	w.Planner = planner.New(planner.Options{Stored: w.Stored, Store: w.Store, Client: w.Client, Observer: w.Observer, Snapshots: w.Snapshots})
	w.Executor = executor.New(w.Stored, w.Client, w.Observer, w.Snapshots, w.Requeue)
	w.Ledger, w.Copies = executor.NewLedger(w.Stored), executor.NewCopies(w.Stored, w.Client.Catalog, w.Observer)
	w.Revisions = lifecycle.New(w.Stored, struct {
		*executor.Executor
		executor.Ledger
	}{w.Executor, w.Ledger}, time.Now())
}

// After saves, lets time pass, and begins the next reconcile.
func (w *World) After(wait time.Duration) {
	w.Helper()
	expect.NoError(w, w.Stored.Save(w.Context()))
	time.Sleep(wait)
	w.Restart()
}

// Saved is the state as the store has it now.
func (w *World) Saved() *state.Spec { return expect.Must(w.Store.Load(w.Context(), Name)) }

// Record is the key's current record.
func (w *World) Record(key string) *state.Record { return w.Stored.RecordsOf(key)[0] }

// Own gives the cloud an object, named as its key is, and the spec a record of having made it long ago.
func (w *World) Own(typeName, key string, properties resource.Values) *state.Record {
	properties = properties.With(resource.Values{"name": key})
	w.Cloud.Objects[key] = properties.With(nil)
	r := &state.Record{Address: state.Address{Type: typeName, Place: Place, Name: key}, ID: key, Contents: state.Contents{Applied: properties}}
	w.Stored.Place(r, key)
	return r
}

// Spec reads a spec with these resources, each a line of YAML such as Declare gives.
func (w *World) Spec(resources ...string) *spec.Spec {
	w.Helper()
	text := "resources: {" + strings.Join(resources, ", ") + "}"
	expect.Must(w.Services.Bucket.Put(w.Context(), layout.SpecKey(Name), []byte(text)))
	reader := source.Reader{Name: Name, Bucket: w.Services.Bucket, Catalog: w.Client.Kinds, Snapshots: w.Snapshots}
	upload := expect.Must(reader.Read(w.Context(), nil))
	if upload.Spec == nil {
		w.Fatalf("%s cannot be used: %+v", text, upload.Unusable)
	}
	return upload.Spec
}

// Declare gives a resource whose properties are written as in "name: web, note: new".
func Declare(typeName, key, properties string) string {
	return fmt.Sprintf("%s: {type: %q, properties: {%s}}", key, typeName, properties)
}

// Propose makes the spec the next revision.
func (w *World) Propose(s *spec.Spec) {
	address, data, err := w.Snapshots.Address(s)
	expect.NoError(w, err)
	expect.NoError(w, w.Snapshots.Add(w.Context(), s, address, data))
	w.Revisions.Propose(lifecycle.Content{Snapshot: address})
}

// Ready puts the spec in force and calls it ready, without a plan or a call.
func (w *World) Ready(s *spec.Spec) {
	w.Propose(s)
	w.Revisions.Admit(status.Plan{}, guard.Of(s), nil)
	w.Revisions.Finish("ready", nil, nil)
}
