package spot

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// rule checks a whole document. A field that is not set passes.
type rule func(root string, content fields) *apiError

func atLeast(path string, least float64) rule {
	return func(root string, content fields) *apiError {
		value, _ := content.lookup(path)
		switch number, isNumber := value.(float64); {
		case value != nil && !isNumber:
			return invalid(root+path, "must be a number")
		case isNumber && number < least:
			return invalid(root+path, "must be larger than or equal to %g", least)
		}
		return nil
	}
}

func between(path string, least, most float64) rule {
	return func(root string, content fields) *apiError {
		value, _ := content.lookup(path)
		if number, isNumber := value.(float64); value != nil && (!isNumber || number < least || number > most) {
			return invalid(root+path, "must be between %g and %g", least, most)
		}
		return nil
	}
}

// notAbove keeps one number at or below another.
func notAbove(path, limitPath string) rule {
	return func(root string, content fields) *apiError {
		number, isSet := content.number(path)
		if limit, limited := content.number(limitPath); isSet && limited && number > limit {
			return invalid(root+path, "must be less than or equal to %d", limit)
		}
		return nil
	}
}

func oneOf(path string, choices ...string) rule {
	return func(root string, content fields) *apiError {
		if content.has(path) && !slices.Contains(choices, content.text(path)) {
			return invalid(root+path, "must be one of [%s]", strings.Join(choices, ", "))
		}
		return nil
	}
}

// exclusive lets at most one of the fields be set.
func exclusive(paths ...string) rule {
	return func(root string, content fields) *apiError {
		set := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !content.has(path) })
		if len(set) > 1 {
			return invalid(root+set[1], "cannot be used together with %s", set[0])
		}
		return nil
	}
}

// needs requires a field of an object, if the object is there.
func needs(object, field string) rule {
	return func(root string, content fields) *apiError {
		if !content.has(object) {
			return nil
		}
		return content.require(root, object+"."+field)
	}
}

func all(rules ...rule) rule {
	return func(root string, content fields) *apiError {
		for _, check := range rules {
			if refused := check(root, content); refused != nil {
				return refused
			}
		}
		return nil
	}
}

// updateRule returns the path of a field that a change may not touch, or nothing.
type updateRule func(change, stored fields) string

// unmentionable fields are refused even with the value that they have.
func unmentionable(paths ...string) updateRule {
	return func(change, _ fields) string {
		for _, path := range paths {
			if _, present := change.lookup(path); present {
				return path
			}
		}
		return ""
	}
}

// unchangeable fields may be sent again with the value that they have.
func unchangeable(paths ...string) updateRule {
	return func(change, stored fields) string {
		for _, path := range paths {
			before, _ := stored.lookup(path)
			if after, present := change.lookup(path); present && !reflect.DeepEqual(before, after) {
				return path
			}
		}
		return ""
	}
}

// onlyUpdatable refuses every field that lies under none of the paths.
func onlyUpdatable(paths ...string) updateRule {
	return func(change, stored fields) string {
		for _, touched := range touchedFields("", change, stored) {
			if !slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(touched+".", path+".") }) {
				return touched
			}
		}
		return ""
	}
}

// touchedFields lists a patch's leaves. A null stands for the leaves that it removes.
func touchedFields(prefix string, change, stored map[string]any) []string {
	var touched []string
	for _, name := range slices.Sorted(maps.Keys(change)) {
		value := change[name]
		if value == nil {
			value = stored[name]
		}
		if object, isObject := value.(map[string]any); isObject {
			before, _ := stored[name].(map[string]any)
			touched = append(touched, touchedFields(prefix+name+".", object, before)...)
		} else if value != nil {
			touched = append(touched, prefix+name)
		}
	}
	return touched
}
