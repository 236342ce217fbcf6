package autoscaling

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

// listParts pages through the parts of the group that a request names, or of all groups if it names none.
func listParts(c call, in doc, member string, parts func(*Group) map[string]doc) (doc, *refusal) {
	name := in.Text(groupName)
	var names []string
	if name != "" {
		names = []string{name}
	}
	chosen := loadAll(c, names)
	if refused := checkFound(name == "" || len(chosen) > 0, name); refused != nil {
		return nil, refused
	}
	return pageParts(in, member, chosen, parts)
}

func pageParts(in doc, member string, chosen []*Group, parts func(*Group) map[string]doc) (doc, *refusal) {
	found := map[string]doc{}
	for _, g := range chosen {
		for key, part := range parts(g) {
			found[g.Name+" "+key] = part
		}
	}
	return page(in, member, found)
}

func page(in doc, member string, items map[string]doc) (doc, *refusal) {
	if refused := in.Between("MaxRecords", 1, 100); refused != nil {
		return nil, refused
	}
	list, next, refused := query.Page(items, in.Text("NextToken"), cmp.Or(in.Int("MaxRecords"), 50))
	return doc{member: list, "NextToken": next}, refused
}

// newestFirst is a paging key.
func newestFirst(serial int) string { return fmt.Sprintf("%010d", unbounded-serial) }

func docsOf[T any](items []T, describe func(T) doc) []doc {
	docs := make([]doc, len(items))
	for i, item := range items {
		docs[i] = describe(item)
	}
	return docs
}

func byKey(parts map[string]doc) []doc {
	return docsOf(slices.Sorted(maps.Keys(parts)), func(key string) doc { return parts[key] })
}

func keep(parts map[string]doc, wanted func(key string, part doc) bool) map[string]doc {
	kept := map[string]doc{}
	for key, part := range parts {
		if wanted(key, part) {
			kept[key] = part
		}
	}
	return kept
}

func deletePart[T any](g *Group, parts map[string]T, noun, name string) *refusal {
	_, found := parts[name]
	delete(parts, name)
	return query.InvalidIf(!found, "%s '%s' not found for group '%s'", noun, name, g.Name)
}
