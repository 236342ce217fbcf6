package kinds_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/effects"
	"github.com/specdrop/specdrop/tests/expect"
)

type ending struct {
	// state is all that a run leaves behind, as JSON without the times at which things happened.
	state []byte
	// toldEarly is set if the clouds still changed after the last event was published.
	toldEarly bool
}

// finish lets the worker come to rest, and then the clouds.
func (w *journalledWorld) finish() ending {
	w.T.Helper()
	var cloudsWhenTold []byte
	limit := time.Now().Add(30 * time.Minute)
	for due, waking := w.Services.NextDue(); waking; due, waking = w.Services.NextDue() {
		if due.After(limit) && hasDegradedFleet(w.Status(w.Spec)) { // It is looked at for as long as it stays so.
			break
		}
		if due.After(limit) {
			w.T.Fatalf("the worker does not come to rest: %+v", w.Status(w.Spec))
		}
		told := len(w.Services.Notices())
		if w.Wait(max(time.Until(due), 0)); len(w.Services.Notices()) > told && w.Status(w.Spec).Phase != status.Applying {
			cloudsWhenTold = w.describe(everythingIn(w.Clouds))
		}
	}
	time.Sleep(time.Until(limit))
	clouds := w.describe(everythingIn(w.Clouds))
	return ending{toldEarly: cloudsWhenTold != nil && !bytes.Equal(cloudsWhenTold, clouds), state: w.describe(map[string]any{
		"clouds": json.RawMessage(clouds),
		"writes": w.writeCounts(),
		"items":  w.itemsLeft(),
		"specs":  w.specsLeft(),
	})}
}

func hasDegradedFleet(s status.Status) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.Resources)), func(r status.Resource) bool {
		return r.Health != nil && r.Health.State == status.Degraded
	})
}

// differences lists the values that only one of two endings has, each with its path. The order of keys does not count.
func (w *journalledWorld) differences(want, got []byte) string {
	if bytes.Equal(want, got) {
		return ""
	}
	sides := map[string]string{}
	var walk func(side, path string, value any)
	walk = func(side, path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, inner := range value {
				walk(side, path+"."+key, inner)
			}
		case []any:
			for i, inner := range value {
				walk(side, fmt.Sprintf("%s[%d]", path, i), inner)
			}
		default:
			sides[fmt.Sprint(path, " = ", value)] += side
		}
	}
	for side, text := range map[string][]byte{"-": want, "+": got} {
		var value any
		expect.NoError(w.T, json.Unmarshal(text, &value))
		walk(side, "", value)
	}
	var report strings.Builder
	for _, line := range slices.Sorted(maps.Keys(sides)) {
		if len(sides[line]) == 1 {
			fmt.Fprintln(&report, sides[line], line)
		}
	}
	return report.String()
}

// incidental matches times, as text and in seconds, the random marker in a deployment's description, and specdrop's name for a recycle.
var incidental = regexp.MustCompile(`2000-01-\d\dT[\d:.]+|\b946\d{6}[\d.]*|\[specdrop [\da-f-]+]|recycle-\w+-i-\w+`)

var instanceID = regexp.MustCompile(`\bi-[\da-f]{17}`)

func (w *journalledWorld) describe(value any) []byte {
	w.T.Helper()
	text, err := json.Marshal(value)
	expect.NoError(w.T, err)
	if w.racing { // A roll that is being stopped goes on for a while, and uses up ids.
		text = instanceID.ReplaceAll(text, nil)
	}
	return incidental.ReplaceAll(text, []byte("0"))
}

func everythingIn(box *sandbox.Sandbox) map[string]any {
	scaling, deploy, spot, manager := box.AutoScaling(), box.CodeDeploy(), box.Spot(), box.DeploymentManager()
	return map[string]any{
		"autoscaling":       []any{scaling.Groups(), scaling.LaunchConfigurations(), scaling.LaunchTemplates()},
		"cloudwatch":        box.CloudWatch().Alarms(),
		"elbv2":             box.LoadBalancing().TargetGroups(),
		"codedeploy":        []any{deploy.Applications(), deploy.Configs(), deploy.Groups(), deploy.Deployments()},
		"spot":              []any{spot.Groups(), spot.ManagedInstances(), spot.MrScalers(), spot.Oceans(), spot.LaunchSpecs(), spot.Deallocations()},
		"deploymentmanager": []any{manager.Deployments(), manager.Abandoned()},
		"inframanager":      box.InfraManager().Deployments(),
	}
}

