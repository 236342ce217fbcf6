package engine_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

var copiesBase = specOf(
	flow("base", "spotinst:aws:Elastigroup", "get: {id: sig-00000001, state: {region: eu-west-1}}"),
	fleet("fleet", image("${base.imageId}")),
)

func TestGetWaitsForAnOwnerThatHasYetToMakeTheObject(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Drop(web, specOf(flow("app", "aws:codedeploy:Application", "get: {id: shared}"), deployGroup("group")))
		w.Drop(other, specOf(fleet("base", options("rollout: {bake: 20m}")), app("shared", options(`dependsOn: ["${base}"]`))))
		w.Wait(10 * time.Minute)
		expect.Same(w.T, "reason", status.ForOwner, w.Expect(web, status.Waiting, `"shared" is still being applied by the spec`).Reason)
		w.Settle()
		expect.Same(w.T, "phases", []string{"1 applying", "1 waiting", "1 applying", "1 ready"}, w.Phases(web))
	})
}

func TestGetWaitsForAnOwnerThatIsChangingTheObject(t *testing.T) {
	inWorld(t, func(w *world) {
		w.DropAndSettle(other, specOf(fleet("base")))
		w.Drop(other, specOf(fleet("base", image("ami-2"))))
		w.Wait(10 * time.Second)
		w.Drop(web, copiesBase)
		w.Wait(10 * time.Second)
		w.Expect(web, status.Waiting, "is still being applied")
		w.Settle()
		expect.Same(w.T, "images", []string{"ami-2"}, w.imagesOf("fleet"))
	})
}

func TestSyncReadsAGetAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		w.DropAndSettle(other, specOf(fleet("base")))
		w.Apply(specOf(fleet("fleet", image("ami-0"))))
		w.Apply(copiesBase)
		w.DropAndSettle(other, specOf(fleet("base", edits{"description": "unused"})))
		w.Do(syncing)
		expect.Same(w.T, "revision after a change that it does not use", 2, w.Status(web).Revision)

		w.DropAndSettle(other, specOf(fleet("base", image("ami-2"))))
		w.Sweep()
		expect.Same(w.T, "images before the sync", []string{"ami-1"}, w.imagesOf("fleet"))
		w.AnswerNext("GetGroup", 2, enginetest.Answer{Status: http.StatusForbidden})
		w.Send(syncing, status.Done, "revision 3")
		expect.Same(w.T, "images", []string{"ami-2"}, w.imagesOf("fleet"))

		w.Send(rollingBack, status.Done, "back to revision 2")
		w.Do(syncing)
		expect.Same(w.T, "images after a rollback and a sync", []string{"ami-1"}, w.imagesOf("fleet"))
	})
}

func TestSyncChangesNothingWhenWhatItGetsHasGone(t *testing.T) {
	inWorld(t, func(w *world) {
		w.DropAndSettle(other, specOf(fleet("base")))
		w.Apply(copiesBase)
		w.byHand(http.MethodDelete, "/sig-00000001", "")
		w.Clouds.ResetCalls()
		w.Do(syncing)
		w.ExpectWrites()
		expect.Same(w.T, "revision", 1, w.Expect(web, status.Ready, "").Revision)
	})
}
