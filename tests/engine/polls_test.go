package engine_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/meter"
)

// inLongRoll starts five minutes into a roll to ami-2, whose first batch takes three hours.
func inLongRoll(t *testing.T, test func(*world, *meter.Meter)) {
	t.Helper()
	enginetest.Run(t, sandbox.Options{RollBatch: 3 * time.Hour}, func(inner *enginetest.World) {
		w := &world{inner}
		m := w.metered()
		w.Apply(patientFleet("ami-1"))
		w.Drop(web, patientFleet("ami-2"))
		w.Wait(5 * time.Minute)
		test(w, m)
	})
}

func patientFleet(imageID string) string {
	return specOf(fleet("fleet", image(imageID), options("customTimeouts: {update: 12h}")))
}

// turnsIn counts the wake-ups of a span of time.
func (w *world) turnsIn(span time.Duration) (turns int) {
	worker := w.Worker
	defer func() { w.Worker = worker }()
	w.Worker = func(ctx context.Context, up wake.Up) error {
		turns++
		return worker(ctx, up)
	}
	w.Wait(span)
	return turns
}

func TestAPollWithNoNewsReadsNeitherTheSpecNorTheStatus(t *testing.T) {
	inLongRoll(t, func(w *world, m *meter.Meter) {
		m.Take()
		expect.Same(w.T, "polls", 1, w.turnsIn(30*time.Second))
		// The get is of the throttle, and the writes take and release the lease.
		want := map[meter.Request]int{meter.StoreGet: 1, meter.StoreList: 1, meter.StoreWrite: 2, meter.QueueSend: 1}
		expect.Same(w.T, "requests", want, m.Take())
	})
}

func TestAPollThatComesTwiceOrAfterAnotherTurnKeepsOneChainOfPolls(t *testing.T) {
	inLongRoll(t, func(w *world, _ *meter.Meter) {
		var polls []wake.Up
		worker := w.Worker
		w.Worker = func(ctx context.Context, up wake.Up) error {
			polls = append(polls, up)
			return worker(ctx, up)
		}
		w.Wait(time.Minute)
		w.Clouds.ResetCalls()
		for _, again := range polls {
			expect.Same(w.T, "the poll has the lease", true, again.Lease != "")
			expect.NoError(w.T, worker(w.T.Context(), again))
		}
		expect.Same(w.T, "calls of polls that came twice", 0, len(w.Clouds.Calls()))

		w.Submit(command.Command{Action: command.Sync}) // Its turn comes between two polls.
		w.Work(0)
		expect.Same(w.T, "polls in ten minutes", 20, w.turnsIn(10*time.Minute))
		w.Wait(24 * time.Hour)
		w.Expect(web, status.Ready, "")
	})
}

func TestALongRollIsPolledLessOftenAndANotificationWakesItAtOnce(t *testing.T) {
	inLongRoll(t, func(w *world, _ *meter.Meter) {
		expect.Same(w.T, "polls in ten early minutes", 20, w.turnsIn(10*time.Minute))
		w.Wait(time.Hour)
		expect.Same(w.T, "polls in ten late minutes", 5, w.turnsIn(10*time.Minute))

		w.Clouds.ResetCalls()
		expect.Same(w.T, "woken", []string{web}, expect.Must(w.Intake().Notify(w.T.Context(), w.group().ID)))
		w.Work(0)
		expect.Same(w.T, "the roll was read", true, len(w.Clouds.Calls()) > 0)
	})
}

func TestAnUploadDuringARollIsReadAtItsEventOrByTheNextSweep(t *testing.T) {
	for name, tell := range map[string]func(*world){
		"event": func(w *world) { w.Wake(web); w.Work(0) },
		"sweep": func(w *world) { w.Sweep() },
	} {
		t.Run(name, func(t *testing.T) {
			inLongRoll(t, func(w *world, _ *meter.Meter) {
				w.PutSilently(layout.SpecKey(web), patientFleet("ami-3"))
				tell(w)
				expect.Same(w.T, "revision", 3, w.Status(web).Revision)
			})
		})
	}
}

func TestThePollThatEndsARollReadsTheUpload(t *testing.T) {
	inLongRoll(t, func(w *world, _ *meter.Meter) {
		w.PutSilently(layout.SpecKey(web), patientFleet("ami-3"))
		w.Wait(24 * time.Hour)
		w.Expect(web, status.Ready, "")
		expect.Same(w.T, "images", []string{"ami-3"}, images(w.group()))
	})
}

func TestAPollOfARollbackMasksTheSecretsOfTheRevisionThatIsUndone(t *testing.T) {
	enginetest.Run(t, sandbox.Options{RollBatch: 10 * time.Minute}, func(w *enginetest.World) {
		w.Apply(patientFleet("ami-1"))
		w.Apply(specOf(fleet("fleet", image("ami-2"), edits{"description": "{fn::secret: hunter2}"})))
		w.Submit(command.Command{Action: command.Rollback})
		w.Wait(5 * time.Minute)
		w.AnswerNext("", 100, enginetest.Answer{
			Status: http.StatusInternalServerError, Body: `{"response": {"errors": [{"code": "OOPS", "message": "cannot drain hunter2"}]}}`,
		})
		w.Wait(time.Minute)
		if shown := w.Status(web).Resources["fleet"].Message; !strings.Contains(shown, "cannot drain [secret]") {
			t.Errorf("the status says %q", shown)
		}
	})
}

func TestARollWhoseSnapshotIsLostGoesOnWhileItsFileIsUnchanged(t *testing.T) {
	inLongRoll(t, func(w *world, _ *meter.Meter) {
		for _, version := range expect.Must(w.Services.Blobs.List(w.T.Context(), "", 100)).Versions {
			expect.NoError(w.T, w.Services.Blobs.Remove(w.T.Context(), version))
		}
		w.Restart()
		w.Wait(24 * time.Hour)
		w.Expect(web, status.Ready, "")
		expect.Same(w.T, "images", []string{"ami-2"}, images(w.group()))
	})
}

// A dependsOn of something that the properties name too makes no revision, so only the upload has it.
func TestAPollKeepsToAWaveThatItsSnapshotLacks(t *testing.T) {
	waves := func(second string) string {
		return approval("always") + specOf(
			fleet("first", options("rollout: {bake: 30m}")), fleet("second", edits{"description": "${first.id}"}, options(second)),
		)
	}
	inWorld(t, func(w *world) {
		w.DropAndSettle(web, waves(""))
		plan := w.DropAndSettle(web, waves(`dependsOn: ["${first}"]`)).Plan
		w.Submit(command.Command{Action: command.Approve, Plan: plan.ID})
		w.Wait(20 * time.Minute)
		expect.Same(w.T, "groups during the bake", 1, len(w.Clouds.Spot().Groups()))
		w.Settle()
		w.Expect(web, status.Ready, "")
	})
}
