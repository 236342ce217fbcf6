package engine_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/platform/memory"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

func scale(resource string, how command.Command) command.Command {
	how.Action, how.Spec, how.Resource = command.Scale, web, resource
	return how
}

func (w *world) sizes() string {
	g := w.group()
	return fmt.Sprint(g.Minimum, g.Target, g.Maximum)
}

func TestScaleStaysInsideTheBounds(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(specOf(fleet("fleet")))
		for _, step := range []struct {
			how  command.Command
			want string
		}{
			{command.Command{Desired: new(10)}, "0 10 20"},
			{command.Command{ByPercent: new(-25.0)}, "0 7 20"},
			{command.Command{By: new(100)}, "0 20 20"},
			{command.Command{Max: new(5)}, "0 5 5"},
			{command.Command{Min: new(8)}, "8 8 8"},
			{command.Command{Min: new(0), Max: new(0)}, "0 0 0"},
			{command.Command{Reset: true}, "0 2 20"},
			{command.Command{By: new(-5)}, "0 0 20"},
			{command.Command{ByPercent: new(10.0)}, "0 1 20"},
		} {
			w.Send(scale("fleet", step.how), status.Done, "fleet: min ")
			expect.Same(w.T, "sizes", step.want, w.sizes())
		}
		w.Sweep()
		expect.Same(w.T, "drift", 0, len(w.Status(web).Resources["fleet"].Drift))
	})
}

func TestResetReturnsToTheSizeBeforeWhereTheSpecNamesNone(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(specOf(fleet("fleet", edits{"desiredCapacity": "", "minSize": "1"})))
		expect.NoError(w.T, w.Clouds.Spot().SetTarget(w.group().ID, 9))
		w.Send(scale("fleet", command.Command{Min: new(0), Max: new(0)}), status.Done, "")
		w.Send(scale("fleet", command.Command{Reset: true}), status.Done, "")
		expect.Same(w.T, "sizes", "1 9 20", w.sizes())
	})
}

func TestARelativeScaleCountsOnceWhateverGoesWrong(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(specOf(fleet("fleet")))
		w.Clouds.SetReadLag(lag)
		w.Clouds.Inject(sandbox.Fault{Operation: "UpdateGroup", Kind: sandbox.LostReply})
		for _, id := range []string{"a", "a", "a", "b"} {
			w.Submit(scale("fleet", command.Command{ID: id, By: new(2)}))
			w.Until(time.Now().Add(2 * time.Second))
		}
		w.Settle()
		expect.Same(w.T, "sizes", "0 6 20", w.sizes())
	})
}

func TestScaleIsRefusedOrFailsVisibly(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(specOf(app("app"), fleet("fleet")))
		one := command.Command{Desired: new(1)}
		w.Send(scale("app", one), status.Refused, "does not apply")
		w.Clouds.Inject(sandbox.Fault{Operation: "UpdateGroup", Kind: sandbox.Refuse, Message: "over quota"})
		w.Send(scale("*", one), status.Unsuccessful, "over quota")
		w.byHand(http.MethodDelete, "/"+w.group().ID, "")
		w.Send(scale("fleet", one), status.Unsuccessful, "gone from the cloud")
		w.Expect(web, status.Ready, "")
	})
}

const weekdays = `schedules:
  night: {cron: "0 20 * * MON-FRI", timeZone: Europe/Berlin, action: scale, resource: fleet, min: 0, max: 0}
  morning: {cron: "0 7 * * MON-FRI", timeZone: Europe/Berlin, action: scale, resource: fleet, reset: true}
`

const awake, asleep = "0 2 20", "0 0 0"

// berlin is a time in 2027, whose clocks change on March 28 and October 31.
func berlin(month time.Month, day, hour, minute int) time.Time {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		panic(err)
	}
	return time.Date(2027, month, day, hour, minute, 0, 0, zone)
}

