package tests

import (
	_ "embed"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/provider"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/tests/expect"
)

//go:embed testdata/docs_values.yaml
var docsValues []byte

var (
	yamlBlock = regexp.MustCompile("(?ms)^( *)```ya?ml[^\n]*\n(.*?)^ *```")
	// A Deployment Manager config has resources too, but as a list.
	hasResources = regexp.MustCompile(`(?m)^resources:(\s|#.*\n)+[^-\[\s#]`)
	elision      = regexp.MustCompile(`(?m)(^|\s)(\.\.\.|…)\s*([,}\]]|$)`)
)

// completeSpecs are the YAML blocks that have resources and leave nothing out. Each keeps its line numbers.
func completeSpecs(page string) (specs []string) {
	for _, at := range yamlBlock.FindAllStringSubmatchIndex(page, -1) {
		indent, block := page[at[2]:at[3]], page[at[4]:at[5]]
		block = strings.ReplaceAll(strings.Repeat("\n", strings.Count(page[:at[4]], "\n"))+block, "\n"+indent, "\n")
		if hasResources.MatchString(block) && !elision.MatchString(block) {
			specs = append(specs, block)
		}
	}
	return specs
}

func TestCompleteSpecsAreToldFromFragments(t *testing.T) {
	for block, want := range map[string]int{
		"```yaml\nresources: {}\n```":                          1,
		"```yaml\nname: a\nresources: # all\n  a: {}\n```":     1,
		"1. Write:\n   ```yml\n   resources:\n     a:\n   ```": 1,
		"```yaml\nresources:\n  a:\n    # ...\n```":            0,
		"```yaml\nresources:\n  a: {type: b, ...}\n```":        0,
		"```yaml\nresources:\n  - name: vm\n```":               0,
		"```yaml\noptions: {protect: true}\n```":               0,
		"```sh\nresources: {}\n```":                            0,
	} {
		expect.Same(t, block, want, len(completeSpecs(block)))
	}
}

func TestEveryCompleteSpecInTheDocsValidates(t *testing.T) {
	root, catalog := os.DirFS(".."), provider.Clouds{}.Catalog()
	checked := 0
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md"} {
		pages, err := fs.Glob(root, pattern)
		expect.NoError(t, err)
		for _, name := range pages {
			page, err := fs.ReadFile(root, name)
			expect.NoError(t, err)
			for _, text := range completeSpecs(string(page)) {
				if isOfTheEstate(root, text) {
					continue
				}
				checked++
				_, err := spec.Read(spec.Input{
					Spec:     spec.Source{Name: name, Text: []byte(text)},
					Values:   []spec.Source{{Name: "tests/testdata/docs_values.yaml", Text: docsValues}},
					ReadFile: filesNamedIn(text), Catalog: catalog,
					Name: "prod/api.yaml", ReadLibrary: librariesShownIn(string(page)),
				})
				if err != nil {
					t.Errorf("a spec in %s is not valid:\n%v", name, err)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("found no spec in the docs")
	}
}

// isOfTheEstate finds an exact copy of a spec that needs the estate's library and values, and is applied with those by another test.
func isOfTheEstate(root fs.FS, text string) bool {
	return slices.ContainsFunc(expect.Must(fs.Glob(root, "examples/estate/specs/*/*/*.yaml")), func(name string) bool {
		return string(expect.Must(fs.ReadFile(root, name))) == strings.TrimLeft(text, "\n")
	})
}

// librariesShownIn finds a library by the comment that starts its block, such as "# specs/lib/platform.yaml".
func librariesShownIn(page string) func(string) ([]byte, error) {
	return func(name string) ([]byte, error) {
		for _, block := range yamlBlock.FindAllStringSubmatch(page, -1) {
			if strings.HasPrefix(block[2], "# specs/"+name+"\n") {
				return []byte(block[2]), nil
			}
		}
		return nil, fs.ErrNotExist
	}
}

// filesNamedIn stands in for the files that a page does not show.
func filesNamedIn(text string) func(string) ([]byte, error) {
	return func(file string) ([]byte, error) {
		if !strings.Contains(text, path.Base(file)) {
			return nil, fs.ErrNotExist
		}
		return []byte("resources: []\n"), nil
	}
}
