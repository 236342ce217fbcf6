package chat

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/specdrop/specdrop/shared/status"
)

// These keep a whole message within the 3,000 characters of a Slack section, which Amazon Q may put it in.
const (
	longestAccount = 1900
	longestCommand = 250
)

// Message is one piece of news. Nothing in it can mention anyone or make a link, and only Account and
// the steps' commands hold users' text. A format still has to show those two as literal text.
type Message struct {
	// ID is the same for each delivery of the event.
	ID    string
	Title string
	// Account says what happened and why, a sentence to a line.
	Account []string
	Steps   []status.Suggestion
}

// Compose words an event for which KindsOf gives a kind.
func Compose(e status.Event) Message {
	return Message{ID: idOf(e), Title: titleOf(e), Account: accountOf(e), Steps: stepsOf(e)}
}

// idOf takes in the time, since a spec's numbers start again if its state is lost.
func idOf(e status.Event) string {
	hash := sha256.Sum256(fmt.Appendf(nil, "%d %d %s", e.Sequence, e.Time.UnixNano(), e.Spec))
	return fmt.Sprintf("%x", hash[:16])
}

func titleOf(e status.Event) string {
	kinds := KindsOf(e)
	switch {
	case e.Command != nil:
		return "A command failed"
	case e.Drift:
		return "Drift"
	case e.Health != nil && e.Health.State == status.Degraded:
		return "A fleet is degraded"
	case e.Health != nil:
		return "A fleet has recovered"
	case e.Phase == status.Invalid:
		return "Invalid spec"
	case e.Phase == status.Waiting:
		return "Waiting for a person"
	case e.Phase == status.RolledBack && slices.Contains(kinds, Failures):
		return "Failed, and rolled back"
	case e.Phase == status.RolledBack:
		return "Rolled back"
	case e.Rollback != nil && e.Phase == status.Failed:
		return "A rollback failed"
	case e.Rollback != nil:
		return "Failed, and the rollback was cut short"
	}
	return "Failed"
}

func accountOf(e status.Event) []string {
	var lines []string
	room := longestAccount
	for _, line := range e.Account() {
		characters := []rune(inert(line))
		if len(characters) > room {
			return append(lines, string(characters[:max(room, 0)])+"…")
		}
		lines, room = append(lines, string(characters)), room-len(characters)-len("\n")
	}
	return lines
}

// stepsOf leaves it to the reader to fill in a name that could not be shown as it is, so that what is pasted is what was meant.
func stepsOf(e status.Event) []status.Suggestion {
	unfit := func(s status.Suggestion) bool {
		hidden := strings.ContainsFunc(s.Command, func(r rune) bool { return !unicode.IsPrint(r) })
		return hidden || inert(s.Command) != s.Command || utf8.RuneCountInString(s.Command) > longestCommand
	}
	if slices.ContainsFunc(e.Suggestions(), unfit) {
		e.Spec = "SPEC"
	}
	return slices.DeleteFunc(e.Suggestions(), unfit)
}

var (
	lookAlikes = strings.NewReplacer("<", "‹", ">", "›", "@", "＠", "#", "＃", "`", "ˋ", "&", "＆", "://", "꞉//")
	// dotBeforeWord may be that of a host's name.
	dotBeforeWord = regexp.MustCompile(`\.\pL[\pL\pN-]+`)
	// specEndings are no top-level domains.
	specEndings = []string{".yaml", ".yml", ".json"}
)

// inert puts look-alikes in place of the characters that make a mention or a link, or that end a code block.
// Escaping would not do: Slack finds mentions and links inside code blocks too, and what Amazon Q escapes is not documented.
func inert(text string) string {
	return dotBeforeWord.ReplaceAllStringFunc(lookAlikes.Replace(text), func(ending string) string {
		if slices.Contains(specEndings, strings.ToLower(ending)) {
			return ending
		}
		return "․" + ending[len("."):]
	})
}
