package cli

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

// The engine gives a message as one line: facts joined by semicolons, each a chain of causes joined by colons.
// That suits a status file and a log. This file lays a long one out for a person:
//
//	web.yaml revision 3: rolledBack
//	  fleet: roll 61fd1f8b failed: the instance refresh stopped:
//	    The instance i-09, launched from ami-22, failed its health checks.
//	  revision 2 is restored

const (
	// widestLine holds in a pipe, and in a window that is wider.
	widestLine = 120
	// leastRoom keeps a very narrow window from getting a word to a line.
	leastRoom = 30
)

// explanation is the message that follows a headline. The printer puts it after a colon if it fits there, and otherwise below.
func explanation(message string) styled {
	if message == "" {
		return nil
	}
	return styled{{text: ": " + message, explains: true}}
}

// layOut gives the lines that a line is printed as. All but the first are indented, so no service's text can pass for a headline.
func (s styled) layOut(columns int) []styled {
	at := slices.IndexFunc(s, func(part stretch) bool { return part.explains })
	if at < 0 || s.width() <= columns {
		return []styled{s}
	}
	headline := slices.Concat(s[:at], s[at+1:])
	lines, text := []styled{headline}, headline.render(false)
	margin := text[:len(text)-len(strings.TrimLeft(text, " │"))] + "  " // A pipeline's drawing keeps its rail.
	for _, fact := range facts(escapeControls(strings.TrimPrefix(s[at].text, ": "))) {
		for _, line := range fold(fact, columns-runewidth.StringWidth(margin)) {
			lines = append(lines, unstyled(margin+line))
		}
	}
	return lines
}

// facts splits a message at the semicolons that are outside quotes and brackets.
func facts(message string) (all []string) {
	start, depth, quoted := 0, 0, false
	for i := 0; i < len(message); i++ {
		switch c := message[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '(' || c == '[':
			depth++
		case (c == ')' || c == ']') && depth > 0:
			depth--
		case depth == 0 && strings.HasPrefix(message[i:], "; "):
			all, start = append(all, message[start:i]), i+len("; ")
		}
	}
	return append(all, message[start:])
}

// fold breaks text into lines of a width, and indents all but the first. It breaks after
// a cause or a sentence if it can, and never inside a word, which may be an id to copy.
func fold(text string, columns int) (lines []string) {
	for indent := ""; ; indent = "  " {
		fits := runewidth.Truncate(text, max(columns-len(indent), leastRoom), "")
		if fits == text {
			return append(lines, indent+text)
		}
		space := max(strings.LastIndex(fits, ": "), strings.LastIndex(fits, ". ")) + 1
		if space <= len(fits)/4 {
			space = strings.LastIndex(fits, " ")
		}
		if space <= 0 {
			space = strings.Index(text[1:], " ") + 1
		}
		if space == 0 {
			return append(lines, indent+text)
		}
		lines, text = append(lines, indent+text[:space]), text[space+1:]
	}
}
