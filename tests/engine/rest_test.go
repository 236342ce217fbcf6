package engine_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/memory"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/meter"
)

// metered restarts the worker on a platform whose requests are counted.
func (w *world) metered() *meter.Meter {
	expect.NoError(w.T, w.Intake().CollectIfDue(w.T.Context())) // As a stack's first sweep does.
	m := &meter.Meter{}
	w.Services.Platform = m.Platform(w.Services.Platform)
	w.Restart()
	return m
}

// expectRest checks that a sweep takes no turn.
func (w *world) expectRest(m *meter.Meter) map[meter.Request]int {
	w.T.Helper()
	m.Take()
	w.Sweep()
	requests := m.Take()
	expect.Same(w.T, "writes and objects read in a sweep", []int{0, 0}, []int{meter.Writes(requests), requests[meter.BucketGet] + requests[meter.BlobGet]})
	return requests
}

func TestASweepOfSpecsAtRestMakesFewRequestsAndNoWrite(t *testing.T) {
	inWorld(t, func(w *world) {
		const specs = 410 // More than two batches.
		m := w.metered()
		w.Put("specs/_values.yaml", "stage: dev")
		w.Drop(platformLibrary, serviceLibrary(app("app", edits{"name": "${spec.name}"})))
		for i := range specs {
			w.Drop(fmt.Sprintf("team%d/s%d.yaml", i%7, i), userOf(platformLibrary))
		}
		w.Settle()
		w.Expect("team3/s3.yaml", status.Ready, "")
		w.Clouds.ResetCalls()

		if requests := w.expectRest(m); meter.Stored(requests) > specs/10 {
			w.T.Errorf("a sweep of %d specs made these requests: %v", specs, requests)
		}
		if len(w.Clouds.Calls()) == 0 {
			w.T.Error("the sweep did not look for drift")
		}
		w.ExpectWrites()
	})
}

func TestTheBatchesOfASweepShareOneListOfSpot(t *testing.T) {
	inWorld(t, func(w *world) {
		const specs = 203
		for i := range specs {
			w.Drop(fmt.Sprintf("s%03d.yaml", i), specOf(fleet(fmt.Sprint("fleet", i), edits{"description": "as declared"})))
		}
		w.Settle()
		w.Sweep()
		for _, group := range w.Clouds.Spot().Groups() {
			if group.Name == "fleet202" {
				w.byHand(http.MethodPut, "/"+group.ID, `{"group": {"description": "by hand"}}`)
			}
		}
		w.Clouds.ResetCalls()
		w.Sweep()
		lists := slices.DeleteFunc(w.Clouds.Calls(), func(call sandbox.Call) bool { return call.Operation != "ListGroups" })
		expect.Same(w.T, "lists", 1, len(lists))
		expect.Same(w.T, "drift in the second batch", 1, len(w.Status("s202.yaml").Resources["fleet202"].Drift))
	})
}

func TestOneSweepFindsEveryChangeThatASpecAtRestWasNotToldOf(t *testing.T) {
	const imageFile = "specs/shop/files/image"
	configured := "config: {image: ami-1}\n" + specOf(fleet("fleet", image(`"${image}"`)))
	for name, c := range map[string]struct {
		text   string
		change func(*world)
	}{
		"an upload":         {configured, func(w *world) { w.Drop(web, specOf(fleet("fleet", image("ami-2")))) }},
		"a new values file": {configured, func(w *world) { w.Put("specs/_values.yaml", "image: ami-2") }},
		"a file":            {specOf(fleet("fleet", image("{fn::readFile: files/image}"))), func(w *world) { w.Put(imageFile, "ami-2") }},
		"a library":         {userOf(platformLibrary), func(w *world) { w.Drop(platformLibrary, serviceOf("ami-2")) }},
		"a command": {configured, func(w *world) {
			w.Submit(command.Command{Action: command.Set, Values: state.SetValues{"image": []byte(`"ami-2"`)}})
		}},
		"another spec's output": {takesImage, func(w *world) {
			w.PutSilently(layout.SpecKey(imagesSpec), publishing("image: ami-2"))
			expect.NoError(w.T, w.Engine.Advance(w.T.Context(), wake.Up{Spec: imagesSpec}))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				m := w.metered()
				w.Put(imageFile, "ami-1")
				w.Drop(platformLibrary, serviceOf("ami-1"))
				w.Drop(imagesSpec, publishing("image: ami-1"))
				w.Apply(c.text)
				w.expectRest(m)

				c.change(w)
				w.LoseMessages()
				w.Sweep()
				expect.Same(w.T, "images", []string{"ami-2"}, images(w.group()))
				w.expectRest(m)
			})
		})
	}
}

