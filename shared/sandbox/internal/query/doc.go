// Package query is AWS's Query protocol: a form goes in, and XML comes out.
package query

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"
)

// Doc is a structure as the protocol carries it: each member is a string, a Doc
// or a []any of those. An empty list travels as an empty string.
//
// A reply may also hold an int, a bool, a time.Time, a []string or a []Doc.
type Doc map[string]any

func (d Doc) Has(name string) bool { return d[name] != nil }

// Text returns "" for a member that is absent or is no string.
func (d Doc) Text(name string) string {
	text, _ := d[name].(string)
	return text
}

// Int returns 0 for a member that is absent or is no integer.
func (d Doc) Int(name string) int {
	n, _ := strconv.Atoi(d.Text(name))
	return n
}

func (d Doc) Bool(name string) bool { return d.Text(name) == "true" }

// Time returns the zero time for a member that is absent or is no timestamp.
func (d Doc) Time(name string) time.Time {
	t, _ := time.Parse(time.RFC3339, d.Text(name))
	return t
}

// Doc follows a path of members, and returns nil if it leads to no structure.
func (d Doc) Doc(path ...string) Doc {
	for _, name := range path {
		d, _ = d[name].(Doc)
	}
	return d
}

func (d Doc) Docs(name string) []Doc { return itemsOf[Doc](d[name]) }

func (d Doc) Texts(name string) []string { return itemsOf[string](d[name]) }

func itemsOf[T any](member any) []T {
	list, _ := member.([]any)
	var items []T
	for _, item := range list {
		if typed, ok := item.(T); ok {
			items = append(items, typed)
		}
	}
	return items
}

// With returns a shallow copy in which the other's members replace or join these.
func (d Doc) With(other Doc) Doc {
	merged := Doc{}
	maps.Copy(merged, d)
	maps.Copy(merged, other)
	return merged
}

// Without returns a shallow copy that lacks the named members.
func (d Doc) Without(names ...string) Doc {
	rest := d.With(nil)
	for _, name := range names {
		delete(rest, name)
	}
	return rest
}

// Only returns a shallow copy of the named members.
func (d Doc) Only(names ...string) Doc {
	rest := d.With(nil)
	maps.DeleteFunc(rest, func(name string, _ any) bool { return !slices.Contains(names, name) })
	return rest
}

// WithoutEmpty returns a shallow copy that lacks empty strings and empty lists.
func (d Doc) WithoutEmpty() Doc {
	rest := d.With(nil)
	maps.DeleteFunc(rest, func(_ string, member any) bool { return member == "" })
	return rest
}

func (d *Doc) UnmarshalJSON(encoded []byte) error {
	var members map[string]any
	err := json.Unmarshal(encoded, &members)
	*d, _ = restore(members).(Doc)
	return err
}

// restore turns decoded JSON objects back into Docs.
func restore(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			value[name] = restore(member)
		}
		return Doc(value)
	case []any:
		for i, item := range value {
			value[i] = restore(item)
		}
	}
	return value
}
