package cli

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/internal/text"
)

// GitHub takes a comment of up to 65,536 characters. The sections' shares leave room for a job to add a few lines.
const (
	markdownBytes = 62_000
	listBytes     = 6_000
	tableBytes    = 14_000
	oneSpecBytes  = 12_000
	// longestLine keeps one value or message from taking a section's whole share.
	longestLine = 1_200
)

// markdown is the report as a pull request's comment. What users or services wrote appears only
// inside code, where no link, image, mention or markup takes effect.
func (r *planReport) markdown() string {
	var told []*plannedSpec
	var unchanged []string
	for _, planned := range r.Specs {
		if planned.unchanged() {
			unchanged = append(unchanged, planned.Spec)
		} else {
			told = append(told, planned)
		}
	}
	slices.SortStableFunc(told, func(a, b *plannedSpec) int { return cmp.Compare(a.urgency(), b.urgency()) })

	head := "### specdrop plan\n\n**" + r.summary() + "**\n\n" +
		section("**Errors.** Fix these before you merge.", r.faults()) + specTable(told) + section("**Warnings**", r.Warnings) +
		section("**Removed from the bucket**", r.Removed) +
		section("**Left behind.** The folder does not have these, and `--prune` would remove them.", r.LeftBehind)
	tail := ""
	if len(unchanged) > 0 {
		tail = folded(count(len(unchanged), "spec")+" with nothing to report", codeBlock("text", unchanged, listBytes))
	}
	return head + specDetails(told, markdownBytes-len(head)-len(tail)) + tail
}

// urgency puts first what a reviewer must not miss, in case there is no room for the rest.
func (p *plannedSpec) urgency() int {
	return slices.Index([]bool{p.Phase != engine.Planned, p.NeedsApproval, p.Deleted || p.MovedFrom != "", true}, true)
}

func section(title string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return title + "\n\n" + codeBlock("text", lines, listBytes) + "\n"
}

func specTable(specs []*plannedSpec) string {
	if len(specs) == 0 {
		return ""
	}
	rows := make([]string, len(specs))
	for i, p := range specs {
		var notes []string
		if p.NeedsApproval {
			notes = append(notes, "**needs approval**")
		}
		if len(p.Waits) > 0 {
			notes = append(notes, "waits")
		}
		if len(p.Warnings) > 0 {
			notes = append(notes, count(len(p.Warnings), "warning"))
		}
		rows[i] = fmt.Sprintf("| %s | %s | %s |", codeInCell(p.Spec), p.headline(codeInCell), strings.Join(notes, ", "))
	}
	shown := fitting(rows, tableBytes)
	if left := len(rows) - len(shown); left > 0 {
		shown = append(shown, fmt.Sprintf("| and %d more | | |", left))
	}
	return "| Spec | Plan | Notes |\n|---|---|---|\n" + strings.Join(shown, "\n") + "\n\n"
}

// signFirst finds a line's sign, which a diff's colours need in the first column.
var signFirst = regexp.MustCompile(`^( +)([-+!]) `)

func specDetails(specs []*plannedSpec, room int) string {
	var blocks []string
	for _, p := range specs {
		var plain strings.Builder
		if p.printDetails(&printer{w: &plain}); plain.Len() == 0 {
			continue
		}
		var lines []string
		for line := range strings.Lines(plain.String()) {
			lines = append(lines, signFirst.ReplaceAllString(strings.TrimSuffix(line, "\n"), "$2$1 "))
		}
		blocks = append(blocks, folded(codeInHTML(p.Spec)+": "+p.headline(codeInHTML), codeBlock("diff", lines, oneSpecBytes)))
	}
	shown := fitting(blocks, room)
	if left := len(blocks) - len(shown); left > 0 {
		shown = append(shown, fmt.Sprintf("A comment has no room for the details of %s. Run `specdrop plan` to see them.\n\n", count(left, "more spec")))
	}
	return strings.Join(shown, "")
}

// fitting gives the first items that fit in so many bytes, with a line break after each.
func fitting(items []string, room int) []string {
	for i, item := range items {
		if room -= len(item) + 1; room < 0 {
			return items[:i:i]
		}
	}
	return items
}

func folded(summary, body string) string {
	return "<details><summary>" + summary + "</summary>\n\n" + body + "\n</details>\n\n"
}

var backticks = regexp.MustCompile("`+")

// fenceFor is longer than any run of backticks in the text, so that the text cannot end its own code.
func fenceFor(content string, shortest int) string {
	for _, run := range backticks.FindAllString(content, -1) {
		shortest = max(shortest, len(run)+1)
	}
	return strings.Repeat("`", shortest)
}

// codeBlock shows as many as fit.
func codeBlock(language string, lines []string, room int) string {
	safe := make([]string, len(lines))
	for i, line := range lines {
		safe[i] = oneLine(line)
	}
	shown := fitting(safe, room)
	if left := len(lines) - len(shown); left > 0 {
		shown = append(shown, "… and "+count(left, "more line"))
	}
	content := strings.Join(shown, "\n")
	fence := fenceFor(content, 3)
	return fence + language + "\n" + content + "\n" + fence + "\n"
}

// longRun is where a run of backticks is cut, as renderers take no fence or span of any length.
var longRun = regexp.MustCompile("(`{30})`+")

func oneLine(line string) string {
	return longRun.ReplaceAllString(text.Shorten(escapeControls(line), longestLine), "$1…")
}

// pipeEscaper is needed as a table's row is split at pipes even inside code. Renderers disagree about one after two backslashes.
var pipeEscaper = strings.NewReplacer(`\|`, `\\u007c`, `|`, `\|`)

func codeInCell(name string) string {
	name = pipeEscaper.Replace(oneLine(name))
	fence := fenceFor(name, 1)
	if len(fence) > 1 {
		name = " " + name + " "
	}
	return fence + name + fence
}

// codeInHTML is for a summary, in which Markdown is not read.
func codeInHTML(name string) string { return "<code>" + html.EscapeString(oneLine(name)) + "</code>" }
