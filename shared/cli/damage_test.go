package cli_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/specdrop/specdrop/tests/expect"
)

func TestADamagedStateIsNamedAndLeftAsItIs(t *testing.T) {
	page := os.Getpagesize()
	for name, damage := range map[string]func([]byte) []byte{
		"empty":                func([]byte) []byte { return []byte{} },
		"cut inside a page":    func(db []byte) []byte { return db[:100] },
		"cut after its header": func(db []byte) []byte { return db[:2*page] },
		"cut in its data":      func(db []byte) []byte { return db[:3*page+10] },
		"zeroed":               func(db []byte) []byte { return make([]byte, len(db)) },
		"zeroed data":          func(db []byte) []byte { clear(db[2*page:]); return db },
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, func(f *folder) {
				f.write("web.yaml", appSpec)
				f.apply().exits(0)
				path := filepath.Join(f.dir, ".specdrop", "state.db")
				damaged := damage(expect.Must(os.ReadFile(path)))
				expect.NoError(t, os.WriteFile(path, damaged, 0o600))

				told := path + " is damaged"
				f.apply().exits(1).complains(told, "Restore it").omits("CreateApplication")
				f.run("doctor").exits(1).prints("FAILED       state: ", told, "1 of 1 are valid")
				f.run("status").exits(1).prints("web.yaml  ready").complains(told)
				f.run("history", "web.yaml").exits(1).complains(told)
				f.run("sync", "web.yaml").exits(1).complains(told)
				expect.Same(t, "the file is as it was", true, bytes.Equal(damaged, expect.Must(os.ReadFile(path))))
			})
		})
	}
}

func TestADamagedStatusIsNamedAndTheOthersAreShown(t *testing.T) {
	for name, content := range map[string]string{"empty": "", "cut short": `{"format": 1, "sp`, "zeroed": "\x00\x00", "other JSON": "{}"} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, func(f *folder) {
				f.write("a.yaml", appSpec)
				f.write("b.yaml", deploymentSpec)
				f.apply().exits(0)
				const told = `"status/a.yaml.json" is damaged`
				f.write("../status/a.yaml.json", content)
				f.run("status").exits(1).prints("a.yaml  unreadable", "b.yaml  ready").complains(told)
				f.run("status", "a.yaml").exits(1).complains(told)
				f.run("doctor").exits(1).prints("FAILED       status a.yaml: ", "a.yaml.json", "2 of 2 are valid")
				_, stop := f.start(f.withDir([]string{"status", "--watch"})...)
				time.Sleep(5 * time.Second)
				stop().exits(0).prints("b.yaml revision 1: ready").complains(told)
				f.apply().exits(0).prints("a.yaml revision 1: ready")

				f.write("../status/a.yaml.json", content)
				f.run("pause", "a.yaml", "--wait").exits(0)
				f.write("../status/unknown.yaml.json", content)
				f.apply().exits(1).prints("b.yaml revision 1: ready").complains("status/unknown.yaml.json")
			})
		})
	}
}
