package autoscaling

import (
	"cmp"
	"strconv"

	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

const (
	taggedType = "auto-scaling-group"
	maxTags    = 50
)

func (g *Group) putTag(tag doc) *refusal {
	g.Tags[tag.Text("Key")] = doc{
		"Key": tag.Text("Key"), "Value": tag.Text("Value"), "PropagateAtLaunch": strconv.FormatBool(tag.Bool("PropagateAtLaunch")),
		"ResourceId": g.Name, "ResourceType": taggedType,
	}
	return cmp.Or(query.CheckTag(tag), checkLimit(len(g.Tags), maxTags, "tags for a group"))
}

// changeTags needs each tag to name its group, since the request does not.
func changeTags(c call, in doc, change func(*Group, doc) *refusal) (doc, *refusal) {
	return nil, cmp.Or(in.Require("Tags"), query.Each(in.Docs("Tags"), func(tag doc) *refusal {
		_, refused := removing(func(_ call, g *Group, _ doc) (doc, *refusal) { return nil, change(g, tag) })(c, doc{groupName: tag["ResourceId"]})
		return cmp.Or(tag.Require("Key", "ResourceId", "ResourceType"), tag.OneOf("ResourceType", taggedType), refused)
	}))
}

func putTags(c call, in doc) (doc, *refusal) {
	return changeTags(c, in, func(g *Group, tag doc) *refusal { return cmp.Or(tag.Require("PropagateAtLaunch"), g.putTag(tag)) })
}

func deleteTags(c call, in doc) (doc, *refusal) {
	return changeTags(c, in, func(g *Group, tag doc) *refusal {
		delete(g.Tags, tag.Text("Key"))
		return nil
	})
}

func describeTags(c call, in doc) (doc, *refusal) {
	filters, refused := in.Filters("Filters", "Values", taggedType, "key", "value", "propagate-at-launch")
	if refused != nil {
		return nil, refused
	}
	return pageParts(in, "Tags", loadAll(c, nil), func(g *Group) map[string]doc {
		return keep(g.Tags, func(key string, tag doc) bool {
			return query.Facets{taggedType: {g.Name}, "key": {key}, "value": {tag.Text("Value")}, "propagate-at-launch": {tag.Text("PropagateAtLaunch")}}.Match(filters)
		})
	})
}
