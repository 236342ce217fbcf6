package spec

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v4"
)

// jsonTree gives valid JSON the nodes and positions that it would have as YAML.
func jsonTree(text []byte) *yaml.Node {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	place := cursor{text: text}
	open := []*yaml.Node{{}}
	for {
		start := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n,:"))
		token, err := decoder.Token()
		if err != nil { // The text is valid, so this is its end.
			return open[0].Content[0]
		}
		node := &yaml.Node{Kind: yaml.ScalarNode}
		node.Line, node.Column = place.moveTo(start)
		switch token {
		case json.Delim('}'), json.Delim(']'):
			open = open[:len(open)-1]
			continue
		case json.Delim('{'):
			node.Kind = yaml.MappingNode
		case json.Delim('['):
			node.Kind = yaml.SequenceNode
		case nil:
			node.Value = "null"
		default:
			node.Value = fmt.Sprint(token)
			if _, isText := token.(string); isText {
				node.Style = yaml.DoubleQuotedStyle
			}
		}
		parent := open[len(open)-1]
		parent.Content = append(parent.Content, node)
		if node.Kind != yaml.ScalarNode {
			open = append(open, node)
		}
	}
}
