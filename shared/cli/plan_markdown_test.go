package cli_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestAPlanAsMarkdown(t *testing.T) {
	inFolder(t, func(f *folder) {
		repo := f.pushedRepo("a.yaml", taggedApp("a"), "b.yaml", taggedApp("b"), "c.yaml", taggedApp("c"))
		repo.write("a.yaml", strings.Replace(taggedApp("a"), "low", "high", 1))
		repo.unlink("c.yaml")
		f.run("plan", repo.dir, "--prune", "--format", "markdown").exits(0).prints(
			"### specdrop plan\n\n**3 specs: 1 to change, 1 to delete, 1 unchanged. 1 would wait for approval.**\n",
			"| `c.yaml` | deleted, 1 to delete | **needs approval**", "| `a.yaml` | 1 to update |  |\n",
			"<details><summary><code>c.yaml</code>: deleted, 1 to delete</summary>\n\n```diff\n-   delete app",
			"<code>a.yaml</code>", "high", "<details><summary>1 spec with nothing to report</summary>")
		f.run("plan", repo.path("a.yaml"), "--format", "markdown").exits(0).prints("**1 spec: 1 to change.**")
		broken := repo.write("b.yaml", brokenSpec)
		f.run("plan", repo.dir, "--format", "markdown").exits(1).prints("**Errors.**", broken+":4:18: ", "| `b.yaml` | invalid |")
		f.run("plan", repo.dir, "--format", "html").exits(2)
	})
}

var (
	openingFence = regexp.MustCompile("^(`{3,})[a-z]*$")
	htmlCode     = regexp.MustCompile(`<code>[^<]*</code>`)
	cellCode     = regexp.MustCompile("^\\| (`+)((?:[^|\\\\]|\\\\.)*)\\|")
)

// outsideCode gives the text in which a renderer would act on markup, by CommonMark's rules for fences and spans.
func outsideCode(markdown string) string {
	var live []string
	fence := ""
	for line := range strings.SplitSeq(markdown, "\n") {
		opening, cell := openingFence.FindStringSubmatch(line), cellCode.FindStringSubmatch(line)
		switch {
		case fence != "":
			if strings.HasPrefix(strings.TrimSpace(line), fence) {
				fence = ""
			}
		case opening != nil:
			fence = opening[1]
		case cell != nil && strings.Index(cell[2], cell[1]) == len(cell[2])-len(cell[1])-1:
			live = append(live, line[len(cell[0]):])
		default:
			live = append(live, htmlCode.ReplaceAllString(line, ""))
		}
	}
	return strings.Join(live, "\n")
}

func TestUsersTextStaysCodeInMarkdown(t *testing.T) {
	inFolder(t, func(f *folder) {
		repo := f.pushedRepo("a.yaml", taggedApp("a"))
		for i, text := range []string{"`@team`", "a|@team", `a\|@team`, "``` @team", "<b>@team", "[@team](x)"} {
			repo.write(text+".yaml", strings.Replace(taggedApp(fmt.Sprint("app", i)), "  app:", "  "+strconv.Quote(text)+":", 1))
		}
		escape := strconv.Quote("x\n```\n</details>@team\r````\n\x1b[2J")
		repo.write("_values.yaml", "{tier: "+escape+", "+escape+": 1}")
		repo.write("broken.yaml", escape+": 1")
		r := f.run("plan", repo.dir, "--format", "markdown").exits(1).prints("@team").omits("\x1b").omits("\r")
		live := outsideCode(r.out)
		r.require(!strings.Contains(live, "@team"), "no mention in", live)
		r.require(strings.Count(live, "<details>") >= 6 && strings.Count(live, "<details>") == strings.Count(live, "</details>"), "whole details in", live)
	})
}

func TestALongPlanFitsAComment(t *testing.T) {
	inFolder(t, func(f *folder) {
		repo := f.pushedRepo("kept.yaml", appSpec, "zz.yaml", taggedApp("zz"))
		repo.unlink("zz.yaml")
		for i := range 40 {
			text := []byte("resources:\n")
			for j := range 20 {
				text = fmt.Appendf(text, "  %s%d: {type: 'aws:codedeploy:Application'}\n", strings.Repeat("k", 100), j)
			}
			repo.write(fmt.Sprint(i, ".yaml"), string(text))
		}
		r := f.run("plan", repo.dir, "--prune", "--format", "markdown").exits(0).prints("<code>zz.yaml</code>", "<code>0.yaml</code>", "A comment has no room")
		r.require(len(r.out) < 63_000, "less than a comment's length, but got", len(r.out))
	})
}
