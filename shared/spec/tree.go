package spec

import (
	"errors"

	"go.yaml.in/yaml/v4"
)

var errTooLarge = errors.New("the spec is larger than 8 MiB once aliases, variables, functions and files are expanded")

// build converts a node. An alias shares its anchor's value, so a bomb is measured and never expanded.
func (p *parser) build(n *yaml.Node, level int32) *value {
	at := p.position(n.Line, n.Column)
	if level > maxDepth+1 {
		p.halt(at, errTooDeep)
	}
	if p.halted {
		return newUnknown(at)
	}
	if n.Anchor != "" {
		p.anchors[n] = nil
	}
	v := p.convert(n, at, level)
	if n.Anchor != "" {
		p.anchors[n] = v
	}
	switch {
	case v.size > maxTotalBytes || p.aliased > maxTotalBytes:
		p.halt(at, errTooLarge)
	case level-1+v.depth > maxDepth:
		p.halt(at, errTooDeep)
	}
	return v
}

func (p *parser) halt(at position, limit error) {
	if !p.halted {
		p.add(at, "%v", limit)
	}
	p.halted = true
}

func (p *parser) convert(n *yaml.Node, at position, level int32) *value {
	if n.Style&yaml.TaggedStyle != 0 && !tagFits(n) {
		p.add(at, "the tag %s is not supported here; put quotes around text that starts with !", quoted(n.Tag))
		return newUnknown(at)
	}
	switch n.Kind {
	case yaml.AliasNode:
		anchored, seen := p.anchors[n.Alias]
		if anchored != nil {
			p.aliased += anchored.size
			return anchored
		}
		if seen {
			p.add(at, "the alias %s is inside its own anchor", quoted(n.Value))
		}
		return newUnknown(at)
	case yaml.SequenceNode:
		return newList(convertAll(n.Content, func(item *yaml.Node) *value { return p.build(item, level+1) }), at)
	case yaml.MappingNode:
		return p.mapping(n, at, level)
	default:
		return newScalar(scalarKind(n), n.Value, at)
	}
}

func scalarKind(n *yaml.Node) kind {
	tagged := n.Style&yaml.TaggedStyle != 0
	if tagged && n.Tag == "!!str" || !tagged && (n.Style != 0 || n.Tag == "!") {
		return textKind
	}
	return kindOfUnquoted(n.Value)
}

func tagFits(n *yaml.Node) bool {
	isScalar := n.Kind == yaml.ScalarNode
	switch n.Tag {
	case "!!map":
		return n.Kind == yaml.MappingNode
	case "!!seq":
		return n.Kind == yaml.SequenceNode
	case "!!str":
		return isScalar
	case "!!int", "!!float":
		return isScalar && scalarKind(n) == numberKind
	case "!!bool":
		return isScalar && scalarKind(n) == boolKind
	case "!!null":
		return isScalar && scalarKind(n) == nullKind
	}
	return false
}

func (p *parser) mapping(n *yaml.Node, at position, level int32) *value {
	fields := make([]field, 0, len(n.Content)/2)
	seen := make(map[string]position, len(n.Content)/2)
	var merge *value
	for i := 0; i+1 < len(n.Content); i += 2 {
		keyNode := n.Content[i]
		keyAt := p.position(keyNode.Line, keyNode.Column)
		key, entry := p.build(keyNode, level+1), p.build(n.Content[i+1], level+1)
		first, repeated := seen[key.text]
		switch {
		case key.kind == unknownKind:
			continue
		case key.kind == listKind || key.kind == mapKind:
			p.add(keyAt, "a key must be text, not a list or a map")
			continue
		case repeated:
			p.add(keyAt, "duplicate key %s, first used on line %d", quoted(key.text), first.line)
			continue
		case keyNode.Tag == "!!merge":
			merge = entry.usedAt(keyAt)
		default:
			fields = append(fields, field{key.text, keyAt, entry})
		}
		seen[key.text] = keyAt
	}
	if merge != nil {
		fields = p.withMerged(fields, merge, seen)
	}
	return newMap(fields, at)
}

// withMerged adds the entries of a << key. The map's own keys win, then the earlier source.
func (p *parser) withMerged(fields []field, merge *value, seen map[string]position) []field {
	sources := []*value{merge}
	if merge.kind == listKind {
		sources = merge.items
	}
	for _, source := range sources {
		if source.kind != mapKind && source.kind != unknownKind {
			p.add(merge.at, "<< takes a map or a list of maps, such as *anchor")
			break
		}
		for _, f := range source.fields {
			if _, taken := seen[f.key]; !taken {
				seen[f.key] = f.at
				fields = append(fields, f)
			}
		}
	}
	return fields
}