// A scheduler's wake-ups all come twice, every third comes late, and the fifth is lost. The sweep makes up for that one.
func TestAWeekOfSchedulesAcrossEachClockChange(t *testing.T) {
	for _, wednesday := range []time.Time{berlin(time.March, 24, 12, 0), berlin(time.October, 27, 12, 0)} {
		inWorld(t, func(w *world) {
			time.Sleep(time.Until(wednesday))
			scheduler := memory.NewScheduler()
			w.Services.Scheduler = scheduler
			w.Restart()
			w.Apply(specOf(fleet("fleet")) + weekdays)

			var got []string
			for n := 1; n <= 10; n++ {
				at, ok := scheduler.At(web)
				expect.Same(w.T, "there is a schedule", true, ok)
				before := w.sizes()
				w.Until(at.Add(-time.Minute))
				w.Changed("specs/" + web)
				w.Until(at)
				expect.Same(w.T, "sizes just before", before, w.sizes())
				if n == 5 {
					w.Sweep()
				} else {
					for _, delay := range []time.Duration{0, 30 * time.Second} {
						if n%3 == 0 {
							delay += 10 * time.Minute
						}
						expect.NoError(w.T, wake.Send(w.T.Context(), w.Services.Queue, wake.Up{Spec: web}, delay))
					}
					w.Until(at.Add(15 * time.Minute))
				}
				got = append(got, at.In(wednesday.Location()).Format("Mon 15:04 ")+w.sizes())
			}
			expect.Same(w.T, "the week", []string{
				"Wed 20:00 " + asleep, "Thu 07:00 " + awake, "Thu 20:00 " + asleep, "Fri 07:00 " + awake, "Fri 20:00 " + asleep,
				"Mon 07:00 " + awake, "Mon 20:00 " + asleep, "Tue 07:00 " + awake, "Tue 20:00 " + asleep, "Wed 07:00 " + awake,
			}, got)

			expect.Same(w.T, "writes", 10, len(w.Writes()))

			w.Apply(specOf(fleet("fleet")))
			_, left := scheduler.At(web)
			expect.Same(w.T, "a schedule is left", false, left)
		})
	}
}

func inOffice(t *testing.T, test func(w *world)) {
	t.Helper()
	inWorld(t, func(w *world) {
		time.Sleep(time.Until(berlin(time.June, 7, 12, 0))) // a Monday
		w.Apply(specOf(fleet("fleet")) + weekdays)
		test(w)
	})
}

func (w *world) expectSizes(day, hour int, want string) {
	w.T.Helper()
	w.Until(berlin(time.June, day, hour, 1))
	expect.Same(w.T, fmt.Sprint("sizes on the ", day, "th at ", hour), want, w.sizes())
}

func TestTheNightHoldsThroughEditsDriftChecksAndInvalidUploads(t *testing.T) {
	inOffice(t, func(w *world) {
		w.expectSizes(7, 20, asleep)
		w.Drop(web, "policy: {drift: correct}\n"+specOf(fleet("fleet", edits{"description": "x"}))+weekdays)
		w.expectSizes(7, 22, asleep)
		w.Sweep()
		w.Drop(web, "resources: [")
		w.expectSizes(8, 6, asleep)
		w.expectSizes(8, 7, awake)
	})
}

func TestSkipHoldsAScheduleForOneRunOrUntilATime(t *testing.T) {
	inOffice(t, func(w *world) {
		skip := command.Command{Action: command.Skip, Spec: web, Schedule: "night"}
		w.Submit(skip)
		w.expectSizes(7, 23, awake)
		w.expectSizes(8, 20, asleep)
		skip.Until = berlin(time.June, 11, 0, 0)
		w.Submit(skip)
		w.expectSizes(9, 23, awake)
		w.expectSizes(10, 23, awake)
		w.expectSizes(11, 20, asleep)
		skip.Schedule = "nigth"
		w.Send(skip, status.Refused, `did you mean "night"`)
	})
}

