package status

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/specdrop/specdrop/shared/internal/text"
	"github.com/specdrop/specdrop/shared/platform"
)

const (
	longestLine  = 1000
	longestValue = 80
)

// Notice is the event as the results topic carries it, with attributes to filter by.
//
// The body opens with "text", a sentence to a line, for those who get it by email. SNS could
// send them a text of their own, but it drops the attributes of a message that has several.
func (e Event) Notice() platform.Notice {
	fields, _ := json.Marshal(e) // It holds only text, numbers and a time.
	notice := platform.Notice{Subject: e.Headline() + ": " + e.Spec, Attributes: e.attributes()}
	var lines []string
	for _, sentence := range e.Sentences() {
		lines = append(lines, `  "`+strings.ReplaceAll(sentence, `\`, `\\`)+`"`)
	}
	notice.Body = fmt.Sprintf("{\"text\": [\n%s\n],\n%s", strings.Join(lines, ",\n"), fields[1:])
	if _, err := notice.Clean(); err != nil { // The text must not keep the event from being told.
		notice.Body = string(fields)
	}
	return notice
}

func (e Event) attributes() map[string]string {
	attributes := map[string]string{"spec": e.Spec, "phase": string(e.Phase), "reason": string(e.Reason)}
	if c := e.Command; c != nil {
		attributes["action"], attributes["outcome"] = c.Action, string(c.Outcome)
		if c.Scheduled {
			attributes["scheduled"] = "true"
		}
	}
	if e.Health != nil {
		attributes["health"], attributes["resource"] = string(e.Health.State), e.Resource
	}
	if e.Drift {
		attributes["drift"] = "true"
	}
	return attributes
}

// Sentences tell a person what happened, and what to run next. Each is one printable line without double quotes.
func (e Event) Sentences() []string {
	lines := e.Account()
	for _, next := range e.Suggestions() {
		lines = append(lines, next.Purpose+": "+next.Command)
	}
	return lines
}

// Account is the part of Sentences that says what happened, and why.
func (e Event) Account() []string {
	lines := []string{e.opening()}
	if e.Message != "" {
		lines = append(lines, "Details: "+e.Message)
	}
	if h := e.Health; h != nil && !strings.Contains(e.Message, h.Cause) {
		lines = append(lines, "The cause: "+h.Cause)
	}
	if r := e.Rollback; r != nil && e.Revision == r.To && e.Phase != Ready && r.Failure != "" {
		lines = append(lines, fmt.Sprintf("It was to take the place of revision %d, which failed: %s", r.From, r.Failure))
	}
	if c := e.Command; c != nil && c.Reason != "" {
		lines = append(lines, "The sender's reason: "+c.Reason)
	}
	if len(e.Changes) > 0 {
		lines = append(lines, "Changes:")
	}
	for _, change := range e.Changes {
		lines = append(lines, change.sentences()...)
	}
	for i, line := range lines {
		lines[i] = plain(text.ShortenWith(line, longestLine, "..."))
	}
	return lines
}

func (e Event) opening() string {
	subject := fmt.Sprintf("Revision %d of %s", e.Revision, e.Spec)
	switch {
	case e.Release != 0:
		subject = e.Subject(e.Spec)
	case e.Revision == 0 && e.Reason == ForData: // Only a revision or a job runs checks.
		subject = "A command for " + e.Spec
	case e.Revision == 0:
		subject = "The upload of " + e.Spec
	}
	switch {
	case e.Command != nil:
		return e.Command.sentence(e.Spec)
	case e.Drift:
		return fmt.Sprintf("There is news of drift in %s.", e.Spec)
	case e.Health != nil:
		return e.Health.sentence(e.Resource, e.Spec)
	case e.Phase == Waiting:
		return fmt.Sprintf("%s waits for %s.", subject, cmp.Or(awaited[e.Reason], string(e.Reason)))
	}
	return fmt.Sprintf("%s %s.", subject, cmp.Or(phrases[e.Phase], "is "+string(e.Phase)))
}

var phrases = map[Phase]string{
	Invalid:     "is invalid, and has changed nothing",
	Applying:    "is being applied",
	Failed:      "has failed",
	RollingBack: "is being rolled back",
	RolledBack:  "has been rolled back",
	Deleted:     "has deleted the spec",
}

var awaited = map[Reason]string{
	ForNewer:     "a newer revision, which changes the same resources",
	ForLookUp:    "a look-up to be answered",
	ForFreeze:    "the end of a freeze",
	ForAlarm:     "an alarm to clear",
	Paused:       "the end of a pause",
	ForFile:      "a file",
	ForOwner:     "another spec to let go of an object",
	ForContinue:  "the word to shift traffic",
	ForCapacity:  "instances",
	ForData:      "the data that a check needs",
	ForReference: "the outputs of another spec",
	ForMember:    "a member to be put right",
	Held:         "a member that a direct set holds",
	Ambiguous:    "someone to tell look-alikes apart",
	Rejected:     "someone to confirm it, as it would roll out again what was rolled back",
}

func (h Health) sentence(resource, spec string) string {
	state := cmp.Or(map[HealthState]string{Healthy: "healthy again", Unknown: "of unknown health"}[h.State], string(h.State))
	return fmt.Sprintf("The fleet %s of %s is %s, with %d healthy of %d desired.", resource, spec, state, h.Healthy, h.Desired)
}

func (c Command) sentence(spec string) string {
	subject := "A message"
	switch {
	case c.Scheduled:
		subject = "The scheduled command " + c.Action
	case c.Action != "":
		subject = "The command " + c.Action
	}
	if c.Origin != "" {
		subject += " from " + c.Origin
	}
	if spec != "" {
		subject += " for " + spec
	}
	return fmt.Sprintf("%s %s.", subject, map[Outcome]string{Done: "is done", Refused: "was refused", Unsuccessful: "has failed"}[c.Outcome])
}

func (c Change) sentences() []string {
	line := fmt.Sprintf("- %s %s", c.Action, cmp.Or(c.Resource, "the spec"))
	if c.Destructive {
		line += " (destructive)"
	}
	if c.Rolls {
		line += " (rolls)"
	}
	if c.Reason != "" {
		line += ": " + c.Reason
	}
	lines := []string{line}
	side := func(value string) string { return cmp.Or(text.ShortenWith(value, longestValue, "..."), "nothing") }
	for _, p := range c.Properties {
		if p.Old == "" {
			lines = append(lines, fmt.Sprintf("    %s: %s", p.Name, side(p.New)))
		} else {
			lines = append(lines, fmt.Sprintf("    %s: from %s to %s", p.Name, side(p.Old), side(p.New)))
		}
	}
	return lines
}

// plain keeps a user's text from starting a line of its own, and spares the reader most of JSON's escapes.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '"':
			return '\''
		case !unicode.IsPrint(r):
			return ' '
		}
		return r
	}, text)
}
