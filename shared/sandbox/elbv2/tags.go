package elbv2

import (
	"cmp"

	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

const maxTags = 50

func (g *TargetGroup) addTags(tags []doc) *refusal {
	seen := map[string]bool{}
	return query.Each(tags, func(tag doc) *refusal {
		key := tag.Text("Key")
		repeated := seen[key]
		seen[key], g.Tags[key] = true, tag.Text("Value")
		return cmp.Or(
			query.CheckTag(tag),
			query.If(repeated, "DuplicateTagKeys", "The tag key '%s' is given twice", key),
			query.If(len(g.Tags) > maxTags, "TooManyTags", "A target group takes at most %d tags", maxTags),
		)
	})
}

// eachResource visits the target groups that a call about tags names.
func eachResource(c call, in doc, visit func(*TargetGroup) *refusal) *refusal {
	arns := in.Texts("ResourceArns")
	return cmp.Or(
		in.Require("ResourceArns"),
		query.InvalidIf(len(arns) > maxPerCall, "At most %d resources may be passed in one call", maxPerCall),
		query.Each(arns, func(arn string) *refusal {
			g, refused := find(c, arn)
			if refused != nil {
				return refused
			}
			return visit(g)
		}),
	)
}

func addTags(c call, in doc) (doc, *refusal) {
	return nil, cmp.Or(in.Require("Tags"), eachResource(c, in, func(g *TargetGroup) *refusal {
		refused := g.addTags(in.Docs("Tags"))
		g.save(c)
		return refused
	}))
}

func removeTags(c call, in doc) (doc, *refusal) {
	return nil, cmp.Or(in.Require("TagKeys"), eachResource(c, in, func(g *TargetGroup) *refusal {
		for _, key := range in.Texts("TagKeys") {
			delete(g.Tags, key)
		}
		g.save(c)
		return nil
	}))
}

func describeTags(c call, in doc) (doc, *refusal) {
	var described []doc
	refused := eachResource(c, in, func(g *TargetGroup) *refusal {
		described = append(described, doc{"ResourceArn": g.ARN, "Tags": pairs(g.Tags)})
		return nil
	})
	return doc{"TagDescriptions": described}, refused
}
