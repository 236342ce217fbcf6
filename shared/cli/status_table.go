package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"

	"github.com/specdrop/specdrop/shared/cli/estate"
	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/status"
)

// widestRunning keeps the columns after it in sight. The spec's own status has all of the text.
const widestRunning = 48

// statusTable is one run of `specdrop status` for several specs.
type statusTable struct {
	app *app
	// glob is empty for every spec.
	glob                 string
	onlyProblems, asJSON bool
}

func (t statusTable) run(ctx context.Context, s *site) error {
	reader, total := estate.NewReader(s.Platform.Bucket, s.prefix), 0
	reader.Only = func(names []string) ([]string, error) {
		if total = len(names); t.glob == "" {
			return names, nil
		}
		return command.Command{Spec: t.glob}.Specs(names)
	}
	matched, err := reader.Read(ctx)
	if err != nil {
		return err
	}
	all, unread := splitEntries(matched)
	shown := slices.DeleteFunc(slices.Clone(matched), func(e estate.Entry) bool { return t.onlyProblems && len(e.Problems()) == 0 })
	switch {
	case t.asJSON:
		statuses, _ := splitEntries(shown)
		err = printJSON(t.app.out, statuses)
	case len(matched) == 0:
		t.app.out.printf("No spec has a status yet.")
	default:
		estate.ProblemsFirst(shown)
		t.printRows(shown)
		t.printProblems(shown)
		t.printTotals(matched, total, shown)
	}
	return cmp.Or(err, unread, exitWith(exitForAll(all)))
}

// splitEntries gives the statuses that could be read, and an error for each of the rest.
func splitEntries(entries []estate.Entry) (all []status.Status, unread error) {
	all = make([]status.Status, 0, len(entries))
	for _, e := range entries {
		if e.Err != nil {
			unread = errors.Join(unread, e.Err)
		} else {
			all = append(all, e.Status)
		}
	}
	return all, unread
}

func (t statusTable) printRows(entries []estate.Entry) {
	if len(entries) == 0 {
		return
	}
	var heading []styled
	for _, title := range []string{"SPEC", "PHASE", "RUNNING", "HEALTHY", "DRIFT", "PAUSED", "AGE"} {
		heading = append(heading, paint(color.Faint, "%s", title))
	}
	rows := [][]styled{heading}
	for _, e := range entries {
		rows = append(rows, statusRow(e))
	}
	t.app.out.table(rows)
	t.app.out.printf("")
}

func statusRow(e estate.Entry) []styled {
	s, name, none := e.Status, paint(color.Bold, "%s", e.Name), paint(color.Faint, "-")
	if e.Err != nil {
		return []styled{name, paint(color.FgRed, "unreadable"), none, none, none, none, none}
	}
	running, healthy, drift, paused, age := none, none, none, none, none
	if text := estate.Running(s); text != "" {
		running = unstyled(text).clip(widestRunning)
	}
	switch h := estate.Health(s); {
	case h == nil:
	case h.State == status.Unknown && h.Healthy >= h.Desired: // The counts would read as good news.
		healthy = paint(color.FgYellow, "unknown")
	default:
		healthy = paint(healthColours[h.State], "%d/%d", h.Healthy, h.Desired)
	}
	if n := estate.Drifted(s); n > 0 {
		drift = paint(color.FgYellow, "%d", n)
	}
	if s.Paused != nil {
		paused = paint(color.FgYellow, "yes")
	}
	if !s.UpdatedAt.IsZero() {
		age = unstyled(ageText(time.Since(s.UpdatedAt)))
	}
	return []styled{name, standingText(status.Condition{Phase: s.Phase, Reason: s.Reason}), running, healthy, drift, paused, age}
}

var healthColours = map[status.HealthState]color.Attribute{status.Healthy: color.FgGreen, status.Degraded: color.FgRed, status.Unknown: color.FgYellow}

// ageText has one unit, rounded down.
func ageText(age time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case age < time.Minute:
		return fmt.Sprintf("%ds", max(age, 0)/time.Second)
	case age < time.Hour:
		return fmt.Sprintf("%dm", age/time.Minute)
	case age < 2*day:
		return fmt.Sprintf("%dh", age/time.Hour)
	}
	return fmt.Sprintf("%dd", age/day)
}

var severityColours = map[estate.Severity]color.Attribute{estate.Failure: color.FgRed, estate.Attention: color.FgYellow}

// printProblems gives each problem one line. `why` has the rest.
func (t statusTable) printProblems(entries []estate.Entry) {
	const widest = 160
	printed := false
	for _, e := range entries {
		for _, p := range e.Problems() {
			if e.Err == nil { // That goes to standard error.
				line := slices.Concat(paint(color.Bold, "%s", e.Name), unstyled(": "), problemLabel(p), unstyled(strings.TrimSuffix(": "+p.Cause, ": ")))
				t.app.out.print(t.app.out.fit(line.clip(widest)))
				printed = true
			}
		}
	}
	if printed {
		t.app.out.printf("")
	}
}

func problemLabel(p estate.Problem) styled {
	label := paint(severityColours[p.Severity], "%s", p.Text)
	if p.Resource != "" {
		label = append(label, unstyled(" in "+p.Resource)...)
	}
	return label
}

// printTotals takes how many specs there are in all, and those that the table has shown, in its order.
func (t statusTable) printTotals(matched []estate.Entry, total int, shown []estate.Entry) {
	var phases, parts []string
	byPhase, problems, fleets := map[string]int{}, 0, status.Health{}
	for _, e := range matched {
		phase := cmp.Or(string(e.Status.Phase), "unreadable")
		if byPhase[phase]++; byPhase[phase] == 1 {
			phases = append(phases, phase)
		}
		problems += min(len(e.Problems()), 1)
		if h := estate.Health(e.Status); h != nil {
			fleets.Healthy, fleets.Desired = fleets.Healthy+h.Healthy, fleets.Desired+h.Desired
		}
	}
	slices.SortFunc(phases, func(a, b string) int { return cmp.Or(byPhase[b]-byPhase[a], strings.Compare(a, b)) })
	for _, phase := range phases {
		parts = append(parts, fmt.Sprintf("%d %s", byPhase[phase], phase))
	}
	line := count(len(matched), "spec")
	if t.glob != "" {
		line = fmt.Sprintf("%d of %s", len(matched), count(total, "spec"))
	}
	line += ": " + strings.Join(parts, ", ") + "."
	if fleets.Desired > 0 {
		line += fmt.Sprintf(" %d of %d instances healthy.", fleets.Healthy, fleets.Desired)
	}
	if problems == 0 {
		t.app.out.printf("%s No problems.", line)
		return
	}
	t.app.out.printf("%s %d with problems.", line, problems)
	if i := slices.IndexFunc(shown, func(e estate.Entry) bool { return e.Err == nil && len(e.Problems()) > 0 }); i >= 0 {
		t.app.out.printf("For the cause and what to type: %s", t.app.suggestion("why", shown[i].Name))
	}
}
