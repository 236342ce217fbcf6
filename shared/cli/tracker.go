package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fatih/color"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/specdrop/specdrop/shared/status"
)

// tracker is given statuses again and again, and prints what has changed. In a window, each roll is a bar instead, and each pipeline a drawing.
type tracker struct {
	out  *printer
	told map[trackedFact]string
	// seen are each spec's resources, as of its last status.
	seen map[string]map[string]status.Resource
	// phases are each spec's phase, as of its last status.
	phases map[string]status.Phase
	// pipelines are those that have been shown, as of their last status.
	pipelines map[string]status.Pipeline
}

type trackedFact struct{ spec, about string }

func newTracker(out *printer) *tracker {
	return &tracker{
		out: out, told: map[trackedFact]string{}, seen: map[string]map[string]status.Resource{},
		phases: map[string]status.Phase{}, pipelines: map[string]status.Pipeline{},
	}
}

// tell prints a line unless it was the last about that fact, and reports whether it did.
func (t *tracker) tell(spec, about string, line styled) bool {
	fact, text := trackedFact{spec, about}, line.render(false)
	if t.told[fact] == text {
		return false
	}
	t.told[fact] = text
	t.out.print(line)
	return true
}

func (t *tracker) headline(s status.Status) (changed bool) {
	return t.tell(s.Spec, "phase", statusLine(s))
}

// show reports whether the headline has changed. A start comes before what it sets going, and an end after.
func (t *tracker) show(s status.Status) (changed bool) {
	if len(s.Stages) > 0 {
		return t.showPipeline(s)
	}
	delete(t.pipelines, s.Spec)
	if atRest(s.Phase) && t.seen[s.Spec] != nil {
		t.resources(s)
		return t.headline(s)
	}
	defer t.resources(s)
	if atRest(s.Phase) || !slices.ContainsFunc(slices.Collect(maps.Values(s.Resources)), hasBar) {
		return t.headline(s)
	}
	// The message repeats the rolls' progress, so only a new phase is news.
	bare := s
	bare.Message = ""
	if s.Phase == status.Applying {
		s = bare
	}
	return !strings.HasPrefix(t.told[trackedFact{s.Spec, "phase"}], statusLine(bare).render(false)) && t.headline(s)
}

func (t *tracker) resources(s status.Status) {
	before, phaseBefore := t.seen[s.Spec], cmp.Or(t.phases[s.Spec], s.Phase)
	t.seen[s.Spec], t.phases[s.Spec] = s.Resources, s.Phase
	if t.out.window != nil {
		t.out.pin(append(t.drawings(), t.bars()...))
	}
	for _, key := range slices.Sorted(maps.Keys(s.Resources)) {
		r := s.Resources[key]
		was, known := before[key]
		if known {
			printNewVerdicts(t.out, s.Spec+" "+key, was.Checks, r.Checks)
		}
		switch {
		case hasBar(r) && t.out.window != nil:
		case known && (was.Condition != r.Condition || hasBar(was) != hasBar(r)), !known && !isIdle(r):
			t.out.print(paint(unpainted, "  %s %s: ", s.Spec, key), resourceText(phaseBefore, s.Phase, r.Condition))
		}
	}
}

// resourceText does not call a resource ready while its revision is going wrong, where that would read as success.
// An end that the revision had come to before says nothing of later work, such as a roll command's.
func resourceText(was, is status.Phase, r status.Condition) styled {
	switch {
	case is == status.RollingBack || is == status.RolledBack && was != is:
		return restoringText(r)
	case r.Phase == status.Ready && (is == status.Failed || is == status.Cancelled) && was != is:
		return slices.Concat(unstyled("done"), explanation(r.Message))
	}
	return standingText(r)
}

// restoringText is standingText for what a rollback is putting back.
func restoringText(c status.Condition) styled {
	switch c.Phase {
	case status.Ready:
		return slices.Concat(paint(color.FgYellow, "restored"), explanation(c.Message))
	case status.Applying:
		return slices.Concat(paint(color.FgYellow, "restoring"), explanation(c.Message))
	}
	return standingText(c)
}

