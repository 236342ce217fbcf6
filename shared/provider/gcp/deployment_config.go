package gcp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/specdrop/specdrop/shared/resource"
)

// config is what specdrop reads of a Deployment Manager config or schema. The text itself is sent untouched.
type config struct {
	Imports   []importEntry    `yaml:"imports"`
	Resources []configResource `yaml:"resources"`
}

type importEntry struct {
	Path string `yaml:"path"`
	Name string `yaml:"name"`
}

func (e importEntry) name() string { return cmp.Or(e.Name, e.Path) }

type configResource struct {
	identity `yaml:",inline"`
	// Action is in place of a type, on an item that only calls an API.
	Action     string `yaml:"action"`
	Metadata   any    `yaml:"metadata"`
	Properties any    `yaml:"properties"`
}

// identity is what makes a resource the same one from one config to the next.
type identity struct {
	Name string `yaml:"name"`
	Type string `yaml:"type"`
}

func (id identity) String() string { return id.Name + " (" + id.Type + ")" }

func isTemplate(name string) bool { return path.Ext(name) == ".jinja" || path.Ext(name) == ".py" }

// tooIntricate bounds the YAML parser's memory, which is about a kilobyte for each token.
func tooIntricate(text string) bool {
	const mostMarks = 60_000
	marks := 0
	for _, mark := range []string{"\n", "\r", ",", ":", "[", "{", "- ", "? "} {
		marks += strings.Count(text, mark)
	}
	return marks > mostMarks || strings.Contains(text, "%TAG")
}

// parseConfig's error reads on from the file's name. Of the parser's message it
// keeps only the line, because the rest can quote a secret.
func parseConfig(text string) (config, error) {
	if tooIntricate(text) {
		return config{}, errors.New("has too many parts to be read safely, or a %TAG line: move repeated parts into templates")
	}
	var parsed config
	if err := yaml.Unmarshal([]byte(text), &parsed); err != nil {
		message := "is not valid YAML in the shape that Deployment Manager takes"
		if lines := regexp.MustCompile(`(?:line |\bL)(\d+)`).FindStringSubmatch(err.Error()); lines != nil {
			message += ", near its line " + lines[1]
		}
		return config{}, errors.New(message)
	}
	for i, entry := range parsed.Imports {
		if entry.Path == "" {
			return config{}, fmt.Errorf("lists an import (item %d) without a path", i)
		}
	}
	return parsed, nil
}

// importedFiles gives the content of each import by name: text, or Unknown.
func importedFiles(target resource.Values) (files map[string]any, namesKnown bool) {
	_, unknown := target["imports"].(resource.Unknown)
	files, namesKnown = map[string]any{}, !unknown
	for _, file := range target.Blocks("imports") {
		name, known := file.String("name")
		if !known {
			namesKnown = false
			continue
		}
		files[name] = cmp.Or[any](file["content"], "")
	}
	return files, namesKnown
}

// layoutOutputs reads the config's outputs from a manifest's layout.
func layoutOutputs(layout string) (map[string]any, error) {
	var parsed struct {
		Outputs []struct {
			Name       string `yaml:"name"`
			Value      any    `yaml:"value"`
			FinalValue any    `yaml:"finalValue"`
		} `yaml:"outputs"`
	}
	if yaml.Unmarshal([]byte(layout), &parsed) != nil {
		return nil, errors.New("the layout of the deployment's manifest cannot be read")
	}
	outputs := map[string]any{}
	for _, output := range parsed.Outputs {
		value := output.FinalValue
		if value == nil && !strings.Contains(fmt.Sprint(output.Value), "$(") { // A constant needs no resolving.
			value = output.Value
		}
		// A hidden credential is left out, so that no other resource is given the placeholder.
		if value = asValue(value); value != nil && !showsPlaceholder(value) {
			outputs[output.Name] = value
		}
	}
	return outputs, nil
}

// asValue brings decoded YAML to the types that Values hold. A number that
// would not survive as a float64, such as an id, becomes text.
func asValue(decoded any) any {
	const largestExact = 1 << 53
	switch v := decoded.(type) {
	case nil, string, bool:
		return v
	case int:
		if n := int64(v); -largestExact <= n && n <= largestExact {
			return float64(n)
		}
	case float64:
		if !math.IsInf(v, 0) && !math.IsNaN(v) {
			return v
		}
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = asValue(item)
		}
		return items
	case map[string]any:
		return asBlock(v)
	case map[any]any:
		return asBlock(v)
	}
	return fmt.Sprint(decoded)
}

func asBlock[Key comparable](decoded map[Key]any) map[string]any {
	block := make(map[string]any, len(decoded))
	for key, item := range decoded {
		if item != nil {
			block[fmt.Sprint(key)] = asValue(item)
		}
	}
	return block
}
