package gcp

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/specdrop/specdrop/shared/resource"
)

// placeholder is what Deployment Manager shows in place of a credential in a config.
const placeholder = "(redacted)"

func configText(properties resource.Values) string {
	return properties.Block("target").Block("config").Text("content")
}

// configTree is nil for text that cannot be read.
func configTree(text string) (tree any) {
	if tooIntricate(text) || yaml.Unmarshal([]byte(text), &tree) != nil {
		return nil
	}
	return asValue(tree)
}

func isRedacted(config string) bool {
	return strings.Contains(config, placeholder) && holdsPlaceholder(configTree(config))
}

func holdsPlaceholder(value any) bool {
	switch v := value.(type) {
	case []any:
		return slices.ContainsFunc(v, holdsPlaceholder)
	case map[string]any:
		for _, member := range v {
			if member == placeholder || holdsPlaceholder(member) {
				return true
			}
		}
	}
	return false
}

// showsPlaceholder is for an output. Google hides only the values of keys, but a reference can take one anywhere, as into a list.
func showsPlaceholder(output any) bool { return strings.Contains(fmt.Sprint(output), placeholder) }

// standsFor reports whether the live target is what Google would show of the given one, had it hidden something.
// It compares the configs as YAML, since Google may have written the text anew.
func standsFor(live, given resource.Values) bool {
	imports := func(properties resource.Values) resource.Values {
		files, _ := importedFiles(properties.Block("target"))
		return files
	}
	shown := configText(live)
	return isRedacted(shown) && resource.IsKnown(given["target"]) &&
		fits(configTree(shown), configTree(configText(given))) && reflect.DeepEqual(imports(live), imports(given))
}

// fits lets the placeholder equal any value.
func fits(shown, given any) bool {
	switch s := shown.(type) {
	case []any:
		items, isList := given.([]any)
		return isList && slices.EqualFunc(s, items, fits)
	case map[string]any:
		block, isBlock := given.(map[string]any)
		for key, member := range s {
			if !fits(member, block[key]) {
				return false
			}
		}
		for key := range block {
			if s[key] == nil {
				return false
			}
		}
		return isBlock
	}
	return shown == placeholder || reflect.DeepEqual(shown, given)
}

// onlyRedacted keeps a hidden credential from being drift. An edit is always sent, as it may be of that credential.
func onlyRedacted(desired, live resource.Values, edited bool) bool {
	return !edited && !strings.HasSuffix(configText(live), failedNote) && standsFor(live, desired)
}

func targetEdited(u resource.Update) bool {
	target := func(properties resource.Values) resource.Values {
		return resource.Values{"target": properties["target"]}
	}
	return slices.ContainsFunc(u.Previous, func(was resource.Values) bool {
		return !deploymentDeclaration.Same(target(u.Properties), target(was))
	})
}

// unredacted gives the live properties with the target that was sent, where Google shows that with placeholders.
func unredacted(u resource.Update) resource.Values {
	candidates := u.Previous
	if !targetEdited(u) {
		candidates = []resource.Values{u.Properties}
	}
	for _, sent := range candidates {
		if standsFor(u.Live.Properties, sent) {
			return u.Live.Properties.With(resource.Values{"target": sent["target"]})
		}
	}
	return u.Live.Properties
}

const placeholderAdvice = "holds " + placeholder + ", which is how Deployment Manager hides a credential: put the real value there, best by a secret's look-up"

// warnOfPlaceholder lets the spec through, since it can still adopt a deployment.
func warnOfPlaceholder(target resource.Values) []resource.Problem {
	if !isRedacted(target.Block("config").Text("content")) {
		return nil
	}
	return resource.Warn("config.content", "%s. Until then, it cannot be sent", placeholderAdvice)
}

func refusePlaceholder(config string) error {
	if !isRedacted(config) {
		return nil
	}
	return resource.Refuse(errors.New("target.config.content " + placeholderAdvice))
}
