package ec2

import (
	"cmp"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

const (
	maxTags      = 50
	resourceType = "launch-template"
)

func tagSet(tags map[string]string) any {
	if len(tags) == 0 {
		return nil
	}
	var set []any
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		set = append(set, doc{"key": key, "value": tags[key]})
	}
	return set
}

func (t Template) addTags(tags []doc) *refusal {
	for _, tag := range tags {
		t.Tags[tag.Text("Key")] = tag.Text("Value")
	}
	return cmp.Or(query.Each(tags, query.CheckTag), query.If(len(t.Tags) > maxTags, "TagLimitExceeded", "A resource takes at most %d tags", maxTags))
}

func changeTags(c call, in doc, change func(Template) *refusal) (doc, *refusal) {
	return doc{"return": true}, cmp.Or(in.Require("ResourceId"), query.Each(in.Texts("ResourceId"), func(id string) *refusal {
		t, refused := find(c, id, "")
		if refused == nil {
			refused = change(t)
			t.save(c.Tx)
		}
		return refused
	}))
}

func createTags(c call, in doc) (doc, *refusal) {
	return changeTags(c, in, func(t Template) *refusal { return cmp.Or(in.Require("Tag"), t.addTags(in.Docs("Tag"))) })
}

// deleteTags removes all if it is given none, and keeps a tag whose value is not the one given.
func deleteTags(c call, in doc) (doc, *refusal) {
	return changeTags(c, in, func(t Template) *refusal {
		if !in.Has("Tag") {
			clear(t.Tags)
		}
		for _, tag := range in.Docs("Tag") {
			if !tag.Has("Value") || tag.Text("Value") == t.Tags[tag.Text("Key")] {
				delete(t.Tags, tag.Text("Key"))
			}
		}
		return nil
	})
}

func describeTags(c call, in doc) (doc, *refusal) {
	filters, refused := in.Filters("Filter", "Value", "key", "value", "resource-id", "resource-type")
	if refused != nil {
		return nil, refused
	}
	found := map[string]doc{}
	for _, t := range templates.List(c.Tx, c.Region) {
		for key, value := range t.Tags {
			if (query.Facets{"key": {key}, "value": {value}, "resource-id": {t.ID}, "resource-type": {resourceType}}).Match(filters) {
				found[t.ID+key] = doc{"key": key, "value": value, "resourceId": t.ID, "resourceType": resourceType}
			}
		}
	}
	return page(in, "tagSet", found)
}