func TestASweepPutsRightWhatBefellASpecAtRest(t *testing.T) {
	for name, c := range map[string]struct {
		befall  func(*world)
		phase   status.Phase
		holding string
	}{
		"its status is lost": {
			func(w *world) { expect.NoError(w.T, w.Services.Bucket.Delete(w.T.Context(), layout.StatusKey(web))) }, status.Ready, "",
		},
		"its status is overwritten": {func(w *world) { w.PutSilently(layout.StatusKey(web), "{}") }, status.Ready, ""},
		"its file is deleted":       {func(w *world) { w.Remove(web) }, status.Waiting, "approval"},
		"its scope is removed":      {func(w *world) { w.Scopes = scope.Set{team("bank")} }, status.Invalid, "has been removed"},
	} {
		t.Run(name, func(t *testing.T) {
			inScopes(t, func(w *world) {
				m := w.metered()
				w.Services.SetParameter("/shop/image", "ami-1", false)
				w.Apply(specOf(fleet("fleet", image(strings.Replace(latestImage, "/images/shop", "/shop/image", 1)))))
				w.expectRest(m)
				c.befall(w)
				w.LoseMessages()
				w.Sweep()
				w.Expect(web, c.phase, c.holding)
			})
		})
	}
}

func TestASpecAtRestIsCheckedForDriftInItsSecretsWithoutStoringThem(t *testing.T) {
	inWorld(t, func(w *world) {
		stored := &tap{Store: w.Services.Store}
		w.Services.Store = stored
		m := w.metered()
		w.Services.SetSecret("shop", "hunter2")
		w.Apply(withToken + specOf(fleet("fleet", edits{"description": `"${token}"`}, options("ignoreChanges: [imageId]"))))
		w.byHand(http.MethodPut, "/"+w.group().ID, `{"group": {"compute": {"launchSpecification": {"imageId": "ami-9"}}}}`)
		w.expectRest(m)

		w.byHand(http.MethodPut, "/"+w.group().ID, `{"group": {"description": "guess"}}`)
		w.Sweep()
		expect.Same(w.T, "drift", []status.PropertyChange{{Name: "description", Old: "[secret]", New: "[secret]"}}, w.Status(web).Resources["fleet"].Drift)
		expect.Same(w.T, "the secret is stored", false, strings.Contains(stored.seen.String(), "hunter2"))
	})
}

func TestASecretScriptThatTheCloudSpellsDifferentlyLetsItsSpecRest(t *testing.T) {
	inWorld(t, func(w *world) {
		m := w.metered()
		w.Services.SetSecret("shop", "hunter2")
		w.Apply(withToken + specOf(fleet("fleet", edits{"userData": `{fn::toBase64: "join ${token}"}`})))
		w.Wake(web) // This turn has no cause to fetch the secret.
		w.Sweep()
		w.expectRest(m)

		w.byHand(http.MethodPut, "/"+w.group().ID, `{"group": {"compute": {"launchSpecification": {"userData": "bGVhdmU="}}}}`)
		w.Sweep()
		expect.Same(w.T, "drift", 1, len(w.Status(web).Resources["fleet"].Drift))
	})
}

