package pipelines_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// These tests are of a release that meets what a member does by itself: its guards, sizes and edits.

func (w world) scale(spec string, desired int) {
	w.T.Helper()
	w.Do(command.Command{Action: command.Scale, Spec: spec, Resource: "fleet", Desired: &desired})
}

// raiseMaximum is an edit that rolls nothing.
func (w world) raiseMaximum(spec string, m member) {
	w.T.Helper()
	w.Drop(spec, strings.Replace(m.text(spec), "maxSize: 8", "maxSize: 9", 1))
	w.Wait(2 * time.Minute)
}

func TestAnEditedMemberReturnsThoughTheRejectedReleaseKeepsItsAlarmFiring(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.deliver("ami-2")
		w.release("ami-3")
		w.awaitSoak("prod")
		w.raiseMaximum(prodEU, member{})
		w.alarm(prodEU, true)
		w.await(status.RolledBack, "")
		w.expectImages("ami-3", "ami-3", "ami-2", "ami-2")
	})
}

func TestAnEditedMemberThatHasReturnedIsStillWatched(t *testing.T) {
	inEstate(t, threeStages, func(w world) {
		w.release("ami-2")
		w.awaitApproval()
		w.release("ami-3")
		w.awaitSoak("staging")
		w.raiseMaximum(staging, member{})
		w.alarm(staging, true)
		w.Wait(time.Hour)
		w.expectReleases(status.RolledBack, status.RolledBack)
		w.expectImages("ami-3", "ami-1", "ami-1", "ami-1")
		w.expectRolls(2, 4, 0, 0)
	})
}

func TestASoakCountsOnlyTheTimeInWhichTheStageHasInstances(t *testing.T) {
	inEstate(t, strings.Replace(unattended, "10m", "1h", 1), func(w world) {
		w.release("ami-2")
		w.awaitSoak("staging")
		w.Wait(20 * time.Minute)
		w.scale(staging, 0)
		w.Wait(5 * time.Minute)
		w.alarm(staging, true) // As one on the number of healthy hosts does.
		w.Wait(3 * time.Hour)
		w.Expect(pipeline, status.Waiting, "has no instances")
		w.expectImages("ami-2", "", "ami-1", "ami-1")

		w.alarm(staging, false)
		w.scale(staging, 2)
		w.Wait(35 * time.Minute)
		w.expectImages("ami-2", "ami-2", "ami-1", "ami-1")
		w.Wait(15 * time.Minute)
		w.expectEverywhere("ami-2")
	})
}

func TestAnApproverCanLetAnEmptyStageSoak(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.release("ami-2")
		w.awaitSoak("staging")
		w.scale(staging, 0)
		expect.Same(w.T, "reason", status.ForCapacity, w.await(status.Waiting, "has no instances").Reason)
		w.follow(command.Approve, pipeline)
		w.await(status.Ready, "")
		w.expectImages("ami-2", "", "ami-2", "ami-2")
	})
}

func TestOneEmptyMemberDoesNotStopItsStagesSoak(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.release("ami-2")
		w.awaitSoak("prod")
		w.scale(prodEU, 0)
		w.await(status.Ready, "")
	})
}

func TestARetryGoesBackForTheSoakThatAPromotionCutShort(t *testing.T) {
	inEstate(t, strings.Replace(unattended, "10m", "1h", 1), func(w world) {
		w.release("ami-2")
		w.awaitSoak("staging")
		w.Do(command.Command{Action: command.Promote, Stage: "prod", Reason: "it is urgent"})
		w.awaitSoak("prod")
		w.alarm(prodEU, true)
		w.await(status.RolledBack, "")
		w.alarm(prodEU, false)
		w.Do(retry)
		w.Wait(50 * time.Minute)
		w.expectImages("ami-2", "ami-2", "ami-1", "ami-1")
		w.await(status.Ready, "every stage has proved it")
		w.expectEverywhere("ami-2")
	})
}

func TestAReleaseThatWasPromotedOutOfASoakDoesNotClaimToBeProved(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.release("ami-2")
		w.awaitSoak("staging")
		w.Do(command.Command{Action: command.Promote, Stage: "prod", Reason: "it is urgent"})
		expect.Same(w.T, "message", "it has arrived, and was promoted past staging", w.await(status.Ready, "").Message)
	})
}

func TestARetriedReleaseDoesNotRetryWhatAPersonCancelsAfterwards(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.release("ami-2")
		w.awaitSoak("staging")
		w.Do(cancel)
		w.await(status.Cancelled, "")
		w.Do(retry)
		w.until("the first member's roll", func(status.Status) bool { return strings.Contains(w.runs(prodEU), "ami-2") })
		w.Do(to(prodEU, cancel))
		w.Wait(time.Hour)
		w.expectImages("ami-2", "ami-2", "ami-1", "ami-1")
	})
}

