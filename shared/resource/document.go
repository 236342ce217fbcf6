package resource

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// Document is a request or reply in the API's own shape, as decoded JSON.
type Document map[string]any

// DocumentOf turns an SDK's struct into a Document.
func DocumentOf(sdkValue any) (Document, error) {
	data, err := json.Marshal(sdkValue)
	if err != nil {
		return nil, fmt.Errorf("reading %T: %w", sdkValue, err)
	}
	var doc Document
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, fmt.Errorf("reading %T: %w", sdkValue, err)
	}
	return doc, nil
}

// Fill sets the fields of an SDK's struct. A key that the struct lacks is an
// error, so that a wrong Path can never drop a property silently.
func (doc Document) Fill(sdkValue any) error {
	data, err := json.Marshal(doc)
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(sdkValue)
	}
	if err != nil {
		return Refuse(fmt.Errorf("building %T: %w", sdkValue, err))
	}
	return nil
}

// Get follows a dotted path. It falls back to ignoring case, because the AWS
// SDK's structs spell in upper camel case what the wire spells in lower.
func (doc Document) Get(path string) any {
	var at any = map[string]any(doc)
	if path == Inline {
		return at
	}
	for step := range strings.SplitSeq(path, ".") {
		block, _ := at.(map[string]any)
		var exact bool
		if at, exact = block[step]; exact {
			continue
		}
		for key, value := range block {
			if strings.EqualFold(key, step) {
				at = value
			}
		}
	}
	return at
}

// Set puts value at a dotted path, making the blocks on the way.
func (doc Document) Set(path string, value any) {
	block := map[string]any(doc)
	steps := strings.Split(path, ".")
	for _, step := range steps[:len(steps)-1] {
		next, ok := block[step].(map[string]any)
		if !ok {
			next = map[string]any{}
			block[step] = next
		}
		block = next
	}
	block[steps[len(steps)-1]] = value
}

// add is Set for a place that several properties may share: lists are joined and blocks merged.
func (doc Document) add(path string, value any) {
	if value == nil {
		return
	}
	if path != Inline {
		nested := Document{}
		nested.Set(path, value)
		value = map[string]any(nested)
	}
	for key, item := range AsValues(value) {
		doc[key] = joined(doc[key], item)
	}
}

// joined changes neither argument: they may be parts of a declaration or a spec.
func joined(a, b any) any {
	switch b := b.(type) {
	case []any:
		list, _ := a.([]any)
		return append(append([]any{}, list...), b...)
	case map[string]any:
		block := map[string]any(AsValues(a).With(nil))
		for key, item := range b {
			block[key] = joined(block[key], item)
		}
		return block
	}
	return b
}
