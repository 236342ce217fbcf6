package resource

import (
	"slices"
	"strings"
)

// Neighbour gives the properties and outputs of an object of the same spec that another depends on, by its type and its name or id. It is nil if there is none.
type Neighbour func(typeName, nameOrID string) Values

// Running names the image, template version or release of an object with these properties.
// Unless the type says how, those are the texts of its Build properties.
func (d *Declaration) Running(properties Values, neighbour Neighbour) string {
	if d.Runs != nil {
		return d.Runs(properties, neighbour)
	}
	texts := buildTexts(&Property{Type: ObjectType, Fields: d.Properties}, map[string]any(properties))
	slices.Sort(texts)
	return strings.Join(slices.Compact(texts), ", ")
}

func buildTexts(p *Property, value any) (texts []string) {
	if !p.Contains(Build) {
		return nil
	}
	switch v := value.(type) {
	case string:
		return []string{v}
	case []any:
		for i := 0; i < len(v) && p.Item != nil; i++ {
			texts = append(texts, buildTexts(p.Item, v[i])...)
		}
	default:
		for i := range p.Fields {
			texts = append(texts, buildTexts(&p.Fields[i], AsValues(value)[p.Fields[i].Name])...)
		}
	}
	return texts
}