func TestACancelledReleaseDoesNotComeWithAMembersNextEdit(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.Do(command.Command{Action: command.Pause, Spec: prodEU})
		w.release("ami-2")
		w.await(status.Waiting, "paused")
		w.Do(cancel)
		w.await(status.Cancelled, "")
		w.Do(command.Command{Action: command.Resume, Spec: prodEU})
		w.raiseMaximum(prodEU, member{})
		w.Wait(10 * time.Minute)
		w.expectImages("ami-2", "ami-2", "ami-1", "ami-1")

		w.Do(retry)
		w.await(status.Ready, "")
		w.expectEverywhere("ami-2")
	})
}

func TestARollbackTakesAReleaseFromAMemberThatWaits(t *testing.T) {
	for reason, top := range map[string]string{
		"approval": "policy: {approval: always}", "frozen": "policy: {freeze: [{cron: '0 0 * * *', duration: 20h}]}",
	} {
		t.Run(reason, func(t *testing.T) {
			inEstate(t, unattended, func(w world) {
				w.deliver("ami-2")
				w.edit(prodUS, member{Top: top})
				w.release("ami-3")
				w.await(status.Waiting, reason)
				w.Do(rollback)
				w.await(status.RolledBack, "no stage has it")
				w.Wait(24 * time.Hour)
				w.expectEverywhere("ami-2")
				w.expectRolls(3, 3, 3, 1)
			})
		})
	}
}

func TestRollbackOfACommandIsRefusedIfALaterReleaseKeepsItsValue(t *testing.T) {
	inWorld(t, func(w world) {
		for _, name := range members {
			w.Drop(name, member{Config: "image: {default: ami-1}, note: {default: a}"}.text(name))
		}
		w.Drop(pipeline, strings.Replace(unattended, "[image]", "[image, note]", 1))
		w.Wait(5 * time.Minute)
		w.deliver("ami-2")
		bad := setImage("ami-3")
		bad.ID = "build-3"
		w.Do(bad)
		w.awaitSoak("staging")
		w.Do(command.Command{Action: command.Set, Values: map[string]json.RawMessage{"note": json.RawMessage(`"b"`)}})
		w.Send(command.Command{Action: command.Rollback, Of: bad.ID}, status.Refused, `release 3 has come since, with the same "image"`)
		w.Do(command.Command{Action: command.Rollback, To: 1})
		w.Wait(time.Hour)
		w.expectEverywhere("ami-2")
	})
}

func TestABlueGreenMemberWaitsForContinueAndARollbackEndsTheWait(t *testing.T) {
	inWorld(t, func(w world) {
		w.Drop(dev, blueGreen)
		w.Drop(pipeline, "pipeline: {values: [image], stages: [{name: dev, specs: ['dev/*'], soak: 10m}]}")
		w.Wait(time.Hour)
		w.Drop(dev, strings.Replace(blueGreen, "actionOnTimeout: CONTINUE_DEPLOYMENT", "actionOnTimeout: STOP_DEPLOYMENT, waitTimeInMinutes: 600", 1))
		w.Wait(5 * time.Minute)
		expectServing := func(build string) {
			w.T.Helper()
			id := w.Status(dev).Resources["fleet"].ID
			var got []string
			for _, g := range w.Clouds.AutoScaling().Groups() {
				for _, instance := range g.Instances {
					if g.Name == id {
						got = append(got, w.Clouds.CodeDeploy().Installed()[instance.ID].S3.Key)
					}
				}
			}
			expect.Same(w.T, "what serves", []string{build, build}, got)
		}
		w.release("102")
		w.await(status.Waiting, "continue")
		w.follow(command.Continue, dev)
		w.await(status.Ready, "")
		expectServing("102")

		w.release("103")
		w.await(status.Waiting, "continue")
		w.Do(rollback)
		w.await(status.RolledBack, "")
		expectServing("102")
	})
}

func TestAFixTakesThePlaceOfAReleaseThatSendsNoData(t *testing.T) {
	checked := member{Rollout: `checks: {cpu: {metric: {namespace: Shop, name: cpu, stat: Average, dimensions: {Build: "${image}"}}, max: 80}}`}
	t.Run("in a member's bake", func(t *testing.T) {
		inEstate(t, unattended, func(w world) {
			w.edit(staging, checked)
			w.release("ami-silent")
			w.await(status.Waiting, "data")
			w.deliver("ami-3")
			w.expectEverywhere("ami-3")
			w.expectRolls(2, 2, 1, 1)
		})
	})
	t.Run("in a soak", func(t *testing.T) {
		inEstate(t, unattended, func(w world) {
			w.release("ami-silent")
			w.awaitSoak("staging")
			w.edit(staging, checked)
			w.await(status.Waiting, "data")
			w.deliver("ami-3")
			w.expectEverywhere("ami-3")
			w.expectRolls(2, 2, 1, 1)
		})
	})
}