func TestALostScheduleOfASpecAtRestIsSetAgainBeforeItIsDue(t *testing.T) {
	inWorld(t, func(w *world) {
		scheduler := memory.NewScheduler()
		w.Services.Scheduler = scheduler
		m := w.metered()
		w.Apply(specOf(fleet("fleet")) + "schedules: {up: {cron: '0 7 * * *', action: scale, resource: fleet, desired: 9}}\n")
		due, _ := scheduler.At(web)
		expect.NoError(w.T, scheduler.Remove(w.T.Context(), web))
		w.expectRest(m)
		for time.Until(due) > 15*time.Minute {
			w.Sweep()
		}
		at, _ := scheduler.At(web)
		expect.Same(w.T, "the wake-up", time.Date(2000, time.January, 1, 7, 0, 0, 0, time.UTC), at.UTC())
	})
}

func TestASpecAtRestIsWarnedWhenItsDatesRunOut(t *testing.T) {
	inWorld(t, func(w *world) {
		m := w.metered()
		w.Apply("policy: {freeze: [{dates: [2000-01-03]}]}\n" + specOf(app("app")))
		w.expectRest(m)
		w.Wait(72 * time.Hour)
		w.Sweep()
		expect.Same(w.T, "warnings", 1, len(w.Status(web).Warnings))
		w.expectRest(m)
	})
}

// hookedStore calls before ahead of each write, and lets it fail the write.
type hookedStore struct {
	platform.Store
	before func([]platform.Op) error
}

func (s hookedStore) Write(ctx context.Context, ops ...platform.Op) error {
	if err := s.before(ops); err != nil {
		return err
	}
	return s.Store.Write(ctx, ops...)
}

func notesRest(ops []platform.Op) bool {
	return ops[0].Key.Partition == "rest" && ops[0].Action == platform.Put
}

func TestACommandThatComesAsASpecGoesToRestIsNotLost(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(specOf(fleet("fleet")))
		plain := state.New(w.Services.Store, w.Services.Blobs)
		record := sync.OnceValue(func() error { // Its sender dies before it can wake the worker.
			pause := state.Request{Command: command.Command{ID: "late", Action: command.Pause, Spec: web}}
			_, err := plain.RecordCommand(w.T.Context(), web, pause, time.Now())
			return err
		})
		w.Services.Store = hookedStore{w.Services.Store, func(ops []platform.Op) error {
			if notesRest(ops) {
				return record()
			}
			return nil
		}}
		w.Restart()
		w.Wake(web)
		w.Sweep()
		expect.Same(w.T, "paused", true, w.Status(web).Paused != nil)
	})
}

func TestNotesOfRestAreRebuiltByOneSweep(t *testing.T) {
	for name, spoil := range map[string]platform.Op{
		"lost":               {Action: platform.Delete},
		"damaged":            {Data: []byte("{")},
		"of a newer release": {Data: []byte(`{"format": 99, "value": {"setting": "x"}}`)},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				m := w.metered()
				w.Apply(specOf(app("app")))
				spoil.Key = platform.Key{Partition: "rest", Sort: web}
				expect.NoError(w.T, w.Services.Store.Write(w.T.Context(), spoil))
				w.Sweep()
				w.expectRest(m)
				w.ExpectWrites()
			})
		})
	}
}

// unlistable lets only the schedule function's own listing through, which is of a full page.
type unlistable struct{ platform.Bucket }

func (b unlistable) ListAfter(ctx context.Context, prefix, after string, limit int) ([]platform.Entry, error) {
	if limit < 1000 {
		return nil, errors.New("slow down")
	}
	return b.Bucket.ListAfter(ctx, prefix, after, limit)
}

func TestASweepThatCannotCheckTheNotesReconcilesEachSpec(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(specOf(fleet("fleet")))
		w.Services.Bucket = unlistable{w.Services.Bucket}
		w.Restart()
		w.PutSilently(layout.SpecKey(web), specOf(fleet("fleet", image("ami-2"))))
		w.Sweep()
		expect.Same(w.T, "images", []string{"ami-2"}, images(w.group()))
	})
}
