package serving_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

const officeHours = `schedules:
  night:   {cron: "0 20 * * *", action: scale, resource: "*", min: 1, desired: 1}
  morning: {cron: "0 7 * * *", action: scale, resource: "*", reset: true}`

// hour counts from the start of virtual time, which is midnight UTC on Saturday 1 January 2000.
func hour(n float64) time.Time {
	return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(n * float64(time.Hour)))
}

func holdAt(size int, until time.Time) command.Command {
	c := scaleTo(size)
	c.Until = until
	return c
}

// inOffice applies a spec, and moves on to 18:00. From then on each step takes ten minutes.
func inOffice(t *testing.T, spec string, scenario func(w world)) {
	t.Helper()
	inWorld(t, func(w world) {
		w.Apply(spec)
		w.Until(hour(18))
		w.SettleFor = 10 * time.Minute
		scenario(w)
	})
}

// expectSizesAt moves on to an hour, and checks the serving group's min/desired/max in the sandbox.
func (w world) expectSizesAt(n float64, want string) {
	w.T.Helper()
	w.Until(hour(n))
	g := w.group(w.fleet().ID)
	expect.Same(w.T, fmt.Sprint("the sizes at hour ", n), want, fmt.Sprintf("%d/%d/%d", g.Document.Int("MinSize"), g.Desired(), g.Document.Int("MaxSize")))
}

func (w world) expectEvent(holding string) {
	w.T.Helper()
	for _, event := range w.events() {
		if strings.Contains(event.Message, holding) {
			return
		}
	}
	w.T.Fatalf("no event says %q: %+v", holding, w.events())
}

func TestAHoldKeepsItsSizeFromTheSchedulesAndThenReturnsToWhatTheySay(t *testing.T) {
	inOffice(t, shop{More: officeHours}.String(), func(w world) {
		w.Send(holdAt(6, hour(22)), status.Done, "held until 2000-01-01T22:00:00Z")
		w.Clouds.ResetCalls()
		w.expectSizesAt(21.9, "2/6/40")
		w.ExpectWrites()
		w.expectEvent("fleet: it is held until 2000-01-01T22:00:00Z")
		expect.Same(t, "the hold", &status.Hold{Until: hour(22), ReturnsTo: status.Size{Min: new(1), Desired: new(1), Max: new(40)}}, w.fleet().Hold)
		w.expectSizesAt(22.01, "1/1/40")
		expect.Same(t, "the hold afterwards", nil, w.fleet().Hold)
		w.expectSizesAt(31.1, "2/2/40")
	})
}

func TestWhatAHoldReturnsTo(t *testing.T) {
	const growing = `schedules: {grow: {cron: "0 20,21 * * *", action: scale, resource: fleet, by: 3}}`
	const triggered = "triggers: {busy: {alarm: backlog, action: scale, resource: fleet, by: 2}}"
	autoscale := func(w world) { w.byHand("SetDesiredCapacity", "web", "DesiredCapacity=9") }
	for name, c := range map[string]struct {
		more string
		// meanwhile runs at 18:10, once 6 instances are held until 22:00.
		meanwhile     func(world)
		before, after string
	}{
		"without schedules, the sizes that it found": {"", func(world) {}, "2/6/40", "2/2/40"},
		"each relative step, once":                   {growing, func(world) {}, "2/6/40", "2/8/40"},
		"not a skipped run": {
			officeHours, func(w world) { w.Do(command.Command{Action: command.Skip, Schedule: "night"}) }, "2/6/40", "2/2/40",
		},
		"the sizes from before the first of two holds": {"", func(w world) { w.Do(holdAt(8, hour(22))) }, "2/8/40", "2/2/40"},
		"sooner, after a shorter hold":                 {officeHours, func(w world) { w.Do(holdAt(8, hour(19))) }, "1/1/40", "1/1/40"},
		"later, after a longer hold":                   {officeHours, func(w world) { w.Do(holdAt(8, hour(23))) }, "2/8/40", "2/8/40"},
		"nothing, after a scale for good":              {"", func(w world) { w.Send(scaleTo(7), status.Done, "its hold has ended") }, "2/7/40", "2/7/40"},
		"the schedules at once, after such a scale":    {officeHours, func(w world) { w.Do(scaleTo(7)) }, "1/1/40", "1/1/40"},
		"not below what an autoscaler has chosen":      {"", autoscale, "2/9/40", "2/9/40"},
		"unless a schedule has named a size":           {officeHours, autoscale, "2/9/40", "1/1/40"},
		"the spec's edited sizes":                      {"", func(w world) { w.Apply(shop{Max: 30}.String()) }, "2/6/30", "2/2/30"},
		"not the sizes of a revision that is rolled back to": {"", func(w world) {
			w.Apply(shop{Max: 30, Image: "ami-2"}.String())
			w.Do(rollback)
		}, "2/6/30", "2/2/30"},
		"the schedules of a new revision": {"", func(w world) { w.Apply(shop{More: officeHours}.String()) }, "2/6/40", "1/1/40"},
		"a trigger's step, which also counts at once": {triggered, func(w world) {
			expect.Must(w.Intake().Deliver(w.T.Context(), intake.Message{ID: "m1", Alarm: "backlog", State: "ALARM", Message: []byte("{}")}))
		}, "2/8/40", "2/4/40"},
	} {
		t.Run(name, func(t *testing.T) {
			inOffice(t, shop{More: c.more}.String(), func(w world) {
				w.Do(holdAt(6, hour(22)))
				c.meanwhile(w)
				w.expectSizesAt(21.9, c.before)
				w.expectSizesAt(22.1, c.after)
			})
		})
	}
}

