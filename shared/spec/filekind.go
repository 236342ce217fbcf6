package spec

import (
	"bytes"

	"github.com/specdrop/specdrop/shared/internal/lazy"
	"github.com/specdrop/specdrop/shared/internal/text"
)

// FileKind is what a file with a spec's name holds.
type FileKind string

const (
	SpecFile     FileKind = "spec"
	LibraryFile  FileKind = "library"
	PipelineFile FileKind = "pipeline"
)

const (
	componentsKey = "components"
	resourcesKey  = "resources"
)

var topLevelKey = lazy.Regexp(`(?m)^["']?(components|resources|pipeline)["']? *:`)

// KindOf tells a file's kind by its top-level keys, and checks nothing else. A library has
// `components` and no `resources`. Text that cannot be parsed goes by the keys that start its lines.
func KindOf(saved []byte) FileKind {
	decoded, err := text.Decode(saved)
	if err != nil || !bytes.Contains(decoded, []byte(componentsKey)) && !bytes.Contains(decoded, []byte(pipelineKey)) {
		return SpecFile
	}
	return kindOfParsed(parse(Source{Text: saved}, 0, &tally{}, &findings{}), saved)
}

func kindOfParsed(root *value, saved []byte) FileKind {
	if root.kind == unknownKind {
		decoded, _ := text.Decode(saved) // Without text there are no keys.
		found := map[string]bool{}
		var fields []field
		for _, match := range topLevelKey().FindAllSubmatch(decoded, -1) {
			if key := string(match[1]); !found[key] {
				found[key], fields = true, append(fields, field{key: key, value: root})
			}
		}
		root = newMap(fields, root.at)
	}
	switch {
	case isPipeline(root):
		return PipelineFile
	case isLibrary(root):
		return LibraryFile
	}
	return SpecFile
}

func isPipeline(root *value) bool {
	_, found := root.field(pipelineKey)
	return found
}

func isLibrary(root *value) bool {
	_, hasComponents := root.field(componentsKey)
	_, hasResources := root.field(resourcesKey)
	return hasComponents && !hasResources
}
