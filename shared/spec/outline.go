package spec

import "strings"

// Outline is what the top of a file says, without any of it being checked or evaluated.
type Outline struct {
	// Keys are those at the top level, and ConfigKeys those under config. Both are sorted.
	Keys, ConfigKeys []string
}

// OutlineOf is far cheaper than Read, and needs no other file. It reports false for a file that does not parse.
func OutlineOf(source Source) (Outline, bool) {
	var found findings
	root := parse(source, 0, &tally{}, &found)
	outline := Outline{Keys: root.keys()}
	if config := root.get("config"); config != nil {
		outline.ConfigKeys = config.keys()
	}
	return outline, found.count == 0
}

// ValueKeys are the keys of a values file that count only if a spec declares them.
func (o Outline) ValueKeys() (keys []string) {
	for _, key := range o.Keys {
		if !strings.Contains(key, ":") { // A setting needs no declaration, and Read warns of one that does not exist.
			keys = append(keys, key)
		}
	}
	return keys
}