func TestAHoldThatEndsAsAScheduleIsDueSendsOnlyTheNetResult(t *testing.T) {
	inOffice(t, shop{More: `schedules: {grow: {cron: "0 20 * * *", action: scale, resource: fleet, by: 3}}`}.String(), func(w world) {
		w.Do(holdAt(9, hour(20)))
		w.Clouds.ResetCalls()
		w.expectSizesAt(20.1, "2/5/40")
		w.ExpectWrites("UpdateAutoScalingGroup")
	})
}

func TestAHoldWhoseEndHasPassedIsRefused(t *testing.T) {
	inOffice(t, shop{}.String(), func(w world) {
		w.Send(holdAt(6, hour(17)), status.Refused, `"until" has passed`)
		w.ExpectWrites()
	})
}

func TestAHoldOnOneFleetLeavesTheOthersToTheirSchedules(t *testing.T) {
	const growing = `schedules: {grow: {cron: "0 20 * * *", action: scale, resource: "*", by: 1}}`
	inOffice(t, elastigroups(growing, "ami-1", "fleet: ", "other: "), func(w world) {
		w.Do(holdAt(7, hour(22)))
		w.AnswerNext("UpdateGroup", 3, enginetest.Forbidden) // The schedule's command lasts over several turns.
		w.Until(hour(21))
		w.expectSpot("fleet 7 ami-1, rolled 0", "other 5 ami-1, rolled 0")
		w.Until(hour(22.5))
		w.expectSpot("fleet 5 ami-1, rolled 0", "other 5 ami-1, rolled 0")
	})
}

func TestAHoldThatWaitsForOneFleetDoesNotUndoALaterScaleOfAnother(t *testing.T) {
	for name, c := range map[string]struct {
		later command.Command
		want  string
	}{"for good": {scaleTo(5), "5"}, "for a time": {holdAt(5, hour(21)), "4"}} {
		t.Run(name, func(t *testing.T) {
			inOffice(t, elastigroups("", "ami-1", "fleet: ", "other: "), func(w world) {
				other := w.Status(web).Resources["other"].ID
				stop := w.Intercept(func(call sandbox.Call) *enginetest.Answer {
					if call.Operation != "UpdateGroup" || !strings.Contains(call.Path, other) {
						return nil
					}
					return &enginetest.Forbidden
				})
				w.Submit(command.Command{Action: command.Scale, Resource: "*", Desired: new(7), Until: hour(22)})
				w.Wait(time.Minute)
				later := w.Submit(c.later)
				w.Wait(time.Minute)
				expect.Same(t, "the later command", status.Done, w.Outcome(later).Command.Outcome)
				stop()
				w.Until(hour(20))
				w.expectSpot("fleet 5 ami-1, rolled 0", "other 7 ami-1, rolled 0")
				w.Until(hour(21.5))
				w.expectSpot("fleet "+c.want+" ami-1, rolled 0", "other 7 ami-1, rolled 0")
				w.Until(hour(22.5))
				w.expectSpot("fleet "+c.want+" ami-1, rolled 0", "other 4 ami-1, rolled 0")
			})
		})
	}
}

