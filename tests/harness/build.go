package harness

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

var moduleRoot = sync.OnceValues(func() (string, error) {
	goMod, err := runGo("", "env", "GOMOD")
	return filepath.Dir(goMod), err
})

// builds maps a package to its one build in this process.
var builds sync.Map

// BuildFunction builds ./functions/<name> and returns the path of its bootstrap.
func BuildFunction(tb testing.TB, name string) string {
	tb.Helper()
	return buildOnce(tb, "functions/"+name, "bootstrap")
}

// BuildCLI builds ./cmd/specdrop and returns its path.
func BuildCLI(tb testing.TB) string {
	tb.Helper()
	return buildOnce(tb, "cmd/specdrop", "specdrop")
}

// Imports maps each of the module's packages that match pattern, such as
// "shared/...", to all that it links, directly or not.
func Imports(tb testing.TB, pattern string) map[string][]string {
	tb.Helper()
	root, err := moduleRoot()
	must(tb, err)
	listing, err := runGo(root, "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./"+pattern)
	must(tb, err)
	must(tb, observeSources(root, pattern))
	imports := map[string][]string{}
	for line := range strings.Lines(listing) {
		packages := strings.Fields(line)
		imports[packages[0]] = packages[1:]
	}
	if len(imports) == 0 {
		tb.Fatalf("no package matches %s", pattern)
	}
	return imports
}

func buildOnce(tb testing.TB, pkg, binary string) string {
	tb.Helper()
	once, _ := builds.LoadOrStore(pkg, sync.OnceValues(func() (string, error) { return build(pkg, binary) }))
	path, err := once.(func() (string, error))()
	must(tb, err)
	return path
}

// build writes to a lasting place under build/, where go finds the binary up
// to date on the next run and skips the link.
func build(pkg, binary string) (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "build", "test", pkg)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// The tests of several packages run at once.
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	path := filepath.Join(dir, binary)
	if _, err := runGo(root, "build", "-o", path, "./"+pkg); err != nil {
		return "", err
	}
	return path, observeSources(root, pkg)
}

// observeSources looks at each source of a binary. go test reuses a result
// until a file that the test looked at changes, and cannot see what go build read.
func observeSources(root, pkg string) error {
	const sources = `{{if and .Module .Module.Main}}{{println .Dir}}` +
		`{{range .GoFiles}}{{$.Dir}}/{{println .}}{{end}}{{range .EmbedFiles}}{{$.Dir}}/{{println .}}{{end}}{{end}}`
	listing, err := runGo(root, "list", "-deps", "-f", sources, "./"+pkg)
	if err != nil {
		return err
	}
	for _, path := range append(strings.Split(listing, "\n"), filepath.Join(root, "go.mod")) {
		if _, err := os.Stat(path); err != nil {
			return err
		}
	}
	return nil
}

func runGo(dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(context.Background(), "go", args...)
	cmd.Dir = dir
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
