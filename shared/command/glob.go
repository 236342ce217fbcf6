package command

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/specdrop/specdrop/shared/resource"
)

// Specs picks the specs that the command is for. A * stays within a folder, unless it stands alone beside Of:
// the id then says which specs are meant, and leaving out those in folders would undo only a part of a push.
func (c Command) Specs(names []string) ([]string, error) {
	if c.Spec == "*" && c.Of != "" && len(names) > 0 {
		return names, nil
	}
	return match("spec", c.Spec, names)
}

// Resources picks the keys that the command is for. Naming none means all.
func (c Command) Resources(keys []string) ([]string, error) {
	if c.Resource == "" {
		return keys, nil
	}
	return match("resource", c.Resource, keys)
}

// match never reads a name that exists as a glob.
func match(noun, pattern string, names []string) ([]string, error) {
	if slices.Contains(names, pattern) {
		return []string{pattern}, nil
	}
	var matched []string
	for _, name := range names {
		matches, err := Match(pattern, name)
		if err != nil {
			return nil, fmt.Errorf("%.200q is neither the name of a %s nor a valid glob", pattern, noun)
		}
		if matches {
			matched = append(matched, name)
		}
	}
	if len(matched) == 0 {
		return nil, fmt.Errorf("no %s matches %.200q%s", noun, pattern, resource.Suggest(pattern, names))
	}
	return matched, nil
}

// Match reports whether a name fits a glob, in which * stops at a slash and a step that is ** stands for any folders, or none.
func Match(glob, name string) (bool, error) {
	if slices.Contains(strings.Split(glob, "/"), "**") {
		return doublestar.Match(glob, name)
	}
	return path.Match(glob, name) // Without **, braces and "[!" are plain text, as senders have come to rely on.
}

// FixedStart is the part of a glob before its first wildcard. Every name that it matches starts with that.
func FixedStart(glob string) string {
	if i := strings.IndexAny(glob, `*?[{\`); i >= 0 {
		return glob[:i]
	}
	return glob
}
