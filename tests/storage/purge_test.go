package storage_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/effects"
	"github.com/specdrop/specdrop/tests/expect"
)

const renamed = "shop/site.yaml"

func TestADeletedSpecIsKeptForAWhileAndThenLeavesNothing(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		w.Apply(version("shop", 1) + "triggers: {busy: {alarm: backlog, state: ALARM, action: sync}}\n")
		w.delete(web)
		w.Wait(timing.KeepDeleted - 2*day)
		w.Submit(command.Command{Action: command.Sync, Spec: "*/*"}) // This does not make it stay longer.
		w.nextDay()
		w.Expect(web, status.Deleted, "")
		expect.Same(t, "it has a history", true, len(w.Phases(web)) > 0)

		w.Wait(day)
		w.nextDay()
		expect.Equivalent(t, "known specs", nil, expect.Must(w.Engine.Specs(t.Context())))
		w.Wait(20 * day) // The command's id is forgotten.
		w.nextDay()
		expect.Equivalent(t, "what is left", nil, w.traces(web))
	})
}

func TestAWakeUpForANameWithoutStateLeavesNothingForLong(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		w.revise(1, 1)
		w.Wake("stray.yaml")
		w.Settle()
		expect.Same(t, "items at first", 1, len(w.traces("stray.yaml")))
		w.outlastRetention()
		expect.Equivalent(t, "what is left", nil, w.traces("stray.yaml"))
		w.revise(2, 2) // A spec whose lease has expired too goes on.
	})
}

func TestALaterSpecOfAPurgedNameCountsOn(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		waiting := "policy: {approval: always}\nresources: {app: {type: 'aws:codedeploy:Application', properties: {name: shop}}}\n"
		firstPlan := w.DropAndSettle(web, waiting).Plan.ID
		w.Approve(web)
		last := w.delete(web)
		w.outlastRetention()
		expect.Equivalent(t, "what is left", nil, w.traces(web))

		expect.Same(t, "the revision", last.Revision+1, w.DropAndSettle(web, waiting).Revision)
		events := expect.Must(w.Engine.History(t.Context(), web, 0, 100))
		expect.Same(t, "the first event", last.Sequence+1, events[len(events)-1].Sequence)
		w.Send(command.Command{Action: command.Approve, Plan: firstPlan}, status.Refused, "")
		w.Approve(web)
		w.Expect(web, status.Ready, "")
		expect.Same(t, "the revision of another name", 1, w.DropAndSettle("new.yaml", version("new", 1)).Revision)
	})
}

func TestOnlyASpecWhoseDeletionHasEndedIsPurged(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		w.DropAndSettle("waits.yaml", "resources: {app: {type: 'aws:codedeploy:Application', properties: {name: waits}}}\n")
		w.Remove("waits.yaml")
		w.makeAndDelete("invalid.yaml")
		w.DropAndSettle("invalid.yaml", "resources: 1")
		w.Apply("resources: {}\n")
		w.outlastRetention()
		expect.Same(t, "known specs", []string{"invalid.yaml", web, "waits.yaml"}, expect.Must(w.Engine.Specs(t.Context())))
		w.Approve("waits.yaml")
		w.Expect("waits.yaml", status.Deleted, "")
	})
}

func TestAnUploadDuringAPurgeIsActedOn(t *testing.T) {
	t.Parallel()
	for name, moment := range map[string]func(effects.Effect) bool{
		"before it takes the lease":  writes("lease"),
		"as it removes the status":   ofKind(effects.BucketWrite),
		"before it removes the head": writes("head"),
	} {
		for _, frozenFor := range []time.Duration{0, 5 * time.Minute} {
			t.Run(fmt.Sprint(name, ", frozen for ", frozenFor), func(t *testing.T) {
				inWorld(t, func(w *world) {
					last := w.makeAndDelete(web)
					time.Sleep(timing.KeepDeleted)
					services := w.before(moment, func() {
						w.Drop(web, version("shop", 2))
						w.Wait(frozenFor)
					})
					services.Store, services.Bucket, services.Queue = timelessStore{services.Store}, timelessBucket{services.Bucket}, timelessQueue{services.Queue}
					_ = w.collectOn(services) // Once it has been frozen, its reads are past their deadline.
					w.Settle()
					expect.Same(t, "the revision", last.Revision+1, w.Expect(web, status.Ready, "").Revision)
					expect.Same(t, "known specs", []string{web}, expect.Must(w.Engine.Specs(t.Context())))
				})
			})
		}
	}
}