// showPipeline gives a release that is moving no line but its first. The drawing, or in a pipe the stages' lines, say the rest.
func (t *tracker) showPipeline(s status.Status) (changed bool) {
	before, known := t.pipelines[s.Spec]
	t.pipelines[s.Spec] = s.Pipeline
	if !atRest(s.Phase) {
		s.Message = ""
		changed = t.headline(s)
	}
	t.resources(s)
	for _, stage := range s.Stages {
		line := slices.Concat(paint(unpainted, "  %s %s: ", s.Spec, stage.Name), stageText(s.Pipeline, stage))
		if t.out.window != nil || !known && stage.Phase == status.Pending {
			t.told[trackedFact{s.Spec, "stage " + stage.Name}] = line.render(false)
		}
		if returned(before, stage) && t.out.window == nil {
			t.told[trackedFact{s.Spec, "stage " + stage.Name}] = line.render(false)
			t.out.print(paint(unpainted, "  %s %s: ", s.Spec, stage.Name), releaseLabel(s.Pipeline, stage.Release), spaces(2), restoringText(stage.Condition))
		}
		t.tell(s.Spec, "stage "+stage.Name, line)
	}
	for _, release := range s.Releases { // An older one may come to need a person.
		if release.Number != s.Revision && release.Phase == status.Waiting {
			changed = t.tell(s.Spec, fmt.Sprint("release ", release.Number), statusLine(aboutRelease(s, release.Number))) || changed
		}
	}
	return t.headline(s) || changed
}

// returned reports whether a stage has gone back to an earlier release.
func returned(before status.Pipeline, stage status.Stage) bool {
	return stage.Release != 0 && slices.ContainsFunc(before.Stages, func(was status.Stage) bool { return was.Name == stage.Name && was.Release > stage.Release })
}

func (t *tracker) drawings() (rows []styled) {
	for _, name := range slices.Sorted(maps.Keys(t.pipelines)) {
		if len(t.seen) > 1 {
			rows = append(rows, paint(color.Bold, "%s", name))
		}
		rows = append(rows, drawStages(t.pipelines[name], false, nil)...)
	}
	return rows
}

// leaveStages prints the drawings as they are now, so that they stay in the window.
func (t *tracker) leaveStages() {
	if t.out.window == nil {
		return
	}
	t.close()
	for _, row := range t.drawings() {
		t.out.print(row)
	}
}

func isIdle(r status.Resource) bool { return r.Phase == status.Ready || r.Phase == status.Pending }

// hasBar leaves out a roll that is only owed.
func hasBar(r status.Resource) bool { return r.Roll != nil && r.Phase == status.Applying }

// close takes the bars away.
func (t *tracker) close() { t.out.pin(nil) }

func (t *tracker) bars() []styled {
	var labels []styled
	var rolling []status.Resource
	widest := 0
	for _, spec := range slices.Sorted(maps.Keys(t.seen)) {
		for _, key := range slices.Sorted(maps.Keys(t.seen[spec])) {
			r := t.seen[spec][key]
			if !hasBar(r) {
				continue
			}
			if len(t.seen) > 1 {
				key = spec + " " + key
			}
			labels, rolling = append(labels, unstyled(key)), append(rolling, r)
			widest = max(widest, unstyled(key).width())
		}
	}
	// In a narrow window the note gives way first, then the bar, and then the label.
	const margins, shortestLabel, shortestBar, longestBar = 9, 6, 12, 32
	columns, _ := t.out.window()
	widest = min(widest, max(columns-margins-shortestBar, shortestLabel))
	rows := make([]styled, len(labels))
	for i, r := range rolling {
		label, percent := labels[i].clip(widest), min(max(r.Roll.Percent, 0), 100)
		rows[i] = slices.Concat(spaces(2), label, spaces(widest-label.width()+1),
			progressBar(percent, min(columns-widest-margins, longestBar)), paint(unpainted, " %3d%%", percent))
		if note := r.RollDetail; note != "" && rows[i].width()+2 < columns {
			rows[i] = append(rows[i], paint(color.Faint, " %s", note)...)
		}
	}
	return rows
}

// progressBar uses only the library's drawing, since the printer alone writes to the terminal.
func progressBar(percent, width int) styled {
	var bar strings.Builder
	progress := decor.Statistics{AvailableWidth: width, Total: 100, Current: int64(percent), Completed: percent == 100}
	_ = mpb.BarStyle().Build().Fill(&bar, progress) // A Builder takes every write.
	return paint(color.FgCyan, "%s", &bar)
}
