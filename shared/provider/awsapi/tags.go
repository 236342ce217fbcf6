package awsapi

import (
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

const tags = "tags"

// TagsProperty declares tags as CloudFormation lists them, for a service that reads them by a call of their own. It goes with CheckTags.
func TagsProperty() resource.Property {
	tag := resource.Object(tags, "Tags. Once set, this is the whole list, apart from AWS's own `aws:` tags.",
		resource.String("key", "The tag's key.").Between(1, 128).Is(resource.Required).Like("team", "Name", "cost centre"),
		resource.String("value", "The tag's value.").Between(0, 256).Is(resource.Required).Like("", "shop", "two words"),
	).Via(resource.Codec{ToAPI: func(tag any) any { return tag }, FromAPI: func(tag any) any {
		doc := resource.Document(resource.AsValues(tag))
		key, _ := doc.Get("key").(string)
		value, _ := doc.Get("value").(string)
		if isReservedTag(key) {
			return nil
		}
		return map[string]any{"key": key, "value": value}
	}})
	return resource.List(tag).AtMost(50).Is(resource.Unordered | resource.Costly | resource.Carried)
}

func isReservedTag(key string) bool { return strings.HasPrefix(strings.ToLower(key), "aws:") }

// CheckTags is a resource.Rule.
func CheckTags(v resource.Values) []resource.Problem {
	seen := map[string]bool{}
	for i, tag := range v.Blocks(tags) {
		key, known := tag.String("key")
		switch path := tags + "." + strconv.Itoa(i) + ".key"; {
		case isReservedTag(key):
			return resource.Reject(path, "must not start with aws:, which AWS keeps for itself")
		case known && seen[key]:
			return resource.Reject(path, "repeats an earlier item")
		}
		seen[key] = true
	}
	return nil
}

// TagChanges gives the tags that an update writes, and the keys that it removes.
func TagChanges(u resource.Update) (written []resource.Values, removed []string) {
	if _, changed := u.Change(tags); !changed {
		return nil, nil
	}
	desired, live := u.Properties.Blocks(tags), u.Live.Properties.Blocks(tags)
	for _, tag := range live {
		if !slices.ContainsFunc(desired, func(other resource.Values) bool { return other["key"] == tag["key"] }) {
			removed = append(removed, tag.Text("key"))
		}
	}
	return slices.DeleteFunc(desired, func(tag resource.Values) bool {
		return slices.ContainsFunc(live, func(other resource.Values) bool { return other["key"] == tag["key"] && other["value"] == tag["value"] })
	}), removed
}
