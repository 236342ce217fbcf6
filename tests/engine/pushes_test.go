package engine_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// pushOrder is that of a push's uploads.
var pushOrder = []string{"specs/_values.yaml", "specs/shop/files/note", "specs/" + web}

// release has a mark in its values, its file and its spec, and shows all three in an output.
func release(mark string) []string {
	return []string{"size: " + mark, mark, `config: {size: {type: string}, extra: ""}
resources: {}
outputs: {all: {fn::join: ["", ["${size}", {fn::readFile: files/note}, ` + mark + `, "${extra}"]]}}`}
}

func (w *world) noteThat(push layout.Push) {
	w.T.Helper()
	expect.NoError(w.T, layout.WritePush(w.T.Context(), w.Services.Bucket, web, push))
	w.Changed(layout.PushKey(web))
}

// beginPush opens the note for a release, leaving out the uploads that an earlier push made.
func (w *world) beginPush(mark string, made int) {
	w.T.Helper()
	object, err := w.Services.Bucket.Get(w.T.Context(), layout.SpecKey(web), 1<<20)
	expect.NoError(w.T, err)
	push := layout.Push{ID: time.Now().String(), Open: true, Torn: made > 0, SpecWas: object.VersionID, Changes: map[string]string{}}
	for i := made; i < len(pushOrder); i++ {
		push.Changes[pushOrder[i]] = platform.Address([]byte(release(mark)[i]))
	}
	w.noteThat(push)
}

func (w *world) upload(mark string, from, to int) {
	w.T.Helper()
	for i := from; i < to; i++ {
		w.Put(pushOrder[i], release(mark)[i])
	}
}

func (w *world) expectRelease(revision int, marks string) {
	w.T.Helper()
	s := w.Status(web)
	expect.Same(w.T, "the revision in force", revision, s.InForce.Revision)
	expect.Same(w.T, "its values, file and spec", marks, s.Outputs.Text("all"))
}

func withRelease(t *testing.T, test func(w *world)) {
	t.Helper()
	inWorld(t, func(w *world) {
		w.upload("a", 0, 3)
		w.Settle()
		test(w)
	})
}

var settingExtra = command.Command{Action: command.Set, Spec: web, Values: map[string]json.RawMessage{"extra": json.RawMessage(`"x"`)}}

func TestAPushIsOneRevisionHoweverSlowItIs(t *testing.T) {
	for _, pause := range []time.Duration{0, 5 * time.Second, 2 * time.Minute, 24 * time.Hour} {
		withRelease(t, func(w *world) {
			w.beginPush("b", 0)
			for i := range pushOrder {
				w.Until(time.Now().Add(pause))
				w.expectRelease(1, "aaa")
				w.upload("b", i, i+1)
			}
			w.Until(time.Now().Add(pause))
			w.noteThat(layout.Push{ID: "b"})
			w.Until(time.Now().Add(5 * time.Second))
			w.expectRelease(2, "bbb")
		})
	}
}

func TestAPushThatDiesBeforeOrAfterItsUploadsHoldsNothingUp(t *testing.T) {
	for made, want := range map[int]string{0: "aaax", 3: "bbbx"} {
		withRelease(t, func(w *world) {
			w.beginPush("b", 0)
			w.upload("b", 0, made)
			w.Send(settingExtra, status.Done, "")
			expect.Same(w.T, "output", want, w.Expect(web, status.Ready, "").Outputs.Text("all"))
		})
	}
}

func TestAPushThatDiesHalfWayIsNeverAppliedAndTheNextUploadEndsIt(t *testing.T) {
	for want, next := range map[string]func(*world){
		"bac": func(w *world) { w.upload("c", 2, 3) },
		"bbb": func(w *world) {
			w.beginPush("b", 1)
			w.Settle()
			w.expectRelease(1, "aaa")
			w.upload("b", 1, 3)
		},
	} {
		withRelease(t, func(w *world) {
			w.beginPush("b", 0)
			w.upload("b", 0, 1)
			w.Sweep()
			w.Expect(web, status.Waiting, `"specs/shop/files/note" has not arrived`)
			w.Send(settingExtra, status.Refused, "push again")
			w.Send(syncing, status.Done, "")
			w.expectRelease(1, "aaa")
			next(w)
			w.Settle()
			w.expectRelease(2, want)
		})
	}
}

func TestAWholePushBetweenTwoOfTheWorkersReadsIsNotMixedIn(t *testing.T) {
	withRelease(t, func(w *world) {
		w.justBefore(pushOrder[1], func() {
			w.beginPush("b", 0)
			w.upload("b", 0, 3)
			w.noteThat(layout.Push{ID: "b"})
			time.Sleep(10 * time.Second)
		})
		w.Wake(web)
		w.Sweep()
		w.expectRelease(2, "bbb")
	})
}

func TestSomethingElseInPlaceOfAPushsNoteIsIgnored(t *testing.T) {
	withRelease(t, func(w *world) {
		w.Put(layout.PushKey(web), `{"open": true, "changes": 7}`)
		w.upload("b", 0, 3)
		w.Until(time.Now().Add(5 * time.Second))
		w.expectRelease(2, "bbb")
	})
}
