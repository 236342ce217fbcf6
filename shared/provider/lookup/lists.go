package lookup

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/specdrop/specdrop/shared/resource"
)

// everyPage gives all items or none, since a part of a list would pass for the whole. token points into the input.
func everyPage[Input, Page, Options, Item any](
	ctx context.Context, call operation[Input, Page, Options], input *Input, token **string, open func(*Page) ([]Item, *string),
) ([]Item, error) {
	var all []Item
	for {
		page, err := call(ctx, input)
		if err != nil {
			return nil, err
		}
		var items []Item
		items, *token = open(page)
		if all = append(all, items...); aws.ToString(*token) == "" {
			return all, nil
		}
	}
}

// convert never gives nil.
func convert[From, To any](items []From, to func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = to(item)
	}
	return converted
}

// sortedBy orders items by a key, and keeps one of each. The services promise no order, and a new one would make a revision.
func sortedBy[T any](items []T, key func(T) string) []T {
	sorted := append([]T{}, items...)
	slices.SortFunc(sorted, func(a, b T) int { return strings.Compare(key(a), key(b)) })
	return slices.CompactFunc(sorted, func(a, b T) bool { return key(a) == key(b) })
}

func sorted(texts []string) []string {
	return sortedBy(texts, func(text string) string { return text })
}

// tagMap leaves out the tags that AWS sets itself, as Pulumi does.
func tagMap[Tag any](tags []Tag, pair func(Tag) (key, value *string)) map[string]string {
	byKey := map[string]string{}
	for _, tag := range tags {
		if key, value := pair(tag); !strings.HasPrefix(aws.ToString(key), "aws:") {
			byKey[aws.ToString(key)] = aws.ToString(value)
		}
	}
	return byKey
}

// hasTags is for the services that cannot filter by tag themselves.
func hasTags[Tag any](tags []Tag, pair func(Tag) (key, value *string), wanted resource.Values) bool {
	for wantedKey := range wanted {
		if !slices.ContainsFunc(tags, func(tag Tag) bool {
			key, value := pair(tag)
			return aws.ToString(key) == wantedKey && aws.ToString(value) == wanted.Text(wantedKey)
		}) {
			return false
		}
	}
	return true
}
