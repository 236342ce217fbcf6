package spot

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

// document is a resource's JSON. The sandbox reads the few fields that it acts
// on, and keeps the rest as they were sent.
type document = json.RawMessage

type fields map[string]any

// lookup follows a dotted path. A field that is null is present, with a nil value.
func (f fields) lookup(path string) (value any, present bool) {
	value = map[string]any(f)
	for name := range strings.SplitSeq(path, ".") {
		parent, _ := value.(map[string]any)
		if value, present = parent[name]; !present {
			return nil, false
		}
	}
	return value, true
}

// has reports whether a field is set to something other than null.
func (f fields) has(path string) bool {
	value, _ := f.lookup(path)
	return value != nil
}

func (f fields) text(path string) string {
	value, _ := f.lookup(path)
	text, _ := value.(string)
	return text
}

func (f fields) number(path string) (int, bool) {
	value, _ := f.lookup(path)
	number, isNumber := value.(float64)
	return int(number), isNumber
}

// fieldsOf reads a document that is known to be a JSON object.
func fieldsOf(doc document) fields {
	var content fields
	_ = json.Unmarshal(doc, &content) // Every caller has had it from a merge.
	return content
}

// numberPatch sets the one number at a dotted path.
func numberPatch(path string, number int) document {
	patch := fmt.Append(nil, number)
	for _, name := range slices.Backward(strings.Split(path, ".")) {
		patch = fmt.Appendf(nil, `{%q:%s}`, name, patch)
	}
	return patch
}

func first(choices []string) string {
	if len(choices) == 0 {
		return ""
	}
	return choices[0]
}

func (f fields) require(root string, paths ...string) *apiError {
	for _, path := range paths {
		if value, _ := f.lookup(path); value == nil || value == "" {
			return invalid(root+path, "is required")
		}
	}
	return nil
}

// decode reports a wrong type as the API does, with the field's path under root.
func decode(doc document, root string, into any) *apiError {
	err := json.Unmarshal(doc, into)
	if err == nil {
		return nil
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return invalid(strings.TrimRight(root+mismatch.Field, ":."), "cannot be a JSON %s", mismatch.Value)
	}
	return invalid("body", "is not valid JSON: %v", err)
}

// unwrap returns the object that a request body holds under key.
func unwrap(body []byte, key string) (document, fields, *apiError) {
	var wrapper map[string]document
	if refused := decode(body, "body:", &wrapper); refused != nil {
		return nil, nil, refused
	}
	var content fields
	if json.Unmarshal(wrapper[key], &content) != nil || content == nil {
		return nil, nil, invalid("body:"+key, "is required and must be an object")
	}
	return wrapper[key], content, nil
}

// merge applies JSON merge patches in order.
func merge(doc document, patches ...document) (document, *apiError) {
	for _, patch := range patches {
		var err error
		if doc, err = jsonpatch.MergePatch(doc, patch); err != nil {
			return nil, invalid("body", "cannot be applied: %v", err)
		}
	}
	return doc, nil
}
