package engine_test

import (
	"net/http"
	"testing"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/status"
)

var described = specOf(fleet("fleet", edits{"description": "ours", "drainingTimeout": "30"}))

func (w *world) meddle(patch string) {
	w.t.Helper()
	w.byHand(http.MethodPut, "/"+w.clouds.Spot().Groups()[0].ID, `{"group": `+patch+`}`)
	w.clouds.ResetCalls()
}

const theirs = `{"description": "theirs"}`

func TestTheSweepFindsAnUploadAndADeleteWhoseEventsWereLost(t *testing.T) {
	inWorld(t, func(w *world) {
		_, err := w.services.Bucket.Put(w.t.Context(), layout.SpecKey(web), []byte(described))
		w.must(err)
		w.sweep()
		w.expect(web, status.Ready, "")
		w.must(w.services.Bucket.Delete(w.t.Context(), layout.SpecKey(web)))
		w.sweep()
		w.expect(web, status.Waiting, "approval")
	})
}

func TestTheSweepFinishesWorkWhoseWakeUpNeverCame(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(specOf(fleet("fleet")))
		w.drop(web, specOf(fleet("fleet", image("ami-2"))))
		w.run(0)
		w.loseMessages()
		w.settle()
		w.expect(web, status.Applying, "")
		w.sweep()
		w.expect(web, status.Ready, "")
		w.expectWrites("UpdateGroup", "StartRoll")
	})
}

func TestDriftIsReportedWithBothValuesAndMendedOnRequest(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(described)
		w.meddle(theirs)
		w.sweep()
		w.sweep()
		w.expectWrites()
		want := []status.PropertyChange{{Name: "description", Old: `"theirs"`, New: `"ours"`}}
		equal(w, "drift", w.expect(web, status.Ready, "").Resources["fleet"].Drift, want)
		told := 0
		for _, notice := range w.services.Notices() {
			if notice.Attributes["drift"] != "" {
				told++
			}
		}
		equal(w, "notices", told, 1)

		w.send(command.Command{Action: command.Sync, Spec: web, Correct: true}, status.Done, "")
		w.expectWrites("UpdateGroup")
		s := w.expect(web, status.Ready, "")
		equal(w, "drift and revision", []int{len(s.Resources["fleet"].Drift), s.Revision}, []int{0, 1})
	})
}

func TestIgnoredDriftIsNotEvenLookedFor(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply("policy: {drift: ignore}\n" + described)
		w.sweep()
		equal(w, "calls", len(w.clouds.Calls()), 0)
	})
}

func TestRepairStopsAfterThreeOfTheSameDifference(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply("policy: {drift: correct}\n" + described)
		for range 3 {
			w.meddle(theirs)
			w.sweep()
			w.expectWrites("UpdateGroup")
		}
		w.meddle(theirs)
		w.sweep()
		w.expectWrites()
		equal(w, "message", w.status(web).Resources["fleet"].Message[:41], "description changed back after 3 repairs,")

		w.meddle(`{"strategy": {"drainingTimeout": 1}}`)
		w.sweep()
		equal(w, "another difference", string(w.clouds.Writes()[0].Body), `{"group":{"strategy":{"drainingTimeout":30}}}`+"\n")
	})
}

func TestRepairMakesAgainWhatHasGoneAndObeysApproval(t *testing.T) {
	inWorld(t, func(w *world) {
		w.dropAndSettle(web, "policy: {drift: correct, approval: always}\n"+described)
		w.approve(web)
		for range 2 { // The second time shows that an approval is good once.
			w.byHand(http.MethodDelete, "/"+w.group().ID, "")
			w.clouds.ResetCalls()
			w.sweep()
			w.expectWrites()
			w.approve(web)
			w.expectWrites("CreateGroup")
			w.expect(web, status.Ready, "")
		}
	})
}
