package serving_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

// unfinishedDelete is a way for the delete of an Auto Scaling group to stop after the group has been emptied.
type unfinishedDelete struct {
	// call is a part of the body of the calls that get the answer.
	call   string
	answer enginetest.Answer
	// fails is set if that goes on until the revision has failed.
	fails bool
}

var unfinishedDeletes = map[string]unfinishedDelete{
	"the reply to the emptying is lost": {call: "MaxSize=0", answer: enginetest.Answer{Status: http.StatusServiceUnavailable, Lands: true}},
	"the delete is denied":              {call: "Action=DeleteAutoScalingGroup", answer: enginetest.Forbidden, fails: true},
}

// stopDelete approves a revision, and returns as soon as its delete has stopped half way.
func (w world) stopDelete(revision string, how unfinishedDelete) {
	w.T.Helper()
	var met atomic.Bool
	defer w.Intercept(func(call sandbox.Call) *enginetest.Answer {
		if !strings.Contains(string(call.Body), how.call) {
			return nil
		}
		met.Store(true)
		return &how.answer
	})()
	w.Submit(command.Command{Action: command.Approve, Plan: w.DropAndSettle(web, revision).Plan.ID})
	for end := time.Now().Add(10 * time.Minute); !met.Load(); w.Wait(100 * time.Millisecond) {
		if time.Now().After(end) {
			w.T.Fatalf("the delete never began: %+v", w.Status(web))
		}
	}
	if how.fails {
		w.Settle()
		w.Expect(web, status.Failed, "")
	}
}

func TestAFleetThatWasEmptiedForItsDeleteIsFilledAgainByARollback(t *testing.T) {
	for name, how := range unfinishedDeletes {
		for _, lag := range []time.Duration{0, 20 * time.Second} {
			t.Run(name+", and reads lag by "+lag.String(), func(t *testing.T) {
				inWorld(t, func(w world) {
					w.Clouds.SetReadLag(lag)
					w.Apply(shop{Release: "1.zip"}.String())
					w.Do(scaleTo(5))
					w.stopDelete(shop{Name: "web2", Release: "1.zip", More: "policy: {onFailure: halt}"}.String(), how)
					w.Submit(rollback)
					for range 3600 {
						if w.Wait(time.Second); w.Status(web).Phase == status.RolledBack {
							break
						}
						if serving := w.group(w.fleet().ID); serving.Desired() == 0 {
							t.Fatalf("the status says that %s serves, which is empty", serving.Name)
						}
					}
					w.Expect(web, status.RolledBack, "")
					expect.Same(t, "the serving fleet", "web", w.fleet().ID)
					expect.Same(t, "what it runs", "5 ami-1 1.zip", w.running(w.group("web")))
					w.Do(scaleTo(40))
					expect.Same(t, "its size at the spec's maximum", 40, w.group("web").Desired())
				})
			})
		}
	}
}

func TestAFleetThatWasEmptiedForItsDeleteIsFilledAgainWhenItsKeyComesBack(t *testing.T) {
	with := shop{More: "policy: {onFailure: halt}"}.String()
	without, _, _ := strings.Cut(with, "  fleet:")
	for name, how := range unfinishedDeletes {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w world) {
				w.Apply(with)
				w.Do(scaleTo(5))
				w.stopDelete(without, how)
				if !how.fails {
					w.Submit(command.Command{Action: command.Cancel})
				}
				w.DropAndSettle(web, with)
				w.Expect(web, status.Ready, "")
				w.expectFleets("5 ami-1")
			})
		})
	}
}

func TestAScaleAndADeniedCallMeetTheRollbackToAnEmptiedFleet(t *testing.T) {
	for _, after := range []time.Duration{0, 30 * time.Second, 62 * time.Second, 75 * time.Second} {
		t.Run("the scale comes after "+after.String(), func(t *testing.T) {
			inWorld(t, func(w world) {
				w.Apply(shop{Release: "1.zip"}.String())
				w.stopDelete(shop{Name: "web2", Release: "1.zip"}.String(), unfinishedDeletes["the reply to the emptying is lost"])
				w.AnswerNext("UpdateAutoScalingGroup", 1, enginetest.Forbidden)
				w.Submit(rollback)
				w.Wait(after)
				w.Do(scaleTo(7))
				w.Expect(web, status.RolledBack, "")
				expect.Same(t, "the serving fleet", "web", w.fleet().ID)
				expect.Same(t, "what it runs", "7 ami-1 1.zip", w.running(w.group("web")))
			})
		})
	}
}
