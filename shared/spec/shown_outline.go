package spec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/status"
)

// Outline gives the spec's content for people: secrets are masked, and what is not known yet is written as in a spec.
func (s *Spec) Outline() (status.Outline, error) {
	outline := status.Outline{Values: s.Values, Resources: map[string]status.OutlinedResource{}}
	form := s.normalForm(conceal)
	for key, res := range form.Resources {
		options := struct {
			normalOptions
			DependsOn []string `json:"dependsOn,omitempty"`
			Get       string   `json:"get,omitempty"`
		}{res.Options, res.DependsOn, res.Get}
		shown := status.OutlinedResource{Type: res.Type}
		var err error
		if shown.Properties, err = readableEntries(res.Properties); err != nil {
			return outline, err
		}
		if shown.Options, err = readableEntries(options); err != nil {
			return outline, err
		}
		outline.Resources[key] = shown
	}
	form.Resources = nil
	settings, err := readableEntries(form)
	for _, section := range []string{"schedules", "triggers"} {
		if settings[section] != nil {
			settings[section] = encodeDecoded(withoutSetValues(decodeAny(settings[section])))
		}
	}
	delete(settings, "format")
	delete(settings, "resources")
	outline.Settings = settings
	return outline, err
}

// withoutSetValues masks what the commands in a section's entries set, as a config key among them may be secret.
func withoutSetValues(section any) any {
	var mask func(v any)
	mask = func(v any) {
		block, _ := v.(map[string]any)
		if block["values"] != nil {
			given, isMap := block["values"].(map[string]any)
			if !isMap {
				block["values"] = Mask
			}
			for key := range given {
				given[key] = Mask
			}
		}
		for _, inside := range block {
			mask(inside)
		}
	}
	entries, _ := section.(map[string]any)
	for _, entry := range entries {
		mask(entry)
	}
	return section
}

func readableEntries(block any) (entries map[string]json.RawMessage, err error) {
	encoded, err := encodeJSON(block, "")
	if err == nil {
		err = json.Unmarshal(readable(encoded), &entries)
	}
	return entries, err
}

// decodeAny takes valid JSON, and keeps the digits of its numbers.
func decodeAny(encoded []byte) (decoded any) {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	_ = decoder.Decode(&decoded)
	return decoded
}

func encodeDecoded(decoded any) json.RawMessage {
	encoded, _ := encodeJSON(decoded, "") // It came from JSON.
	return encoded
}

// readable rewrites the normal form's marks as a spec has them.
func readable(encoded []byte) json.RawMessage {
	if !bytes.Contains(encoded, []byte(`"`+marker)) {
		return encoded
	}
	return encodeDecoded(unmark(decodeAny(encoded)))
}

func unmark(decoded any) any {
	switch v := decoded.(type) {
	case []any:
		return convertAll(v, unmark)
	case map[string]any:
		block := make(map[string]any, len(v))
		for key, entry := range v {
			if isMarked(key) && len(v) == 1 {
				return expressionOf(key, unmark(entry))
			}
			block[strings.TrimPrefix(key, marker)] = unmark(entry)
		}
		return block
	}
	return decoded
}

func expressionOf(key string, operand any) any {
	items, _ := operand.([]any)
	texts := func(items []any) []string {
		return convertAll(items, func(item any) string { return fmt.Sprint(item) })
	}
	switch key {
	case secretKey, concealedKey, lookUpKey:
		return Mask
	case numberKey:
		return operand
	case refKey:
		return "${" + strings.Join(texts(items), ".") + "}"
	case messageKey:
		return "${" + strings.Join(append([]string{messageName}, texts(items)...), ".") + "}"
	case marker + joinFunction:
		if parts, isList := items[len(items)-1].([]any); isList && items[0] == "" {
			return strings.Join(texts(parts), "")
		}
	}
	if len(items) == 1 {
		operand = items[0]
	}
	return map[string]any{functionPrefix + strings.TrimPrefix(key, marker): operand}
}

// MasksMore reports whether an outline masks something that an earlier one shows. The secret may then be the very value that was shown.
func MasksMore(now, before status.Outline) bool {
	return masksMore(decodeAny(encodeDecoded(now)), decodeAny(encodeDecoded(before)))
}

func masksMore(now, before any) bool {
	switch v := now.(type) {
	case string:
		was, _ := before.(string)
		return before != nil && strings.Count(v, Mask) > strings.Count(was, Mask)
	case []any:
		was, _ := before.([]any)
		for i := range min(len(v), len(was)) {
			if masksMore(v[i], was[i]) {
				return true
			}
		}
	case map[string]any:
		was, _ := before.(map[string]any)
		return slices.ContainsFunc(slices.Collect(maps.Keys(v)), func(key string) bool { return masksMore(v[key], was[key]) })
	}
	return false
}