func cloudWrites(entries []effects.Entry) (operations []string) {
	for _, e := range entries {
		if e.Kind == effects.CloudCall && e.Lasting {
			operations = append(operations, e.Operation)
		}
	}
	return operations
}

var repeatable = regexp.MustCompile(`(?i)delete|^StopDeployment$`)

// writeCounts has a 1 for each write that may be sent again after a crash.
func (w *journalledWorld) writeCounts() map[string]int {
	counts := map[string]int{}
	for _, operation := range cloudWrites(w.journal.Entries()) {
		if counts[operation]++; repeatable.MatchString(operation) || operation == w.resends {
			counts[operation] = 1
		}
	}
	return counts
}

// itemsLeft counts the items of each sort that would stay for ever, such as claims, waiting commands and listeners.
func (w *journalledWorld) itemsLeft() map[string]int {
	stored := map[platform.Key]bool{}
	for _, entry := range w.journal.Entries() {
		for _, op := range entry.Ops {
			if entry.Lasting && op.Action != platform.Check {
				stored[op.Key] = op.Action == platform.Put && op.Expires.IsZero()
			}
		}
	}
	counts := map[string]int{}
	for key, present := range stored {
		sort, _, _ := strings.Cut(key.Partition, "#")
		if sort == "spec" {
			sort, _, _ = strings.Cut(key.Sort, "#")
		}
		if present && sort != "history" {
			counts[sort]++
		}
	}
	expect.Equivalent(w.T, "claims, one for each record", counts["record"], counts["claim"])
	return counts
}

type specEnding struct {
	Status  status.Status
	Records map[string]recordEnding
	// Results are the history's events, but for steps on the way.
	Results []string
}

type recordEnding struct {
	state.Record
	Contents state.Contents
}

func (w *journalledWorld) specsLeft() map[string]specEnding {
	ctx, store := w.T.Context(), state.New(w.Services.Store, w.Services.Blobs)
	names, err := store.Specs(ctx)
	expect.NoError(w.T, err)
	endings := map[string]specEnding{}
	for _, name := range names {
		ending := specEnding{Status: w.Status(name), Records: map[string]recordEnding{}, Results: w.results(name)}
		ending.Status.Sequence = 0
		stored, err := store.Load(ctx, name)
		expect.NoError(w.T, err)
		for _, r := range stored.Records() {
			claim, err := store.ReadClaim(ctx, r.Address)
			expect.NoError(w.T, err)
			expect.Equivalent(w.T, "the owner of "+r.Key, name, claim.Spec)
			// Adopting an object reads it, so a record may know more of it after a crash.
			r.Serial, r.UpdatedBy, r.Outputs, r.ReadBack = 0, 0, nil, false
			r.Stamp = "" // A create's reply has one, but the list that finds its object does not. That costs one read.
			ending.Records[r.Key+" "+r.ID] = recordEnding{*r, r.Contents}
		}
		expect.Equivalent(w.T, "resources with a record", keysOf(stored.Records()), slices.Sorted(maps.Keys(ending.Status.Resources)))
		endings[name] = ending
	}
	return endings
}

func keysOf(records []*state.Record) (keys []string) {
	for _, r := range records {
		keys = append(keys, r.Key)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// results also checks that each event was published.
func (w *journalledWorld) results(name string) (results []string) {
	events, err := w.Engine.History(w.T.Context(), name, 0, 100)
	expect.NoError(w.T, err)
	notices := w.Services.Notices()
	for i, e := range events {
		body := e.Notice().Body
		if !slices.ContainsFunc(notices, func(n platform.Notice) bool { return n.Body == body }) {
			w.T.Errorf("nobody was told of %s", body)
		}
		if e.Command != nil {
			results = append(results, fmt.Sprint(*e.Command, e.Message))
		} else if i == 0 || !slices.Contains([]status.Phase{status.Applying, status.RollingBack, status.Waiting}, e.Phase) {
			results = append(results, fmt.Sprint(e.Revision, e.Phase, e.Reason))
		}
	}
	slices.Sort(results)
	return results
}
