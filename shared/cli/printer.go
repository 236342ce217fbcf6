package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"
)

// printer is the only way to the terminal. Specs and services can put any character in what it prints.
type printer struct {
	mu sync.Mutex
	w  io.Writer
}

// printf writes exactly one line, whatever the arguments hold.
func (p *printer) printf(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprintln(p.w, escapeControls(fmt.Sprintf(format, args...)))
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

func printJSON[T any](p *printer, value T) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	p.lines(text.String())
	return nil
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
