package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/effects"
	"github.com/specdrop/specdrop/tests/expect"
)

const renamed = "shop/eu/site.yaml"

// movingSpec has derived names, which only the stored records can tie to their objects.
var movingSpec = "config: {image: ami-1}\n" + specOf(fleet("fleet", edits{"name": "", "imageId": `"${image}"`}), deployConfig("pace"))

func (w *world) noteMove(note layout.Move) {
	w.T.Helper()
	expect.NoError(w.T, layout.WriteMove(w.T.Context(), w.Services.Bucket, note))
}

// moveSpec does what a push does for a renamed file.
func (w *world) moveSpec(note layout.Move, text string) {
	w.T.Helper()
	w.noteMove(note)
	w.Remove(note.From)
	w.Drop(note.To, text)
}

func (w *world) expectMoved(before status.Status) {
	w.T.Helper()
	after := w.Expect(renamed, status.Ready, "")
	expect.Same(w.T, "the revision", before.Revision, after.Revision)
	for key, was := range before.Resources {
		expect.Same(w.T, "the id of "+key, was.ID, after.Resources[key].ID)
	}
	expect.Same(w.T, "what the old name has", 0, len(w.Expect(web, status.Deleted, "moved to").Resources))
	expect.Equivalent(w.T, "writes", nil, w.TakeAttempts())
}

func TestAMovedSpecKeepsItsObjectsValuesSchedulesAndRollback(t *testing.T) {
	inWorld(t, func(w *world) {
		text := movingSpec + "schedules: {noon: {cron: '0 12 * * *', action: scale, resource: fleet, by: 1}}\n"
		w.Apply(text)
		w.Set(web, "image", "ami-2")
		w.Clouds.ResetCalls()
		before := w.Status(web)
		w.moveSpec(layout.Move{ID: "1", From: web, To: renamed}, text)
		w.Settle()
		w.Sweep()
		w.expectMoved(before)

		w.Wait(12 * time.Hour)
		w.Wake(web)
		w.Wake(renamed)
		w.Settle()
		expect.Same(w.T, "instances after the schedule", 3, len(w.group().Instances))
		expect.Same(w.T, "images", []string{"ami-2"}, images(w.group()))
		w.Do(command.Command{Action: command.Rollback, Spec: renamed})
		expect.Same(w.T, "images after a rollback", []string{"ami-1"}, images(w.group()))
	})
}

func TestAMoveThatStopsHalfWayNeitherDeletesNorDoubles(t *testing.T) {
	for first, waits := range map[string]string{web: "push again", renamed: "its file is still there"} {
		inWorld(t, func(w *world) {
			before := w.Apply(movingSpec)
			steps := map[string]func(){web: func() { w.Remove(web) }, renamed: func() { w.Drop(renamed, movingSpec) }}
			w.noteMove(layout.Move{ID: "1", From: web, To: renamed})
			steps[first]()
			w.Wait(5 * time.Minute)
			w.Expect(first, status.Waiting, waits)
			receipt := w.Submit(command.Command{Action: command.Set, Spec: first, Values: map[string]json.RawMessage{"image": []byte(`"ami-2"`)}})
			w.Wait(time.Minute)
			expect.Same(w.T, "the outcome of set", status.Refused, w.Outcome(receipt).Command.Outcome)
			for _, step := range steps {
				step()
			}
			w.Wait(5 * time.Minute)
			w.expectMoved(before)
		})
	}
}

func TestACrashAtAnyPointOfAMoveEndsLikeNoCrash(t *testing.T) {
	errDead := errors.New("the worker is dead")
	for crashed, survives := true, int64(0); crashed; survives++ {
		inWorld(t, func(w *world) {
			before := w.Apply(movingSpec)
			w.moveSpec(layout.Move{ID: "1", From: web, To: renamed}, movingSpec)
			var done atomic.Int64
			alive := w.Services.Platform
			w.Services.Platform = effects.Gate(func(_ effects.Effect, do func() error) error {
				if done.Add(1) > survives {
					return errDead
				}
				return do()
			}).Platform(alive)
			w.Restart()
			w.Services.Platform, w.Redeliver = alive, func(err error) bool { return errors.Is(err, errDead) }
			w.Wait(10 * time.Second)
			crashed = done.Load() > survives

			w.Restart()
			w.Wait(15 * time.Minute)
			w.expectMoved(before)
			w.DropAndSettle("rival.yaml", specOf(fleet("fleet", edits{"name": w.group().Name})))
			w.Expect("rival.yaml", status.Waiting, renamed)
			if !crashed && survives < 10 {
				w.T.Errorf("a move has only %d effects", survives)
			}
		})
	}
}

func TestAMoveOfMoreRecordsThanOneTransactionHolds(t *testing.T) {
	inWorld(t, func(w *world) {
		var configs []string
		for i := range platform.MaxOps {
			configs = append(configs, deployConfig(fmt.Sprint("pace", i)))
		}
		before := w.Apply(specOf(configs...))
		w.moveSpec(layout.Move{ID: "1", From: web, To: renamed}, specOf(configs...))
		w.Settle()
		w.expectMoved(before)
	})
}