func TestAHoldLastsThroughAPause(t *testing.T) {
	inOffice(t, shop{More: officeHours}.String(), func(w world) {
		w.Do(holdAt(6, hour(21)))
		w.Do(command.Command{Action: command.Pause, Until: hour(23)})
		w.Clouds.ResetCalls()
		w.expectSizesAt(22.9, "2/6/40")
		w.expectSizesAt(23.1, "1/1/40")
		w.ExpectWrites("UpdateAutoScalingGroup")
	})
}

func TestAHoldEndsAfterAnOutageWithWhatIsDueByThen(t *testing.T) {
	inOffice(t, shop{More: officeHours}.String(), func(w world) {
		w.Do(holdAt(6, hour(22)))
		w.Clouds.ResetCalls()
		time.Sleep(time.Until(hour(33))) // The night and the next morning pass with no worker.
		w.Restart()
		w.expectSizesAt(33.1, "2/2/40")
		w.ExpectWrites("UpdateAutoScalingGroup")
	})
}

func TestAHoldAndAScheduleThatAreReadTogetherKeepTheirOrder(t *testing.T) {
	inOffice(t, shop{More: officeHours}.String(), func(w world) {
		w.Submit(holdAt(6, hour(22)))
		time.Sleep(time.Until(hour(21)))
		w.expectSizesAt(21.1, "2/6/40")
		w.expectSizesAt(22.1, "1/1/40")
	})
}

func TestAHoldOutlastsARollbackAndAReplacement(t *testing.T) {
	inOffice(t, shop{More: officeHours}.String(), func(w world) {
		w.SettleFor = 20 * time.Minute
		w.Apply(shop{More: officeHours, Image: "ami-2", Max: 30}.String())
		w.Do(holdAt(6, hour(22)))
		w.Do(rollback)
		w.expectFleets("6 ami-1")
		w.expectSizesAt(20.1, "2/6/30")
		w.DropAndSettle(web, shop{More: officeHours, Image: "ami-3", Name: "web2"}.String())
		w.Approve(web)
		w.expectFleets("6 ami-3")
		w.Until(hour(22.2))
		expect.Same(t, "the serving fleet", "web2", w.fleet().ID)
		w.expectFleets("1 ami-3")
	})
}

func TestAHoldThatEndsDuringAReplacementCountsForTheSuccessor(t *testing.T) {
	inOffice(t, shop{}.String(), func(w world) {
		w.Do(holdAt(6, hour(19)))
		w.DropAndSettle(web, shop{Name: "web2", Options: "rollout: {bake: 1h}"}.String())
		w.Approve(web)
		w.Until(hour(21))
		w.Expect(web, status.Ready, "")
		expect.Same(t, "the serving fleet", "web2", w.fleet().ID)
		w.expectFleets("2 ami-1")
	})
}

func TestAHoldOutlastsABlueGreenSwitchAndItsRollback(t *testing.T) {
	spec := shop{Release: "1.zip", BlueGreen: "TERMINATE", More: officeHours}
	inOffice(t, spec.String(), func(w world) {
		spec.Release = "2.zip"
		w.Drop(web, spec.String())
		w.waitFor("release", "rolling")
		w.AnswerNext("UpdateAutoScalingGroup", 1, enginetest.Forbidden)
		w.Submit(holdAt(7, hour(22)))
		w.Until(hour(20.5))
		w.expectFleets("7 ami-1 2.zip")
		w.Submit(rollback)
		w.Until(hour(21.9))
		w.expectFleets("7 ami-1 1.zip")
		w.Until(hour(22.2))
		w.expectFleets("1 ami-1 1.zip")
	})
}

