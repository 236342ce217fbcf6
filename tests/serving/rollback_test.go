package serving_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

func setImage(spec, id, image string) command.Command {
	return command.Command{ID: id, Action: command.Set, Spec: spec, Values: map[string]json.RawMessage{"image": fmt.Appendf(nil, "%q", image)}}
}

func TestARollbackRestoresSetValues(t *testing.T) {
	for name, bad := range map[string]string{"on command": "ami-bad", "after a failure": "ami-unhealthy"} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w world) {
				w.Apply(shop{}.String())
				w.Set(web, "image", "ami-2")
				w.Set(web, "image", bad)
				if bad == "ami-bad" {
					w.Do(rollback)
				}
				w.Sweep()
				expect.Same(t, "revision", 3, w.Expect(web, status.RolledBack, "revision 2 is restored").Revision)
				w.Clouds.ResetCalls()
				w.DropAndSettle(web, shop{Max: 50}.String())
				w.Expect(web, status.Ready, "")
				expect.Same(t, "it has rolled", false, slices.Contains(w.Writes(), "StartInstanceRefresh"))
				w.expectFleets("2 ami-2")
			})
		})
	}
}

func TestRetryBringsTheRejectedValuesBack(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{}.String())
		w.Set(web, "image", "ami-2")
		expect.Same(t, "target", 1, w.Send(rollback, status.Done, "from revision 2 back to revision 1").Command.To)
		expect.Same(t, "values from set", 0, len(w.Status(web).Set))
		w.Do(retry)
		expect.Same(t, "values from set", []string{"image"}, w.Expect(web, status.Ready, "").Set)
		w.Apply(shop{Max: 50}.String())
		w.expectFleets("2 ami-2")
	})
}

func TestAFixThatWasSetDuringAFailingRollIsKept(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{}.String())
		w.Submit(setImage(web, "bad", "ami-unhealthy"))
		w.waitFor("fleet", "rolling")
		w.Do(setImage(web, "fix", "ami-3"))
		w.Expect(web, status.Ready, "")
		w.expectFleets("2 ami-3")
	})
}

func TestAnEditDuringAFailingRollDoesNotCarryTheFailedValue(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{}.String())
		w.Submit(setImage(web, "bad", "ami-unhealthy"))
		w.waitFor("fleet", "rolling")
		w.DropAndSettle(web, shop{Max: 50}.String())
		w.Expect(web, status.Ready, "")
		w.expectFleets("2 ami-1")
	})
}

func TestWhatAPersonRolledBackWaitsAsRejected(t *testing.T) {
	const values = layout.Specs + "_values.yaml"
	sized := func(s shop) string {
		return strings.NewReplacer("maxSize: 40", "maxSize: ${most}", "config:\n", "config:\n  most: {default: 40}\n").Replace(s.String())
	}
	for name, c := range map[string]struct {
		bad   shop
		letIn func(w world)
		runs  string
	}{
		"an image, until approve": {shop{Image: "ami-bad", Release: "1.zip"}, func(w world) {
			w.Do(command.Command{Action: command.Approve, Plan: w.Status(web).Plan.ID})
		}, "2 ami-bad 1.zip"},
		"a release, until retry": {shop{Release: "bad.zip"}, func(w world) { w.Do(retry) }, "2 ami-1 bad.zip"},
		"but not another image":  {shop{Image: "ami-bad", Release: "1.zip"}, func(w world) { w.Set(web, "image", "ami-3") }, "2 ami-3 1.zip"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w world) {
				w.Apply(sized(shop{Release: "1.zip"}))
				w.Apply(sized(c.bad))
				w.Do(rollback)
				w.Clouds.ResetCalls()
				w.Put(values, "most: 50")
				w.Settle()
				w.Expect(web, status.Waiting, "rejected it brings back what was rolled back with revision 2")
				w.ExpectWrites()
				c.letIn(w)
				w.Put(values, "most: 60")
				w.Settle()
				w.Expect(web, status.Ready, "")
				w.expectFleets(c.runs)
			})
		})
	}
}

func TestAfterAnAutomaticRollbackThePlanOnlyWarns(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{}.String())
		w.DropAndSettle(web, shop{Image: "ami-unhealthy"}.String())
		s := w.DropAndSettle(web, shop{Image: "ami-unhealthy", Max: 50}.String())
		expect.Same(t, "phase", status.RolledBack, s.Phase)
		expect.Same(t, "warnings", []string{"it brings back what was rolled back with revision 2, which failed"}, s.Plan.Warnings)
	})
}

func TestTheFirstRollbackAfterAnAutomaticOneHasNothingToDo(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{}.String())
		w.Apply(shop{Image: "ami-2"}.String())
		w.DropAndSettle(web, shop{Image: "ami-unhealthy"}.String())
		w.Clouds.ResetCalls()
		w.Send(rollback, status.Done, "nothing to do")
		w.ExpectWrites()
		w.expectFleets("2 ami-2")
		w.Send(rollback, status.Done, "back to revision 1")
		w.expectFleets("2 ami-1")
	})
}

