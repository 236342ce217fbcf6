package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/specdrop/specdrop/shared/internal/text"
	"github.com/specdrop/specdrop/shared/resource"
)

const (
	maxErrors       = 100
	maxMessageBytes = 600
	maxQuotedBytes  = 80
	maxNamesListed  = 12
)

// Error is one fault and its place. One that Resolve finds has no place.
type Error struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Message string `json:"message"`
}

func (e Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("%s:%d:%d: %s", printable(e.File), e.Line, e.Column, e.Message)
}

// Errors are in file order, the spec's own first. After 100, a last one counts the rest.
type Errors []Error

func (list Errors) Error() string {
	lines := make([]string, len(list))
	for i, e := range list {
		lines[i] = e.Error()
	}
	return strings.Join(lines, "\n")
}

// MissingFilesError says that a spec has no fault but files that are not there yet.
type MissingFilesError struct {
	// Paths are beside the spec. Libraries, and the files beside them, are named under specs/.
	Paths, Libraries []string
}

func (e *MissingFilesError) Error() string {
	var parts []string
	if len(e.Paths) > 0 {
		parts = append(parts, "missing beside the spec: "+listOfQuoted(e.Paths))
	}
	if len(e.Libraries) > 0 {
		parts = append(parts, "missing for the spec's packages, under specs/: "+listOfQuoted(e.Libraries))
	}
	return strings.Join(parts, "; ")
}

func listOfQuoted(paths []string) string {
	var names []string
	for _, path := range paths[:min(len(paths), maxNamesListed)] {
		names = append(names, quoted(path).String())
	}
	if more := len(paths) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}

// AwaitedError says that a spec has no fault, but refers to outputs that other specs do not have yet.
type AwaitedError struct{ Reasons []string }

func (e *AwaitedError) Error() string { return strings.Join(e.Reasons, "; ") }

// document is a file that positions point into. Errors are sorted by its rank.
type document struct {
	name string
	rank int
}

// position is zero for a value that came from a snapshot or a cloud.
type position struct {
	document     *document
	line, column int32
}

func (p position) String() string {
	return fmt.Sprintf("%s:%d:%d", p.document.name, p.line, p.column)
}

func (p position) compare(other position) int {
	if p.document == nil || other.document == nil {
		return 0
	}
	return cmp.Or(cmp.Compare(p.document.rank, other.document.rank), cmp.Compare(p.line, other.line), cmp.Compare(p.column, other.column))
}

// findings keeps messages unformatted, so that only those which are shown pay for a suggestion.
type findings struct {
	kept  []finding
	count int
	// note goes with each that is added now.
	note note
}

// note says how the spec came to the place of a finding, such as by the use of a component. It may be nil.
type note func() string

func explanation(format string, args ...any) note {
	return func() string { return fmt.Sprintf(format, args...) }
}

func (n note) after(earlier note) note {
	if earlier == nil {
		return n
	}
	return func() string { return earlier() + "; " + n() }
}

type finding struct {
	at     position
	format string
	args   []any
	note   note
}

// maxKept is above maxErrors to leave room for repeats.
const maxKept = 10 * maxErrors

func (f *findings) add(at position, format string, args ...any) {
	f.kept = append(f.kept, finding{at, format, args, f.note})
	if f.count++; len(f.kept) > 2*maxKept {
		f.keepEarliest()
	}
}

func (f *findings) keepEarliest() {
	slices.SortStableFunc(f.kept, func(a, b finding) int { return a.at.compare(b.at) })
	f.kept = f.kept[:min(len(f.kept), maxKept)]
}

func (f *findings) list() Errors {
	f.keepEarliest()
	var list Errors
	comparisons := maxComparisons
	for i, found := range f.kept {
		e := Error{Line: int(found.at.line), Column: int(found.at.column)}
		if found.at.document != nil {
			e.File = found.at.document.name
		}
		if len(list) == maxErrors || i == maxKept-1 {
			e.Message = fmt.Sprintf("and %d more", f.count-i)
			return append(list, e)
		}
		e.Message = shown(found.message(&comparisons))
		if found.note != nil {
			e.Message += " (" + shown(found.note()) + ")"
		}
		// A fault under an anchor is found once for each alias.
		if !slices.Contains(list, e) {
			list = append(list, e)
		}
	}
	return list
}

func shown(message string) string {
	return text.Fit(printable(text.Fit(message, maxMessageBytes)), maxMessageBytes)
}

func (f finding) message(comparisons *int) string {
	return fmt.Sprintf(f.format, convertAll(f.args, func(arg any) any {
		if s, isSuggestion := arg.(suggestion); isSuggestion {
			return s.within(comparisons)
		}
		return arg
	})...)
}

// printable escapes whatever could steer a terminal or split a log line.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// quoted is a user's text in a message.
type quoted string

func (q quoted) String() string { return strconv.Quote(text.Fit(string(q), maxQuotedBytes)) }

// suggestion prints the likely name, if there is one.
type suggestion struct {
	word       string
	candidates func() []string
}

func among(word string, candidates []string) suggestion {
	return suggestion{word, func() []string { return candidates }}
}

// maxComparisons is for all of a spec's suggestions. Each takes the product of the lengths, which a spec could make huge.
const maxComparisons = 32 << 20

func (s suggestion) String() string { return s.within(new(maxComparisons)) }

// within gives up once the comparisons are spent.
func (s suggestion) within(comparisons *int) string {
	const leastPerByte, perCandidate = 16, 200
	if *comparisons <= 0 {
		return ""
	}
	candidates := s.candidates()
	for _, candidate := range candidates {
		*comparisons -= len(candidate)*max(len(s.word), leastPerByte) + perCandidate
	}
	if *comparisons <= 0 {
		return ""
	}
	return resource.Suggest(s.word, candidates)
}

// trail names a value in a message, such as fleet.tags[0].key.
type trail struct {
	parent *trail
	name   string
	index  int // -1 for a name
}

// subject starts a trail with words of our own.
func subject(words string) *trail { return &trail{name: words} }

// named starts a trail with a name that the user chose.
func named(name string) *trail { return subject("").key(name) }

func (t *trail) key(name string) *trail { return &trail{parent: t, name: name, index: -1} }
func (t *trail) item(index int) *trail  { return &trail{parent: t, index: index} }

func (t *trail) String() string {
	if t.parent == nil {
		return t.name
	}
	before := t.parent.String()
	switch {
	case t.index >= 0:
		return fmt.Sprintf("%s[%d]", before, t.index)
	case isSimpleName(t.name):
		return strings.TrimPrefix(before+"."+t.name, ".")
	case before == "":
		return quoted(t.name).String()
	}
	return fmt.Sprintf("%s[%s]", before, quoted(t.name))
}

func isSimpleName(name string) bool {
	return name != "" && len(name) <= maxQuotedBytes && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-:", r)
	})
}
