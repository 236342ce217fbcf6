package query

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

const (
	validationError = "ValidationError"
	maxUserData     = 16 << 10
)

// Error is a refusal. Rules return nil when they hold, so cmp.Or finds the first that does not.
type Error struct{ Code, Message string }

func Errorf(code, format string, args ...any) *Error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

func If(broken bool, code, format string, args ...any) *Error {
	if broken {
		return Errorf(code, format, args...)
	}
	return nil
}

// Invalid is the service's general complaint about a parameter.
func Invalid(format string, args ...any) *Error { return Errorf(validationError, format, args...) }

func InvalidIf(broken bool, format string, args ...any) *Error {
	return If(broken, validationError, format, args...)
}

// Each returns the first refusal that the rule has for any item.
func Each[T any](items []T, rule func(T) *Error) *Error {
	for _, item := range items {
		if refused := rule(item); refused != nil {
			return refused
		}
	}
	return nil
}

func (d Doc) Require(names ...string) *Error {
	return Each(names, func(name string) *Error {
		return InvalidIf(!d.Has(name) || d[name] == "", "The request must contain the parameter %s", name)
	})
}

// Count says how many of the named members are present and not empty.
func (d Doc) Count(names ...string) int {
	return len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return d.Require(name) != nil }))
}

// Between accepts an absent member.
func (d Doc) Between(name string, least, most int) *Error {
	n, err := strconv.Atoi(d.Text(name))
	return InvalidIf(d.Has(name) && (err != nil || n < least || n > most),
		"%s is %q, and must be an integer from %d to %d", name, d.Text(name), least, most)
}

// OneOf accepts an absent member, and checks each item of a list.
func (d Doc) OneOf(name string, allowed ...string) *Error {
	values := d.Texts(name)
	if text := d.Text(name); text != "" {
		values = []string{text}
	}
	return Each(values, func(value string) *Error {
		return InvalidIf(!slices.Contains(allowed, value), "%s is %q, and must be one of %s", name, value, strings.Join(allowed, ", "))
	})
}

// CheckUserData applies EC2's rule, which launch configurations share.
func (d Doc) CheckUserData(code string) *Error {
	data, err := base64.StdEncoding.DecodeString(d.Text("UserData"))
	return cmp.Or(
		If(err != nil, code, "Invalid BASE64 encoding of user data"),
		If(len(data) > maxUserData, code, "User data is limited to %d bytes", maxUserData),
	)
}

// Page returns up to size items, in the order of their keys, from where token
// points. next is nil on the last page, so that a reply leaves it out.
func Page(items map[string]Doc, token string, size int) (page []Doc, next any, refused *Error) {
	keys, rest, ok := core.Page(slices.Sorted(maps.Keys(items)), token, size)
	for _, key := range keys {
		page = append(page, items[key])
	}
	if rest != "" {
		next = rest
	}
	return page, next, If(!ok, "InvalidNextToken", "The next token is not valid")
}

// Selects reports whether a request's list of wanted values lets one through. An empty list lets all through.
func Selects(wanted []string, value string) bool {
	return len(wanted) == 0 || slices.Contains(wanted, value)
}

// Filter is a condition on one of an object's facets.
type Filter struct {
	Name   string
	Values []string
}

// Filters reads a request's filters, and refuses those that are not known.
// A known name that ends in a colon is a prefix.
func (d Doc) Filters(list, values string, known ...string) ([]Filter, *Error) {
	var filters []Filter
	for _, given := range d.Docs(list) {
		name := given.Text("Name")
		if !slices.Contains(known, name[:cmp.Or(strings.Index(name, ":")+1, len(name))]) {
			return nil, Invalid("The filter %q is invalid", name)
		}
		filters = append(filters, Filter{name, given.Texts(values)})
	}
	return filters, nil
}

// Facets holds an object's values under each filter name.
type Facets map[string][]string

func (f Facets) AddTag(key, value string) {
	f["tag:"+key] = []string{value}
	f["tag-key"] = append(f["tag-key"], key)
	f["tag-value"] = append(f["tag-value"], value)
}

func (f Facets) Match(filters []Filter) bool {
	return !slices.ContainsFunc(filters, func(filter Filter) bool {
		return !slices.ContainsFunc(f[filter.Name], func(value string) bool { return Selects(filter.Values, value) })
	})
}

// CheckTag applies the limits that all services put on a tag.
func CheckTag(tag Doc) *Error {
	key := tag.Text("Key")
	return cmp.Or(
		InvalidIf(key == "" || len([]rune(key)) > 128 || len([]rune(tag.Text("Value"))) > 256,
			"A tag needs a key of 1 to 128 characters and a value of at most 256"),
		InvalidIf(strings.HasPrefix(strings.ToLower(key), "aws:"), "The tag key %q has a reserved prefix", key),
	)
}
