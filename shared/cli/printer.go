package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/fatih/color"
)

// printer is the only way to the terminal. Specs and services can put any character in what it prints.
type printer struct {
	mu sync.Mutex
	w  io.Writer
	// window is nil for plain output, which has no colour and no redrawing.
	window func() (columns, rows int)
	// pinned stay below all other output. The cursor rests at their start, which holds even if the window is resized.
	pinned []styled
	// beside is the printer whose pinned rows this one's lines must not run into.
	beside *printer
}

// printf writes exactly one line, whatever the arguments hold.
func (p *printer) printf(format string, args ...any) {
	p.print(paint(unpainted, format, args...))
}

// print writes its parts as one line, and an explanation that does not fit there below it.
func (p *printer) print(parts ...styled) {
	screen := cmp.Or(p.beside, p)
	screen.mu.Lock()
	defer screen.mu.Unlock()
	screen.erase()
	for _, line := range slices.Concat(parts...).layOut(screen.columns()) {
		fmt.Fprintln(p.w, line.render(p.window != nil))
	}
	screen.draw()
}

// columns is how wide a line of prose may be.
func (p *printer) columns() int {
	if p.window == nil {
		return widestLine
	}
	columns, _ := p.window()
	return min(columns, widestLine)
}

// prompt leaves the cursor after the text. No row may be pinned.
func (p *printer) prompt(text string) { fmt.Fprint(p.w, escapeControls(text)) }

// pin replaces the rows that are redrawn in place. It is for a printer with a window.
func (p *printer) pin(rows []styled) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.EqualFunc(rows, p.pinned, slices.Equal) {
		p.erase()
		p.pinned = rows
		p.draw()
	}
}

func (p *printer) erase() {
	if len(p.pinned) > 0 {
		fmt.Fprint(p.w, "\r\x1b[J")
	}
}

// draw keeps within the window, as the cursor cannot return over a row that has wrapped or scrolled away.
func (p *printer) draw() {
	if len(p.pinned) == 0 {
		return
	}
	columns, height := p.window()
	rows := p.pinned
	if room := max(height-1, 1); len(rows) > room {
		rows = append(slices.Clone(rows[:room-1]), paint(color.Faint, "  and %d more", len(rows)-room+1))
	}
	var frame strings.Builder
	for _, row := range rows {
		frame.WriteString(row.clip(columns-1).render(true) + "\n")
	}
	fmt.Fprintf(p.w, "%s\x1b[%dA", &frame, len(rows))
}

// fit cuts a row of a drawing short, where wrapping would spoil it.
func (p *printer) fit(row styled) styled {
	if p.window == nil {
		return row
	}
	columns, _ := p.window()
	return row.clip(columns)
}

// table indents rows, and lines up their cells.
func (p *printer) table(rows [][]styled) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], cell.width())
		}
	}
	for _, row := range rows {
		var text styled
		gap := 2
		for i, cell := range row {
			if cell.width() > 0 {
				text, gap = slices.Concat(text, spaces(gap), cell), 0
			}
			gap += widths[i] - cell.width() + 2
		}
		p.print(text)
	}
}

// lines is for text whose line breaks are specdrop's own.
func (p *printer) lines(text string) {
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		p.printf("%s", strings.ReplaceAll(line, "\t", "  "))
	}
}

// Write lets a logger share the printer.
func (p *printer) Write(text []byte) (int, error) {
	p.lines(string(text))
	return len(text), nil
}

func printJSON[T any](p *printer, value T) error { return printIndentedJSON(p, value, "  ") }

// printIndentedJSON writes one line if indent is empty.
func printIndentedJSON[T any](p *printer, value T, indent string) error {
	text, err := encodeJSON(value, indent)
	if err == nil {
		p.lines(text)
	}
	return err
}

func encodeJSON[T any](value T, indent string) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}

// escapeControls writes escapes as JSON does, so JSON stays valid and means the same.
func escapeControls(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