func TestANameThatASpecHasLeftCanBeUsedAgainOrReturnedTo(t *testing.T) {
	inWorld(t, func(w *world) {
		before := w.Apply(movingSpec)
		w.moveSpec(layout.Move{ID: "1", From: web, To: "away.yaml"}, movingSpec)
		w.Settle()
		w.moveSpec(layout.Move{ID: "2", From: "away.yaml", To: web}, movingSpec)
		w.Settle()
		w.Expect(web, status.Ready, "")
		w.moveSpec(layout.Move{ID: "3", From: web, To: renamed}, movingSpec)
		w.Settle()
		w.expectMoved(before)

		if again := w.Apply(movingSpec); again.Resources["fleet"].Name == before.Resources["fleet"].Name || again.Revision <= before.Revision {
			w.T.Errorf("the new spec has the fleet or the revision number of the one that left: %+v", again)
		}
		expect.Same(w.T, "groups", 2, len(w.Clouds.Spot().Groups()))
	})
}

func TestAMoveThatWasOnlyInferredChangesNothingUnapproved(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(approval("never") + movingSpec)
		edited := approval("never") + strings.Replace(movingSpec, "ami-1", "ami-2", 1)
		w.moveSpec(layout.Move{ID: "1", From: web, To: renamed, Inferred: true}, edited)
		w.Settle()
		w.ExpectWrites()
		w.Approve(renamed)
		expect.Same(w.T, "images", []string{"ami-2"}, images(w.group()))
		w.DropAndSettle(renamed, approval("never")+movingSpec)
		w.Expect(renamed, status.Ready, "")
	})
}

func TestAMoveNeedsBothNotesAndOneScope(t *testing.T) {
	for to, obstacle := range map[string]string{renamed: "names another move", "bank/web.yaml": "another scope"} {
		inWorld(t, func(w *world) {
			w.Scopes = scope.Set{team("shop"), team("bank")}
			w.Apply(specOf(deployConfig("pace")))
			w.noteMove(layout.Move{ID: "1", From: web, To: to})
			if to == renamed {
				expect.NoError(w.T, w.Services.Bucket.Delete(w.T.Context(), layout.MoveKey(web)))
			}
			w.Remove(web)
			w.Drop(to, specOf(deployConfig("pace")))
			w.Wait(5 * time.Minute)
			expect.Same(w.T, "what the new name has", 0, len(w.Expect(to, status.Waiting, obstacle).Resources))
			expect.Same(w.T, "what the old name has", 1, len(w.Status(web).Resources))
			w.ExpectWrites()
		})
	}
}

// notelessBucket fails to give the notes of moves.
type notelessBucket struct{ platform.Bucket }

func (b notelessBucket) Get(ctx context.Context, key string, maxBytes int64) (platform.Object, error) {
	if strings.HasSuffix(key, ".move") {
		return platform.Object{}, errors.New("access denied")
	}
	return b.Bucket.Get(ctx, key, maxBytes)
}

func TestANoteThatCannotBeReadHoldsTheMove(t *testing.T) {
	inWorld(t, func(w *world) {
		before := w.Apply(movingSpec)
		bucket := w.Services.Bucket
		w.Services.Bucket = notelessBucket{bucket}
		w.Restart()
		w.moveSpec(layout.Move{ID: "1", From: web, To: renamed}, movingSpec)
		w.Redeliver = func(error) bool { return true }
		w.Wait(5 * time.Minute)
		w.Expect(web, status.Waiting, "access denied")
		w.Services.Bucket = bucket
		w.Restart()
		w.Wait(5 * time.Minute)
		w.expectMoved(before)
	})
}

func TestAPreviewWarnsOfAnEditThatSetHides(t *testing.T) {
	inWorld(t, func(w *world) {
		const text = "config: {size: small, token: {default: one, secret: true}}\nresources: {}\n"
		warnings := func(old, edited string) []string {
			answer := w.Engine.Answer(w.T.Context(), web, engine.Draft{layout.SpecKey(web): []byte(strings.Replace(text, old, edited, 1))})
			expect.Same(w.T, "the phase", engine.Planned, answer.Phase)
			return answer.Warnings
		}
		w.Apply(text)
		expect.Equivalent(w.T, "without set", nil, warnings("small", "large"))
		w.Set(web, "size", "medium")
		expect.Equivalent(w.T, "without an edit", nil, warnings("small", "small"))
		expect.Equivalent(w.T, "for an edit to the value from set", nil, warnings("small", "medium"))
		if got := warnings("small", "large"); len(got) != 1 || !strings.Contains(got[0], `the edit of "size" has no effect`) {
			w.T.Errorf("a hidden edit gives %q", got)
		}
		w.Set(web, "token", "two")
		for _, guess := range []string{"two", "three"} {
			if same, got := warnings("one", "one"), warnings("one", guess); len(got) != 1 || !slices.Equal(same, got) {
				w.T.Errorf("the guess %q gives %q, and no edit gives %q", guess, got, same)
			}
		}
	})
}
