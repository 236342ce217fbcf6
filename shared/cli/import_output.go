package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/specdrop/specdrop/shared/cli/importer"
)

func (f importFlags) checkOut() error {
	switch extension := filepath.Ext(f.out); {
	case f.out == "":
		return nil
	case f.asJSON:
		return usageError("--out writes YAML, so it cannot go with --json")
	case extension != ".yaml" && extension != ".yml" || f.filesFolder() == "" || strings.HasPrefix(f.filesFolder(), "."):
		return usageError("--out takes a spec's file, such as specs/shop.yaml, and not %q", f.out)
	}
	if _, err := os.Lstat(f.out); err == nil {
		return fmt.Errorf("%s exists already, and is left as it is", f.out)
	}
	return nil
}

// filesFolder has the spec's name, since the specs of one folder share its files/.
func (f importFlags) filesFolder() string {
	_, name := filepath.Split(f.out)
	return strings.TrimSuffix(name, filepath.Ext(name))
}

func (f importFlags) deliver(selected importer.Selection, out, errOut *printer) error {
	draft, err := selected.Draft(f.filesFolder())
	switch {
	case err != nil:
	case f.out != "":
		err = saveDraft(draft, f.out, out)
	case f.asJSON:
		err = printDraftAsJSON(draft, out, errOut)
	default:
		out.lines(string(draft.YAML))
	}
	if err != nil || len(draft.Faults) == 0 {
		return err
	}
	for _, fault := range draft.Faults {
		errOut.printf("To fix: %s.", fault)
	}
	return exitWith(exitFailed)
}

func printDraftAsJSON(draft importer.Draft, out, errOut *printer) error {
	var document map[string]any
	if err := yaml.Load(draft.YAML, &document); err != nil {
		return err
	}
	if err := printJSON(out, document); err != nil {
		return err
	}
	for _, note := range draft.Notes {
		errOut.printf("%s", note)
	}
	return nil
}

// saveDraft writes every file or none, and over no other. The spec comes last, as `run` may be watching its folder.
func saveDraft(draft importer.Draft, specPath string, out *printer) (err error) {
	var written []string
	save := func(path string, content []byte) {
		if err == nil {
			if err = writeNewFile(path, content); err == nil {
				written = append(written, path)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(draft.Files)) {
		save(filepath.Join(filepath.Dir(specPath), filepath.FromSlash(name)), draft.Files[name])
	}
	save(specPath, draft.YAML)
	for _, path := range written {
		if err != nil {
			err = errors.Join(err, os.Remove(path))
		} else {
			out.printf("Wrote %s.", path)
		}
	}
	return err
}
