package importer

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/specdrop/specdrop/shared/resource"
)

// writer builds a spec's YAML nodes.
type writer struct {
	// usesColons is set once a key needs the variable that keeps it from being a function's name.
	usesColons bool
}

// write sets several resources apart, each under its own notes.
func write(entries []*entry) ([]byte, error) {
	var w writer
	var resources []byte
	config := resource.Config{}
	for i, e := range entries {
		maps.Copy(config, e.where.config)
		body := put(mapping(), "type", text(e.declaration().Type))
		put(body, "properties", w.block(e.declaration().Properties, e.properties))
		put(body, "options", put(mapping(), "import", text(e.live.ID)))
		section, err := dump(put(mapping(), "resources", put(mapping(), e.key, body)))
		if err != nil {
			return nil, err
		}
		if i > 0 {
			resources = append(resources, '\n')
		}
		if len(entries) > 1 {
			resources = append(resources, comments("  ", e.left.notes())...)
		}
		resources = append(resources, bytes.TrimPrefix(section, []byte(resourcesLine))...)
	}
	settings, root := mapping(), mapping()
	for _, key := range slices.Sorted(maps.Keys(config)) {
		put(settings, key, text(config[key]))
	}
	put(root, "config", settings)
	if w.usesColons {
		put(root, "variables", put(mapping(), "colons", text("::")))
	}
	head, err := dump(root)
	return slices.Concat(head, []byte(resourcesLine), resources), err
}

const resourcesLine = "resources:\n"

func dump(root *yaml.Node) ([]byte, error) {
	return yaml.Dump(root, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
}

func mapping() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode} }

func put(into *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	into.Content = append(into.Content, scalar(key), value)
	return into
}

func (w *writer) block(fields []resource.Property, block resource.Values) *yaml.Node {
	node := mapping()
	for i := range fields {
		if p := &fields[i]; block.Has(p.Name) {
			put(node, p.Name, w.value(p, block[p.Name]))
		}
	}
	return node
}

func (w *writer) value(p *resource.Property, value any) *yaml.Node {
	item := cmp.Or(p.Item, p) // What lies inside a JSON value is a JSON value.
	switch v := value.(type) {
	case map[string]any:
		if p.Type == resource.ObjectType {
			return w.block(p.Fields, v)
		}
		node := mapping()
		for _, key := range slices.Sorted(maps.Keys(v)) {
			put(node, w.key(key), w.value(item, v[key]))
		}
		return node
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for _, each := range v {
			node.Content = append(node.Content, w.value(item, each))
		}
		return node
	case string:
		return text(v)
	case reference:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: v.String()}
	case call:
		return put(mapping(), v.function, w.value(p, v.argument))
	case float64:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatFloat(v, 'f', -1, 64)}
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(v)}
	}
}

var functionLike = regexp.MustCompile(`^(?i:fn)::`)

// key is for a key that someone chose.
func (w *writer) key(key string) string {
	if !functionLike.MatchString(key) {
		return escapeDollars(key)
	}
	w.usesColons = true
	return strings.Replace(escapeDollars(key), "::", "${colons}", 1)
}

// escapeDollars leaves text such as $Latest alone, in which a spec sees nothing to fill in.
func escapeDollars(s string) string {
	if !strings.Contains(s, "${") && !strings.Contains(s, "$$") {
		return s
	}
	return strings.ReplaceAll(s, "$", "$$")
}

func text(s string) *yaml.Node { return scalar(escapeDollars(s)) }

var (
	plainText = regexp.MustCompile(`^[A-Za-z/]([\w./:@+=-]*[\w./=-])?$`)
	// otherThanText is what some version of YAML would not take for text.
	otherThanText = regexp.MustCompile(`^(?i:null|true|false|yes|no|on|off|y|n)$`)
)

// scalar quotes whatever is in doubt. Tabs and control characters are only ever written
// as escapes, which mean the same after a terminal or an editor has had them.
func scalar(s string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s, Style: yaml.DoubleQuotedStyle}
	unprintable := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	switch {
	case plainText.MatchString(s) && !otherThanText.MatchString(s):
		node.Style = 0
	case strings.Index(s, "\n") > 0 && s[0] != ' ' && !strings.ContainsFunc(s, unprintable):
		node.Style = yaml.LiteralStyle
	}
	return node
}

const commentWidth = 100

// heading is the notes and faults that stand at the top of the spec.
func (d Draft) heading() []byte {
	paragraphs := slices.Clone(d.Notes)
	for _, fault := range d.Faults {
		paragraphs = append(paragraphs, "To fix: "+fault+".")
	}
	return comments("", paragraphs)
}

// comments wraps each paragraph, and lets no character of a cloud's end a comment early.
func comments(indent string, paragraphs []string) []byte {
	var out bytes.Buffer
	for _, paragraph := range paragraphs {
		line := indent + "#"
		for i, word := range strings.FieldsFunc(paragraph, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
			if i > 0 && len(line)+len(word) >= commentWidth {
				fmt.Fprintln(&out, line)
				line = indent + "#  "
			}
			line += " " + word
		}
		fmt.Fprintln(&out, line)
	}
	return out.Bytes()
}