func TestAfterAnOutageOrAPauseOnlyTheNetResultIsSent(t *testing.T) {
	inOffice(t, func(w *world) {
		time.Sleep(time.Until(berlin(time.June, 10, 9, 0)))
		w.expectSizes(10, 10, awake)
		w.ExpectWrites()
		w.Submit(command.Command{Action: command.Pause, Spec: web, Until: berlin(time.June, 11, 22, 0)})
		w.expectSizes(11, 21, awake)
		w.expectSizes(11, 22, asleep)
		w.ExpectWrites("UpdateGroup")
	})
}

func TestAnEditedScheduleHoldsFromItsNextDueTime(t *testing.T) {
	inOffice(t, func(w *world) {
		w.Until(berlin(time.June, 7, 17, 0))
		w.Drop(web, specOf(fleet("fleet"))+`schedules: {early: {cron: "0 16 * * *", timeZone: Europe/Berlin, action: scale, resource: fleet, min: 1}}`)
		w.expectSizes(7, 23, awake)
		w.expectSizes(8, 16, "1 2 20")
	})
}

func TestASentScaleOvertakesAScaleDownThatWaitsForARoll(t *testing.T) {
	inOffice(t, func(w *world) {
		w.Until(berlin(time.June, 7, 19, 59).Add(30 * time.Second))
		w.Drop(web, specOf(fleet("fleet", image("ami-2")))+weekdays)
		w.expectSizes(7, 20, awake)
		w.Submit(scale("fleet", command.Command{Desired: new(5)}))
		w.expectSizes(7, 21, "0 5 20")
	})
}

func TestAGoogleDeploymentIsRolledByAScheduleAndByAMessage(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(specOf(google("assets", "eu")) + "schedules: {daily: {every: 24h, action: roll, resource: assets}}")
		w.Until(time.Now().Add(25 * time.Hour))
		w.ExpectWrites("update")
		w.Send(command.Command{Action: command.Roll, Spec: web, Resource: "assets"}, status.Done, "")
		w.ExpectWrites("update")
	})
}

func TestAScheduleThatFallsDueWhileARevisionIsPlannedStillRuns(t *testing.T) {
	inWorld(t, func(w *world) {
		w = newWorld(w.T, sandbox.Options{Latency: 2 * time.Second})
		const up = "schedules: {up: {cron: '0 7 * * *', action: scale, resource: fleet, desired: 9}}\n"
		w.Apply(specOf(fleet("fleet")) + up)
		w.Until(time.Date(2000, time.January, 1, 6, 59, 59, 0, time.UTC))
		w.Apply(specOf(fleet("fleet", edits{"description": "x"})) + up)
		expect.Same(w.T, "sizes", "0 9 20", w.sizes())
	})
}

func TestScheduledRollsDoNotPileUpInAFreeze(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(freezeAllSunday + specOf(fleet("fleet")) + "schedules: {often: {cron: '30 */2 * * SUN', action: roll, resource: fleet}}\n")
		w.Until(time.Date(2000, time.January, 3, 12, 0, 0, 0, time.UTC))
		w.ExpectWrites("StartRoll")
	})
}

func TestAFleetThatIsMadeAgainAfterAnUnconfirmedDeleteTakesTheSizeOfTheOneThatServes(t *testing.T) {
	inWorld(t, func(w *world) {
		product := func(name string) string { return approval("never") + specOf(fleet("fleet", edits{"product": name})) }
		w.Apply(product("Linux/UNIX"))
		w.Intercept(func(call sandbox.Call) *enginetest.Answer {
			if call.Operation != "DeleteGroup" || len(w.Clouds.Writes()) > 1 {
				return nil
			}
			w.Submit(command.Command{Action: command.Scale, Resource: "fleet", Desired: new(7)})
			w.Drop(web, product("Linux/UNIX"))
			return &enginetest.Answer{Status: http.StatusServiceUnavailable, Lands: true}
		})
		w.DropAndSettle(web, product("SUSE Linux"))
		w.Expect(web, status.Ready, "")
		expect.Same(w.T, "revision and sizes", "3: 0 7 20", fmt.Sprint(w.Status(web).Revision, ": ", w.sizes()))
	})
}
