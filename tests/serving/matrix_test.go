package serving_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/sandbox/autoscaling"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/sample"
)

// operation is something that specdrop does to a fleet with a release, a bake, an alarm and a schedule.
type operation struct {
	// ready are the specs that reach ready first. begin then sets the operation going.
	ready []shop
	begin func(r *run)
	// ends is the spec that runs after it, if the fleet is still there.
	ends shop
	// gap is set if there is a time when nothing serves.
	gap bool
}

func version(image, release string) shop { return shop{Image: image, Release: release} }

func copying(release string) shop {
	return shop{Image: "ami-1", Release: release, BlueGreen: "TERMINATE"}
}

func dropping(s shop) func(*run) { return func(r *run) { r.drop(s) } }

var (
	first, second = version("ami-1", "1.zip"), version("ami-2", "2.zip")
	renamed       = shop{Name: "web2", Image: "ami-1", Release: "1.zip"}
)

var operations = map[string]operation{
	"create":           {nil, dropping(first), first, true},
	"roll by revision": {[]shop{first}, dropping(second), second, false},
	"roll by command":  {[]shop{first}, func(r *run) { r.Submit(rollAll) }, first, false},
	"replacement":      {[]shop{first}, func(r *run) { r.drop(renamed); r.Work(0); r.approve() }, renamed, false},
	"blue-green":       {[]shop{copying("1.zip")}, dropping(copying("2.zip")), copying("2.zip"), false},
	"rollback":         {[]shop{first, second}, func(r *run) { r.Submit(rollback) }, first, false},
	"repair":           {[]shop{first}, func(r *run) { r.deleteByHand("web"); r.Wait(time.Minute); r.Submit(repair) }, first, true},
	"delete":           {[]shop{first}, func(r *run) { r.Remove(web); r.Work(0); r.approve() }, shop{}, true},
}

// run is one operation that meets one interruption.
type run struct {
	world
	operation
	// specs holds what each revision is to run.
	specs map[int]shop
	// due is when the schedule runs, once.
	due time.Time
	// hurt is set once someone else has deleted the fleet.
	hurt bool
}

func (r *run) drop(s shop) {
	r.specs[len(r.specs)+1] = s
	const watched = "rollout: {bake: 1m, alarms: [errors]}, customTimeouts: {create: 10m}"
	s.Options, s.ReleaseOptions = watched, watched
	s.More = fmt.Sprintf("schedules: {night: {at: %q, action: scale, resource: fleet, min: 1, desired: 1}}", r.due.UTC().Format(time.RFC3339))
	r.Drop(web, s.String())
}

func (r *run) approve() {
	r.Submit(command.Command{Action: command.Approve, Plan: r.Status(web).Plan.ID})
}

// interruption happens at one stage of an operation. It gives what to check once all is at rest.
type interruption func(r *run) (check func())

