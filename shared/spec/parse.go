package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// noBreakSpace comes with text that is copied from a web page.
const noBreakSpace = "\u00a0"

var errTooDeep = errors.New("this nests more than 64 levels deep")

// parser turns one file into a tree of values.
type parser struct {
	*findings
	document *document
	text     []byte
	// anchors holds nil for a node that is still being built.
	anchors map[*yaml.Node]*value
	// aliased is the size of all that aliases have stood for so far.
	aliased int
	// halted is set once a limit is passed.
	halted bool
}

// parse gives null for an empty file, and unknown for one that cannot be read.
func parse(source Source, rank int, found *findings) *value {
	p := &parser{findings: found, document: &document{source.Name, rank}, anchors: map[*yaml.Node]*value{}}
	start := p.position(1, 1)
	if len(source.Text) > MaxFileBytes {
		p.add(start, "%v", ErrFileTooLarge)
		return newUnknown(start)
	}
	var err error
	if p.text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), source.Text); err != nil {
		p.add(start, "the file cannot be read as text: %v", err)
		return newUnknown(start)
	}
	root := p.root()
	if root == nil {
		return newUnknown(start)
	}
	if tree := p.build(root, 1); !p.halted {
		return tree
	}
	return newUnknown(start)
}

func (p *parser) position(line, column int) position {
	return position{p.document, int32(max(line, 1)), int32(max(column, 1))}
}

func (p *parser) positionOf(offset int) position {
	c := cursor{text: p.text}
	return p.position(c.moveTo(offset))
}

func (p *parser) root() *yaml.Node {
	for offset := 0; offset < len(p.text); {
		r, width := utf8.DecodeRune(p.text[offset:])
		if r == utf8.RuneError && width == 1 || r == 0 {
			p.add(p.positionOf(offset), "this is not UTF-8 text: save the file as UTF-8")
			return nil
		}
		offset += width
	}
	// YAML's parser refuses some valid JSON, such as the escapes for an emoji.
	if json.Valid(p.text) {
		return jsonTree(p.text)
	}
	root, err := p.onlyDocument()
	if err != nil {
		p.syntaxError(err)
		return nil
	}
	return root
}

func (p *parser) onlyDocument() (*yaml.Node, error) {
	limits := loaderlimits.New(loaderlimits.DepthFunc(func(depth int, _ *loaderlimits.DepthContext) error {
		if depth > maxDepth {
			return errTooDeep
		}
		return nil
	}))
	loader, err := yaml.NewLoader(bytes.NewReader(p.text), yaml.WithPlugin(limits))
	if err != nil {
		return nil, err
	}
	root := &yaml.Node{Kind: yaml.ScalarNode}
	for {
		var doc yaml.Node
		switch err := loader.Load(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, err
		case isBlank(doc.Content[0]):
		case isBlank(root):
			root = doc.Content[0]
		default:
			p.add(p.position(doc.Line, doc.Column), "a second document starts here, and a file holds only one")
			return root, nil
		}
	}
}

func isBlank(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style == 0 }

func (p *parser) syntaxError(err error) {
	failure, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		p.add(p.position(1, 1), "not valid YAML: %v", err)
		return
	}
	at := p.position(failure.Mark.Line, failure.Mark.Column)
	if failure.Stage == yaml.ReaderStage {
		at = p.positionOf(failure.Mark.Index)
	}
	switch column := p.tabInIndentation(at); {
	case failure.Message == errTooDeep.Error():
		p.add(at, "%v", errTooDeep)
	case column > 0:
		p.add(p.position(int(at.line), column), "this line is indented with a tab, and YAML takes only spaces")
	case strings.Contains(p.line(at), noBreakSpace) || strings.Contains(p.line(p.position(int(at.line)-1, 1)), noBreakSpace):
		p.add(at, "not valid YAML: %s; a no-break space on this line or the one above does not count as a space", failure.Message)
	case failure.ContextMsg != "" && failure.ContextMark.Line > 0 && failure.ContextMark.Line != failure.Mark.Line:
		p.add(at, "not valid YAML: %s (%s that starts on line %d)", failure.Message, failure.ContextMsg, failure.ContextMark.Line)
	default:
		p.add(at, "not valid YAML: %s%s", failure.Message, flowHint(p.line(at)))
	}
}

func (p *parser) line(at position) string {
	number := int32(0)
	for line := range bytes.Lines(p.text) {
		if number++; number == at.line {
			return string(line)
		}
	}
	return ""
}

// tabInIndentation gives the column of a tab at which the parser stopped, or 0.
func (p *parser) tabInIndentation(at position) int {
	line := p.line(at)
	indentation := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	if int(at.column) > len(indentation) {
		return 0
	}
	return strings.IndexByte(indentation, '\t') + 1
}

// flowHint explains the commonest slip: braces end an unquoted scalar inside [ ] or { }.
func flowHint(line string) string {
	if before, _, found := strings.Cut(line, "${"); found && strings.ContainsAny(before, "[{") {
		return "; inside [ ] or { }, put quotes around ${...}"
	}
	return ""
}

// cursor turns rising offsets into lines and columns, in one pass over the text.
type cursor struct {
	text                   []byte
	offset, lines, columns int
}

func (c *cursor) moveTo(offset int) (line, column int) {
	for ; c.offset < min(offset, len(c.text)); c.offset++ {
		switch b := c.text[c.offset]; {
		case b == '\n':
			c.lines, c.columns = c.lines+1, 0
		case utf8.RuneStart(b):
			c.columns++
		}
	}
	return c.lines + 1, c.columns + 1
}