func TestACommandThatCrossesAPurgeIsRefusedAndNotLeftForALaterSpec(t *testing.T) {
	t.Parallel()
	inWorld(t, func(w *world) {
		w.makeAndDelete(web)
		time.Sleep(timing.KeepDeleted)
		var receipt intake.Receipt
		w.collect(w.before(writes("head"), func() {
			receipt = w.Submit(command.Command{Action: command.Set, Values: map[string]json.RawMessage{"n": []byte("1")}})
		}))
		expect.Equivalent(t, "known specs", nil, expect.Must(w.Engine.Specs(t.Context())))
		w.Settle()
		expect.Same(t, "the outcome", status.Refused, w.Outcome(receipt).Command.Outcome)
		w.Wait(20 * day)
		w.outlastRetention()
		expect.Equivalent(t, "what is left", nil, w.traces(web))
	})
}

func TestAnOldNameForwardsForAsLongAsAReferenceUsesIt(t *testing.T) {
	t.Parallel()
	reader := func(name string) string {
		return fmt.Sprintf("resources: {other: {type: 'pulumi:pulumi:StackReference', properties: {name: %s}}}\noutputs: {n: '${other.outputs.n}'}\n", name)
	}
	inWorld(t, func(w *world) {
		w.revise(1, 1)
		w.DropAndSettle("reader.yaml", reader(web))
		w.move(layout.Move{ID: "1", From: web, To: renamed}, version("shop", 1))
		w.outlastRetention()
		w.DropAndSettle(renamed, version("shop", 2))
		expect.Same(t, "what the reader has", any("v2"), w.Expect("reader.yaml", status.Ready, "").Outputs["n"])

		w.DropAndSettle("reader.yaml", reader(renamed))
		w.nextDay()
		expect.Equivalent(t, "what is left of the old name", nil, w.traces(web))
	})
}

func TestAPurgedNameRemembersItsMove(t *testing.T) {
	t.Parallel()
	const derived = "policy: {approval: never}\nresources: {app: {type: 'aws:codedeploy:Application'}}\n"
	inWorld(t, func(w *world) {
		w.Apply(derived)
		w.move(layout.Move{ID: "1", From: web, To: renamed}, derived)
		w.outlastRetention()
		expect.Equivalent(t, "what is left", nil, w.traces(web))

		w.Apply(derived) // Its object gets another name than the one that has moved.
		expect.Same(t, "applications", 2, len(w.Clouds.CodeDeploy().Applications()))
		w.delete(web) // The move's note, which is still there, does not hold it up.
		w.Expect(renamed, status.Ready, "")
	})
}

func TestAPipelineKeepsAMemberThatItListsAndCountsOnAfterItsOwnPurge(t *testing.T) {
	t.Parallel()
	const (
		name     = "release.yaml"
		pipeline = "pipeline: {values: [n], stages: [{name: all, specs: ['fleet/*']}]}\n"
		member   = "policy: {approval: never}\nconfig: {n: none}\nresources: {}\noutputs: {n: '${n}'}\n"
	)
	inWorld(t, func(w *world) {
		w.DropAndSettle("fleet/a.yaml", member)
		w.DropAndSettle("fleet/b.yaml", member)
		w.DropAndSettle(name, pipeline)
		w.Set(name, "n", "one")
		w.Set(name, "n", "two")
		w.delete("fleet/b.yaml")
		w.outlastRetention()
		w.Expect("fleet/b.yaml", status.Deleted, "")
		w.Set(name, "n", "three") // The stage lists its members anew.
		w.Sweep()
		w.nextDay()
		expect.Equivalent(t, "what is left of the member", nil, w.traces("fleet/b.yaml"))

		w.delete(name)
		w.outlastRetention()
		expect.Equivalent(t, "what is left of the pipeline", nil, w.traces(name))
		w.DropAndSettle(name, pipeline)
		w.Set(name, "n", "four")
		expect.Same(t, "the release", 4, expect.Must(w.store.ReadHead(t.Context(), name)).Pipeline.LastRelease)
		expect.Same(t, "what the member has", any("four"), w.Status("fleet/a.yaml").Outputs["n"])
	})
}