var interruptions = map[string]interruption{
	"scale": func(r *run) func() {
		receipt := r.Submit(scaleTo(5))
		return func() { r.expectEnd(r.sizeAfter(r.Outcome(receipt), 5)) }
	},
	"schedule": func(r *run) func() { // The schedule is set for this very moment.
		return func() {
			var outcome *status.Event
			for _, e := range r.events() {
				if e.Command != nil && e.Command.Scheduled {
					outcome = &e
				}
			}
			r.expectEnd(r.sizeAfter(outcome, 1))
		}
	},
	"pause": func(r *run) func() {
		r.Submit(command.Command{Action: command.Pause})
		rollingBack, before := r.ends == first && len(r.ready) == 2, r.rolls()
		return func() {
			if !rollingBack {
				expect.Same(r.T, "rolls, while paused", before, r.rolls())
			}
			r.Do(command.Command{Action: command.Resume})
			r.expectEnd(2)
		}
	},
	"cancel": func(r *run) func() {
		receipt := r.Submit(command.Command{Action: command.Cancel})
		before := r.rolls()
		return func() {
			if r.Outcome(receipt).Command.Outcome == status.Done { // It is refused if it comes before there is anything to cancel.
				expect.Same(r.T, "rolls, after a cancel", before, r.rolls())
			}
			r.recover()
		}
	},
	"rollback": func(r *run) func() {
		receipt := r.Submit(rollback)
		return func() {
			if to := r.Outcome(receipt).Command.To; to == 0 {
				r.expectEnd(2)
			} else {
				r.expectRuns(2, r.specs[to])
			}
		}
	},
	"newer revision": func(r *run) func() {
		newer := r.ends
		newer.Image, newer.Release = "ami-3", "3.zip"
		if r.ends == (shop{}) {
			r.specs[len(r.specs)+1] = shop{}
		}
		r.drop(newer)
		return func() {
			if r.Status(web).Phase == status.Cancelled { // A rollback that is asked for withdraws what has not started.
				r.Do(retry)
			}
			r.approveAll()
			r.expectRuns(2, newer)
		}
	},
	"alarm": func(r *run) func() {
		r.Clouds.SetAlarm("errors", true)
		r.Wake(web)
		rollingBack, phase := len(r.ready) == 2, r.Status(web).Resources["release"].Phase
		return func() {
			if releases := len(r.ready) == 0 || r.ends != r.ready[0]; releases && !rollingBack && r.ends != (shop{}) && phase == status.Applying {
				expect.Same(r.T, "ready, although the release's alarm fired", false, r.Status(web).Phase == status.Ready)
			}
			r.Clouds.SetAlarm("errors", false)
			r.recover()
		}
	},
	"refused calls": func(r *run) func() {
		answers := []enginetest.Answer{enginetest.Unauthorized, enginetest.Empty, enginetest.Forbidden, enginetest.NotFound}
		for _, answer := range answers {
			var met atomic.Bool
			r.Intercept(func(sandbox.Call) *enginetest.Answer {
				if met.Swap(true) {
					return nil
				}
				return &answer
			})
		}
		return func() { r.expectEnd(2) }
	},
	"deletion from outside": func(r *run) func() {
		groups := r.Clouds.AutoScaling().Groups()
		for _, g := range groups {
			if !g.Deleting() {
				r.deleteByHand(g.Name)
				r.hurt = true
			}
		}
		return r.recover
	},
}

// sizeAfter is the size that a scale command has left, which is the spec's if the command was refused or never ran.
func (r *run) sizeAfter(outcome *status.Event, asked int) int {
	r.T.Helper()
	switch {
	case outcome != nil && outcome.Command.Outcome == status.Done:
		return asked
	case outcome != nil && !r.gap:
		r.T.Fatalf("the scale ended as %s: %s", outcome.Command.Outcome, outcome.Message)
	}
	return 2
}

func (r *run) rolls() (n int) {
	for _, operation := range r.Writes() {
		if operation == "StartInstanceRefresh" || operation == "CreateDeployment" {
			n++
		}
	}
	return n
}

func (r *run) approveAll() {
	for range 3 {
		if s := r.Status(web); s.Reason == status.ForApproval || s.Reason == status.Rejected {
			r.approve()
			r.Settle()
		}
	}
}

// recover does what the status asks of an operator, and expects that to be enough.
func (r *run) recover() {
	r.T.Helper()
	r.Wait(2 * time.Minute)
	r.Settle()
	r.expectAllNamed()
	s := r.Status(web)
	switch {
	case len(r.ready) == 2 && s.Phase != status.RolledBack:
		r.Do(rollback)
	case len(r.ready) < 2 && s.Phase != status.Ready && s.Phase != status.Deleted:
		r.Do(retry)
	}
	r.approveAll()
	if r.hurt {
		r.Do(repair)
	}
	r.expectEnd(2)
}

// expectEnd checks that the operation has ended as it would have undisturbed, but for the size.
func (r *run) expectEnd(size int) {
	r.T.Helper()
	if r.ends != (shop{}) {
		r.expectRuns(size, r.ends)
		return
	}
	r.Expect(web, status.Deleted, "")
	expect.Same(r.T, "groups", 0, len(r.Clouds.AutoScaling().Groups()))
}

func (r *run) expectRuns(size int, want shop) {
	r.T.Helper()
	s := r.Status(web)
	g := r.group(r.fleet().ID)
	if s.InForce == nil || s.InForce.Phase != status.Ready || g == nil {
		r.T.Fatalf("it has ended as %s (%s), with the fleet %+v", s.Phase, s.Message, r.fleet())
	}
	expect.Same(r.T, "what serves", fmt.Sprint(size, " ", want.Image, " ", want.Release), r.running(g))
	expect.Same(r.T, "what the deployment group releases to", []string{g.Name}, r.Clouds.CodeDeploy().Groups()[0].AutoScalingGroups)
	expect.Same(r.T, "health", status.Health{State: status.Healthy, Healthy: size, Desired: size}, *r.fleet().Health)
	r.expectAllNamed()
}