func TestAHoldDoesNotShrinkAFleetWhileItBakes(t *testing.T) {
	spec := shop{Options: "rollout: {bake: 2h}"}
	inOffice(t, spec.String(), func(w world) {
		w.Do(holdAt(6, hour(19)))
		spec.Image = "ami-2"
		w.Drop(web, spec.String())
		w.expectSizesAt(20, "2/6/40")
		w.expectSizesAt(21, "2/2/40")
		w.expectFleets("2 ami-2")
	})
}

func TestAHoldReturnsToAScaleDownThatWaitedForABake(t *testing.T) {
	inOffice(t, shop{More: officeHours}.String(), func(w world) {
		w.Drop(web, shop{Image: "ami-2", Options: "rollout: {bake: 3h}", More: officeHours}.String())
		w.expectSizesAt(20.5, "2/2/40")
		w.Do(holdAt(6, hour(23)))
		w.expectSizesAt(22.9, "2/6/40")
		w.expectSizesAt(23.1, "1/1/40")
	})
}

func TestHoldsMeetRefusedCalls(t *testing.T) {
	refuse := func(w world) (stop func()) {
		return w.Intercept(func(call sandbox.Call) *enginetest.Answer {
			if call.Operation != "UpdateAutoScalingGroup" {
				return nil
			}
			return &enginetest.Forbidden
		})
	}
	for name, scenario := range map[string]func(world){
		"a hold that fails keeps nothing from the schedules": func(w world) {
			stop := refuse(w)
			w.Send(holdAt(6, hour(22)), status.Unsuccessful, "")
			stop()
			w.expectSizesAt(20.1, "1/1/40")
		},
		"an end that fails is tried again": func(w world) {
			w.Do(holdAt(6, hour(22)))
			stop := refuse(w)
			w.expectSizesAt(22.5, "2/6/40")
			w.expectEvent("it is tried again")
			stop()
			w.expectSizesAt(22.7, "1/1/40")
		},
		"a schedule that failed before the hold still counts": func(w world) {
			stop := refuse(w)
			w.expectSizesAt(20.5, "2/2/40")
			stop()
			w.Do(holdAt(6, hour(22)))
			w.expectSizesAt(21.9, "2/6/40")
			w.expectSizesAt(22.1, "1/1/40")
		},
	} {
		t.Run(name, func(t *testing.T) { inOffice(t, shop{More: officeHours}.String(), scenario) })
	}
}

func TestAHoldGoesWithItsResource(t *testing.T) {
	inOffice(t, shop{}.String(), func(w world) {
		w.Do(holdAt(6, hour(22)))
		w.DropAndSettle(web, "resources: {}")
		w.Approve(web)
		w.Apply(shop{}.String())
		expect.Same(t, "the hold on the new fleet", nil, w.fleet().Hold)
		w.Until(hour(23))
		w.ExpectWrites()
	})
}

// In Berlin, 02:00 was skipped on 26 March 2000, and 02:30 came twice on 29 October.
func TestAHoldAcrossAClockChangeCountsEachRunOnce(t *testing.T) {
	for _, day := range []time.Time{time.Date(2000, 3, 26, 0, 0, 0, 0, time.UTC), time.Date(2000, 10, 29, 0, 0, 0, 0, time.UTC)} {
		t.Run(day.Month().String(), func(t *testing.T) {
			schedule := fmt.Sprintf(`schedules: {grow: {cron: "30 2 %d %d *", timeZone: Europe/Berlin, action: scale, resource: fleet, by: 3}}`, day.Day(), day.Month())
			inWorld(t, func(w world) {
				midnight := day.Sub(hour(0)).Hours()
				time.Sleep(time.Until(hour(midnight - 1)))
				w.SettleFor = 10 * time.Minute
				w.Apply(shop{More: schedule}.String())
				w.Do(holdAt(9, hour(midnight+3)))
				w.expectSizesAt(midnight+2.9, "2/9/40")
				w.expectSizesAt(midnight+3.1, "2/5/40")
			})
		})
	}
}
