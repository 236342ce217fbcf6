package tests

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/tests/expect"
)

var (
	fencedBlock  = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	relativeLink = regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)\s]+))?\)`)
	pageHeading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
)

func proseOf(root fs.FS, page string) string {
	return fencedBlock.ReplaceAllString(string(expect.Must(fs.ReadFile(root, page))), "")
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(prose string) (anchors []string) {
	for _, heading := range pageHeading.FindAllStringSubmatch(prose, -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	root := os.DirFS("..")
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "events/*.md"} {
		for _, page := range expect.Must(fs.Glob(root, pattern)) {
			for _, link := range relativeLink.FindAllStringSubmatch(proseOf(root, page), -1) {
				target, anchor := page, link[2]
				if link[1] != "" {
					target = path.Join(path.Dir(page), link[1])
				}
				if _, err := fs.Stat(root, target); err != nil {
					t.Errorf("%s links to %s, which does not exist", page, target)
				} else if anchor != "" && !slices.Contains(anchorsOf(proseOf(root, target)), anchor) {
					t.Errorf("%s links to %s#%s, which is no heading", page, target, anchor)
				}
			}
		}
	}
}

func TestTheManualsIndexHasEveryPage(t *testing.T) {
	docs := os.DirFS("../docs")
	index := proseOf(docs, "README.md")
	for _, page := range expect.Must(fs.Glob(docs, "*.md")) {
		if page != "README.md" && !strings.Contains(index, "]("+page+")") {
			t.Errorf("docs/README.md does not list %s", page)
		}
	}
}