func TestRollbackOfACommandLeavesOtherSpecsAlone(t *testing.T) {
	inWorld(t, func(w world) {
		const dev, prod = "dev.yaml", "prod.yaml"
		w.Drop(dev, elastigroups("", "ami-1", "dev"))
		w.DropAndSettle(prod, elastigroups("", "ami-1", "prod"))
		w.Do(setImage("*", "good", "ami-2"))
		w.Do(setImage(dev, "bad", "ami-bad"))

		sequence := w.Status(dev).Sequence
		preview := w.Send(command.Command{Action: command.Rollback, Spec: dev, Of: "bad", DryRun: true}, status.Done, "back to revision 2")
		expect.Same(t, "a dry run's target, and the events that it made", []int{2, 0}, []int{preview.Command.To, w.Status(dev).Sequence - sequence})
		w.expectSpot("dev 4 ami-bad, rolled 2", "prod 4 ami-2, rolled 1")

		w.Send(command.Command{Action: command.Rollback, Spec: dev, Of: "good"}, status.Refused, "revision 3 has come since")
		for range 2 {
			w.Do(command.Command{Action: command.Rollback, Spec: "*", Of: "bad"})
			w.expectSpot("dev 4 ami-2, rolled 3", "prod 4 ami-2, rolled 1")
		}
	})
}

func TestRollbackOfACommandTakesBackARevisionThatWaits(t *testing.T) {
	inWorld(t, func(w world) {
		w.DropAndSettle(web, elastigroups("policy: {approval: always}", "ami-1", "fleet"))
		w.Approve(web)
		w.Do(setImage(web, "bad", "ami-bad"))
		w.Send(command.Command{Action: command.Rollback, Of: "bad"}, status.Done, "taken back")
		expect.Same(t, "values from set", 0, len(w.Expect(web, status.Cancelled, "").Set))
		w.expectSpot("fleet 4 ami-1, rolled 0")
	})
}

func TestRollbackOfAPush(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{}.String())
		expect.NoError(t, layout.WritePush(t.Context(), w.Services.Bucket, web, layout.Push{ID: "push-1"}))
		w.Apply(shop{Image: "ami-2"}.String())
		w.Send(command.Command{Action: command.Rollback, Of: "push-0"}, status.Done, "nothing to do")
		w.Do(command.Command{Action: command.Rollback, Of: "push-1"})
		w.expectFleets("2 ami-1")
		w.Apply(shop{Image: "ami-3"}.String())
		w.Send(command.Command{Action: command.Rollback, Of: "push-1"}, status.Done, "nothing to do")
	})
}

func TestRollbackPassesOverRevisionsWithTheSameContent(t *testing.T) {
	inWorld(t, func(w world) {
		bad := shop{Image: "ami-bad"}.String()
		w.Apply(shop{}.String())
		w.Apply(bad)
		w.DropAndSettle(web, "resources: {}")
		w.Expect(web, status.Waiting, "approval")
		w.Apply(bad)
		w.Do(rollback)
		w.expectFleets("2 ami-1")
	})
}

func TestABadBuildStartsNoMoreWavesWhileItsFixWaits(t *testing.T) {
	inWorld(t, func(w world) {
		w.DropAndSettle(web, elastigroups("policy: {approval: always}", "ami-1", "canary", "fleet: dependsOn: ['${canary}']"))
		w.Approve(web)
		w.Set(web, "image", "ami-bad")
		w.Submit(command.Command{Action: command.Approve, Plan: w.Status(web).Plan.ID})
		w.waitFor("canary", "rolling")
		w.Do(command.Command{Action: command.Pause})
		w.Set(web, "image", "ami-3")
		w.Do(command.Command{Action: command.Resume})
		expect.Same(t, "why the bad revision waits", status.ForNewer, w.Status(web).InForce.Reason)
		w.expectSpot("canary 4 ami-bad, rolled 1", "fleet 4 ami-1, rolled 0")
		w.Approve(web)
		w.expectSpot("canary 4 ami-3, rolled 2", "fleet 4 ami-3, rolled 1")
	})
}

func TestABlueGreenRollbackKeepsOneFleetOfItsSize(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{Release: "1.zip", BlueGreen: "TERMINATE"}.String())
		w.Do(scaleTo(12))
		w.Drop(web, shop{Release: "2.zip", BlueGreen: "TERMINATE"}.String())
		for w.Wait(time.Second); w.Status(web).Phase != status.Ready; {
			w.Wait(time.Second)
		}
		w.Do(rollback)
		w.Expect(web, status.RolledBack, "")
		w.expectFleets("12 ami-1 1.zip")

		w.Remove(web)
		w.Settle()
		w.Approve(web)
		expect.Same(t, "groups", 0, len(w.Clouds.AutoScaling().Groups()))
	})
}