var varying = regexp.MustCompile(`(?s)[:(\d].*`)

// stage names what the status shows of each resource, without numbers and details.
func (r *run) stage() string {
	object, err := r.Services.Bucket.Get(r.T.Context(), layout.StatusKey(web), status.MaxBytes)
	if err != nil {
		return "before the first look"
	}
	var s status.Status
	expect.NoError(r.T, json.Unmarshal(object.Body, &s))
	parts := []string{string(s.Phase)}
	for _, key := range slices.Sorted(maps.Keys(s.Resources)) {
		if res := s.Resources[key]; res.Phase == status.Applying {
			parts = append(parts, key+" "+strings.TrimSpace(varying.ReplaceAllString(res.Message, "")))
		}
	}
	if n := len(s.Resources["fleet"].Others); n > 0 {
		parts = append(parts, "beside "+s.Resources["fleet"].Others[0].Message)
	}
	return strings.Join(parts, ", ")
}

// moment is when an operation is first seen in a stage, after so many wake-ups.
type moment struct {
	stage   string
	wakeUps int
	at      time.Time
}

// play calls between before each wake-up of the operation. It also holds that some fleet serves after each that writes.
func play(t *testing.T, op operation, due time.Time, between func(r *run, wakeUps int), end func(r *run)) {
	t.Helper()
	enginetest.Run(t, sandbox.Options{RollBatch: 10 * time.Second, Operation: 5 * time.Second}, func(w *enginetest.World) {
		r := &run{world: world{w}, operation: op, specs: map[int]shop{}, due: due}
		w.SettleFor = 30 * time.Minute
		for _, s := range op.ready {
			r.drop(s)
			r.Settle()
			r.Expect(web, status.Ready, "")
		}
		op.begin(r)
		r.Clouds.ResetCalls()
		wakeUps, writes, advance := 0, 0, w.Worker
		w.Worker = func(ctx context.Context, up wake.Up) error {
			between(r, wakeUps)
			wakeUps++
			err := advance(ctx, up)
			if n := len(r.Writes()); n != writes && !op.gap && !r.hurt {
				writes = n
				serves := func(g *autoscaling.Group) bool { return !g.Deleting() && strings.Contains(r.running(g), ".zip") }
				if !slices.ContainsFunc(r.Clouds.AutoScaling().Groups(), serves) {
					t.Errorf("nothing serves at %s", r.stage())
				}
			}
			return err
		}
		r.Settle()
		end(r)
	})
}

func TestEachOperationMeetsEachInterruptionAtEachStage(t *testing.T) {
	t.Parallel()
	for name, op := range operations {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var moments []moment
			play(t, op, never, func(r *run, wakeUps int) {
				stage := r.stage()
				underWay := wakeUps == 0 && len(op.ready) > 0 || strings.Contains(stage, ",") && wakeUps > 0
				if underWay && !slices.ContainsFunc(moments, func(m moment) bool { return m.stage == stage }) {
					moments = append(moments, moment{stage, wakeUps, time.Now()})
				}
			}, func(r *run) { r.expectEnd(2) })
			expect.Same(t, "it has stages", true, len(moments) > 1)

			for name := range interruptions {
				for i, m := range moments {
					if sample.Has(t, i+len(name)) { // So each interruption has other stages.
						t.Run(name+"/"+m.stage, func(t *testing.T) { interruptAt(t, op, name, m) })
					}
				}
			}
		})
	}
}

// never is when the schedule of a run without one is due.
var never = time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)

func interruptAt(t *testing.T, op operation, interruption string, m moment) {
	t.Helper()
	due := never
	if interruption == "schedule" {
		due = m.at.Truncate(time.Second).Add(time.Second)
	}
	var check func()
	play(t, op, due, func(r *run, wakeUps int) {
		if wakeUps == m.wakeUps {
			check = interruptions[interruption](r)
		}
	}, func(*run) { check() })
}
