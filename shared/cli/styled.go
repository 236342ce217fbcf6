package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fatih/color"
	"github.com/mattn/go-runewidth"
)

// styled is one line, or a part of one. Colour is kept apart from the text, which is escaped as it is rendered.
type styled []stretch

type stretch struct {
	style color.Attribute
	text  string
	// explains marks a message that may go below the rest of the line. See explanation.
	explains bool
}

const unpainted = color.Reset

func paint(style color.Attribute, format string, args ...any) styled {
	return styled{{style: style, text: fmt.Sprintf(format, args...)}}
}

func unstyled(text string) styled { return styled{{text: text}} }

func spaces(n int) styled { return unstyled(strings.Repeat(" ", max(n, 0))) }

func (s styled) render(coloured bool) string {
	var line strings.Builder
	for _, part := range s {
		text := escapeControls(part.text)
		if coloured && part.style != unpainted && text != "" {
			brush := color.New(part.style)
			brush.EnableColor() // The printer has decided, and not the library's look at this process.
			text = brush.Sprint(text)
		}
		line.WriteString(text)
	}
	return line.String()
}

// width is in a terminal's columns.
func (s styled) width() int { return runewidth.StringWidth(s.render(false)) }

// clip ends a line that is too wide with an ellipsis.
func (s styled) clip(columns int) styled {
	if s.width() <= columns {
		return s
	}
	const ellipsis = "…"
	room := columns - runewidth.StringWidth(ellipsis)
	for i, part := range s {
		text := escapeControls(part.text)
		if runewidth.StringWidth(text) > room {
			return append(slices.Clone(s[:i]), stretch{style: part.style, text: runewidth.Truncate(text, max(room, 0), "") + ellipsis})
		}
		room -= runewidth.StringWidth(text)
	}
	return s
}
