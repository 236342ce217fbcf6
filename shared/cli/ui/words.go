package ui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/status"
)

// Tone says how something stands. It is a class in the style sheet, which gives it a colour and a mark.
type Tone string

const (
	Bad   Tone = "bad"
	Warn  Tone = "warn"
	Busy  Tone = "busy"
	Good  Tone = "good"
	Quiet Tone = "quiet"
)

// rank is lowest for what needs attention most.
func (t Tone) rank() int { return slices.Index([]Tone{Bad, Warn, Busy, Good, Quiet}, t) }

var (
	phaseTones = map[status.Phase]Tone{
		status.Ready: Good, status.Applying: Busy, status.Waiting: Warn, status.RollingBack: Warn,
		status.Invalid: Bad, status.Failed: Bad, status.RolledBack: Bad, status.Cancelled: Bad,
	}
	verdictTones = map[status.Verdict]Tone{status.Pass: Good, status.Fail: Bad}
	actionTones  = map[status.Action]Tone{status.Create: Good, status.Update: Warn, status.Replace: Bad, status.Delete: Bad, status.Weaken: Bad}
)

func toneOf(phase status.Phase) Tone { return cmp.Or(phaseTones[phase], Quiet) }

func verdictTone(verdict status.Verdict) Tone { return cmp.Or(verdictTones[verdict], Warn) }

func healthTone(h status.Health) Tone {
	switch h.State {
	case status.Healthy:
		return Good
	case status.Degraded:
		return Bad
	}
	return Warn
}

// healthText gives no counts that are old and would read as good news.
func healthText(h status.Health) string {
	if h.State == status.Unknown && h.Healthy >= h.Desired {
		return "health unknown"
	}
	return fmt.Sprintf("%d/%d healthy", h.Healthy, h.Desired)
}

// mostPips is how many instances are drawn one by one.
const mostPips = 10

// pips has a mark for each instance that is desired, or for each tenth of them. It is true for a healthy one.
func pips(h status.Health) []bool {
	if h.State == status.Unknown && h.Healthy >= h.Desired {
		return nil
	}
	marks := make([]bool, min(max(h.Desired, 0), mostPips))
	for i := range marks {
		marks[i] = (i+1)*h.Desired <= h.Healthy*len(marks)
	}
	return marks
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (s *server) specURL(name string) string {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		parts[i] = url.PathEscape(part)
	}
	return "/" + s.Token + "/specs/" + strings.Join(parts, "/")
}

// functions are those that the templates call.
func (s *server) functions() template.FuncMap {
	return template.FuncMap{
		"home":        func() string { return "/" + s.Token + "/" },
		"specURL":     s.specURL,
		"commandLine": s.Wording.CommandLine,
		"diff":        s.Wording.Diff,
		"tone":        toneOf,
		"verdictTone": verdictTone,
		"actionTone":  func(action status.Action) Tone { return cmp.Or(actionTones[action], Busy) },
		"healthTone":  healthTone,
		"healthText":  healthText,
		"pips":        pips,
		"plural":      plural,
		"folder":      func(name string) string { return name[:strings.LastIndex(name, "/")+1] },
		"file":        func(name string) string { return name[strings.LastIndex(name, "/")+1:] },
		"kind":        func(token string) string { return token[strings.LastIndex(token, ":")+1:] },
		"words":       func(line string) []string { return strings.Split(line, " ") },
		"spoken":      spoken,
		"unquoted":    unquoted,
		"json":        jsonText,
		"iso":         func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"clock":       clock,
		"prose":       prose,
		"duration":    func(d time.Duration) string { return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String()) },
	}
}

// spoken turns a phase such as rolledBack into words.
func spoken(phase any) string { return strings.Replace(fmt.Sprint(phase), "Back", " back", 1) }

func clock(t time.Time) string { return t.UTC().Format("2 Jan 2006 15:04:05 MST") }

var timeInMessage = regexp.MustCompile(` \d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)

// prose writes the times in a message as the rest of the page does.
func prose(message string) string {
	return timeInMessage.ReplaceAllStringFunc(message, func(found string) string {
		t, err := time.Parse(" "+time.RFC3339, found)
		if err != nil {
			return found
		}
		return " " + clock(t)
	})
}

// unquoted shows JSON text without its quotes, and any other value as it is.
func unquoted(value string) string {
	var text string
	if json.Unmarshal([]byte(value), &text) != nil {
		return value
	}
	return cmp.Or(text, value)
}

func jsonText(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // The template does that.
	err := encoder.Encode(value)
	return strings.TrimSpace(text.String()), err
}
