package spot

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

// needs maps each value of a selector to the properties of which it takes at least one.
type needs map[string][]string

func (n needs) values() []string { return slices.Sorted(maps.Keys(n)) }

func (n needs) by(selector string) resource.Rule {
	return func(v resource.Values) []resource.Problem {
		value := v.Text(selector)
		names := n[value]
		if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return isSet(v, name) }) {
			return nil
		}
		return resource.Reject(selector, "is %s, which needs %s", value, strings.Join(names, " or "))
	}
}

// isSet is Has, but not for an empty list.
func isSet(v resource.Values, name string) bool {
	items, isList := v[name].([]any)
	return v.Has(name) && (!isList || len(items) > 0)
}

func atLeastOne(names ...string) resource.Rule {
	return func(v resource.Values) []resource.Problem {
		if slices.ContainsFunc(names, func(name string) bool { return isSet(v, name) }) {
			return nil
		}
		return resource.Reject("", "needs %s", strings.Join(names, " or "))
	}
}

// subset keeps the items of one list among those of another, if that is set. key picks the part of the other's items that counts.
func subset(part, whole string, key func(string) string) resource.Rule {
	return func(v resource.Values) []resource.Problem {
		if !isSet(v, whole) || !resource.IsKnown(v[whole]) {
			return nil
		}
		var problems []resource.Problem
		items, _ := v[part].([]any)
		for i, item := range items {
			text, known := item.(string)
			if known && !slices.ContainsFunc(v.Strings(whole), func(other string) bool { return key(other) == text }) {
				problems = append(problems, resource.Reject(fmt.Sprintf("%s.%d", part, i), "must also be in %s", whole)...)
			}
		}
		return problems
	}
}

// distinct lets no two blocks of the lists have the same value in a field.
func distinct(field string, lists ...string) resource.Rule {
	return func(v resource.Values) []resource.Problem {
		var problems []resource.Problem
		first := map[any]string{}
		for _, list := range lists {
			for i, block := range v.Blocks(list) {
				value, path := block[field], fmt.Sprintf("%s.%d.%s", list, i, field)
				if value == nil || !resource.IsKnown(value) {
					continue
				}
				if earlier, taken := first[value]; taken {
					problems = append(problems, resource.Reject(path, "is the same as %s", earlier)...)
				} else {
					first[value] = path
				}
			}
		}
		return problems
	}
}

// parses checks a text that a pattern cannot.
func parses(name, inWords string, valid func(string) bool) resource.Rule {
	return func(v resource.Values) []resource.Problem {
		if text, known := v.String(name); known && !valid(text) {
			return resource.Reject(name, "must be %s", inWords)
		}
		return nil
	}
}

// excludes refuses a property while a selector has one value.
func excludes(selector, value, name string) resource.Rule {
	return func(v resource.Values) []resource.Problem {
		if v.Text(selector) == value && isSet(v, name) {
			return resource.Reject(name, "cannot be used when %s is %s", selector, value)
		}
		return nil
	}
}

// condition is a fact about a block. It is false while what it depends on is not known.
type condition func(resource.Values) bool

// advise warns of a property that is set while all of the conditions hold. What Spot's guides
// forbid is only warned of, since its own examples break some of their rules.
func advise(name, message string, conditions ...condition) resource.Rule {
	return func(v resource.Values) []resource.Problem {
		if has(name)(v) && !slices.ContainsFunc(conditions, func(holds condition) bool { return !holds(v) }) {
			return resource.Warn(name, "%s", message)
		}
		return nil
	}
}

// valueAt follows a dotted path. A block on the way that is not known gives that.
func valueAt(v resource.Values, path string) any {
	name, rest, nested := strings.Cut(path, ".")
	if block := v.Block(name); nested && block != nil {
		return valueAt(block, rest)
	}
	return v[name]
}

// isOn is true of anything but an absent value, false and an empty list.
func isOn(v resource.Values, path string) bool {
	value := valueAt(v, path)
	items, isList := value.([]any)
	return value != nil && value != false && (!isList || len(items) > 0)
}

func has(paths ...string) condition {
	return func(v resource.Values) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return isOn(v, path) && resource.IsKnown(valueAt(v, path)) })
	}
}

func lacks(paths ...string) condition {
	return func(v resource.Values) bool {
		return !slices.ContainsFunc(paths, func(path string) bool { return isOn(v, path) })
	}
}

// is holds if the value is one of the texts, in any case. The empty text stands for an absent value.
func is(path string, texts ...string) condition {
	return func(v resource.Values) bool {
		value := valueAt(v, path)
		text, isText := value.(string)
		return (isText || value == nil) && slices.ContainsFunc(texts, func(other string) bool { return strings.EqualFold(text, other) })
	}
}

func below(path string, limit float64) condition {
	return func(v resource.Values) bool {
		number, known := valueAt(v, path).(float64)
		return known && number < limit
	}
}

func atLeast(path string, limit float64) condition {
	return func(v resource.Values) bool {
		number, known := valueAt(v, path).(float64)
		return known && number >= limit
	}
}