func TestARollbackTakesBackARefusedRevisionThatWouldBePlannedAgain(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(elastigroups("", "ami-1", "a", "b: protect: true"))
		w.Apply(elastigroups("", "ami-2", "a", "b: protect: true"))
		w.DropAndSettle(web, elastigroups("", "ami-3", "a"))
		w.Expect(web, status.Failed, "protected")
		w.Do(rollback)
		w.Expect(web, status.Cancelled, "a rollback was asked for")
	})
}

func TestAnEditDoesNotUndoARollbackThatHasWrittenNothingYet(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(elastigroups("", "ami-1", "fleet"))
		w.Apply(elastigroups("", "ami-2", "fleet"))
		w.Wait(time.Minute)
		stop := w.AnswerNext("UpdateGroup", 1<<30, enginetest.Forbidden)
		w.Submit(rollback)
		w.Wait(time.Minute)
		w.Drop(web, elastigroups("outputs: {team: shop}", "ami-2", "fleet"))
		w.Wait(time.Minute)
		stop()
		w.Settle()
		expect.Same(t, "the reason", status.Rejected, w.Expect(web, status.Waiting, "").Reason)
		w.expectSpot("fleet 4 ami-1, rolled 2")
	})
}

// failingLookUps gives a fault for one version of any secret, until it is cleared.
type failingLookUps struct {
	platform.LookUps
	version string
	fault   error
}

func (f *failingLookUps) Read(ctx context.Context, l platform.LookUp) (platform.Found, error) {
	if f.fault != nil && l.Version == f.version {
		return platform.Found{}, f.fault
	}
	return f.LookUps.Read(ctx, l)
}

func TestARejectedBuildIsHeldAlthoughItsRevisionsSecretCannotBeRead(t *testing.T) {
	withSecret := func(s shop) string {
		s.More = "variables: {token: {fn::invoke: {function: 'aws:secretsmanager:getSecretVersion', arguments: {secretId: shop}, return: secretString}}}"
		return strings.Replace(s.String(), "instanceType: t3.small", `instanceType: t3.small, userData: {fn::toBase64: "${token}"}`, 1)
	}
	for name, fault := range map[string]error{"for now": errors.New("the service is unavailable"), "for good": platform.ErrNotFound} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w world) {
				lookUps := &failingLookUps{LookUps: w.Services.LookUps, version: "v2"}
				w.Services.LookUps = lookUps
				w.Restart()
				w.Services.SetSecret("shop", "first-token")
				w.Apply(withSecret(shop{}))
				w.Services.SetSecret("shop", "second-token")
				w.Do(command.Command{Action: command.Sync})
				w.Apply(withSecret(shop{Image: "ami-bad"}))
				w.Services.SetSecret("shop", "third-token")
				w.Do(command.Command{Action: command.Rollback, To: 1})

				lookUps.fault = fault
				w.Submit(command.Command{Action: command.Sync}) // The file still names the bad image, and now has a new secret.
				w.Wait(10 * time.Minute)
				w.expectFleets("2 ami-1")
				lookUps.fault = nil
				w.Settle()
				w.Expect(web, status.Waiting, "rejected")
				w.expectFleets("2 ami-1")
			})
		})
	}
}

func TestARollbackThatIsSentTwiceRollsOnce(t *testing.T) {
	for name, again := range map[string]command.Command{"by default": rollback, "by number": {Action: command.Rollback, To: 1}} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w world) {
				w.Apply(elastigroups("", "ami-1", "fleet: "))
				w.Apply(elastigroups("", "ami-2", "fleet: "))
				w.Submit(rollback)
				w.waitFor("fleet", "rolling")
				w.Drop(web, elastigroups("", "ami-3", "fleet: "))
				w.Send(again, status.Done, "revision 1 is being restored already")
				w.Expect(web, status.Cancelled, "a rollback was asked for before it started")
				w.ExpectWrites("UpdateGroup", "StartRoll")
				w.expectSpot("fleet 4 ami-1, rolled 2")
			})
		})
	}
}

func TestASecondRollbackMeetsABlueGreenSwitchAScaleAndADeniedCall(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(shop{Release: "1.zip", BlueGreen: "TERMINATE"}.String())
		w.Apply(shop{Release: "2.zip", BlueGreen: "TERMINATE"}.String())
		w.Submit(rollback)
		w.waitFor("release", "rolling")
		w.AnswerNext("UpdateAutoScalingGroup", 1, enginetest.Forbidden)
		w.Submit(scaleTo(7))
		w.Send(rollback, status.Done, "being restored already")
		w.Expect(web, status.RolledBack, "")
		w.expectFleets("7 ami-1 1.zip")
		expect.Same(t, "deployments", 3, len(w.Clouds.CodeDeploy().Deployments()))
	})
}
