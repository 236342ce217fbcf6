package cli_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestHiddenNamesAreNoSpecs(t *testing.T) {
	inFolder(t, func(f *folder) {
		// A mounted ConfigMap, an editor's copy, and macOS's attributes.
		f.write("..2027_01_04/web.yaml", appSpec)
		expect.NoError(t, os.Symlink("..2027_01_04", f.path("..data")))
		expect.NoError(t, os.Symlink("..data/web.yaml", f.path("web.yaml")))
		copied := f.write(".history/web.yaml", deploymentSpec)
		f.write("._web.yaml", "\x00\x05\x16\x07")
		f.apply().exits(0).prints("CreateApplication", "web.yaml revision 1: ready").omits("insert")
		expect.Same(t, "statuses", 1, len(decode[[]status.Status](f.run("status", "--json").exits(0))))
		f.run("doctor").exits(0).prints("1 of 1 are valid")
		f.run("validate", copied).exits(0).complains("is hidden")
		for _, args := range [][]string{{"plan", copied}, {"push", copied}, {"push", filepath.Dir(copied)}, {"push", f.path("web.yaml"), "--as", "a/.b.yaml"}} {
			f.run(args...).exits(1).complains("is hidden")
		}

		repo := newFolder(t)
		repo.write("_values.yaml", "size: small")
		f.run("push", repo.dir).exits(0).prints("web.yaml is not in this push").omits(".history")
	})
}

func TestAHiddenNameIsListedOnlyIfItHasARevision(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.apply()
		f.write("../status/._web.yaml.json", `{"format": 1, "spec": "._web.yaml", "phase": "invalid"}`)
		f.write("../status/.old.yaml.json", `{"format": 1, "spec": ".old.yaml", "revision": 3, "phase": "ready"}`)
		f.run("status").exits(0).prints(".old.yaml  ready").omits("._web.yaml")
		f.run("push", newFolder(t).write(".old.yaml", appSpec)).exits(0).prints("uploaded specs/.old.yaml")
	})
}

func TestAMisnamedValuesFileIsToldOf(t *testing.T) {
	for _, name := range []string{"_values.yml", "_values.json", "_Values.yaml"} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, func(f *folder) {
				const advice = "no spec gets values from this file: rename it to _values.yaml"
				values, web := f.write(name, `{"image": "ami-2"}`), f.write("shop/web.yaml", appSpec)
				f.run("validate", values).exits(1).complains(values + ":1:1: " + advice).omits("unknown key")
				f.run("validate", web).exits(0).complains("gets no values from " + values)
				f.apply().exits(1).prints(name+": invalid", advice)
				f.run("doctor").exits(1).prints(advice)
				f.run("push", f.dir).exits(1).complains(advice, "nothing was uploaded")

				f.write(name, deploymentSpec)
				f.apply().exits(0).prints(name + " revision 1: ready")
			})
		})
	}
}

func TestASpecMayHaveTheLongestNameThatAFileCan(t *testing.T) {
	for _, length := range []int{250, 253, 255} {
		t.Run(strconv.Itoa(length), func(t *testing.T) {
			inFolder(t, func(f *folder) {
				name := strings.Repeat("n", length-len(".yaml")) + ".yaml"
				f.write(name, appSpec)
				f.apply().exits(0).prints(name + " revision 1: ready")
				f.run("status").exits(0).prints(name + "  ready")
				f.run("push", newFolder(t).write(name, appSpec+"outputs: {a: b}"), "--wait").exits(0).prints("revision 2: ready")
			})
		})
	}
}

func TestStatusWorksInAReadOnlyFolderAndChangesNothing(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("web.yaml", appSpec)
		f.apply().exits(0)
		// describe shows what a command would have changed if the test runs as root, whom no mode stops.
		describe := func(change func(fs.FileMode) fs.FileMode) (files []string) {
			expect.NoError(t, filepath.Walk(f.dir, func(path string, info fs.FileInfo, err error) error {
				if err != nil {
					return err
				}
				files = append(files, fmt.Sprint(path, info.Mode(), info.ModTime()))
				return os.Chmod(path, change(info.Mode()))
			}))
			return files
		}
		readOnly := func(mode fs.FileMode) fs.FileMode { return mode &^ 0o222 }
		describe(readOnly)
		defer describe(func(mode fs.FileMode) fs.FileMode { return mode | 0o200 })
		before := describe(readOnly)
		f.run("status").exits(0).prints("web.yaml  ready")
		f.run("history", "web.yaml").exits(0).prints("ready")
		expect.Same(t, "the folder", before, describe(readOnly))
	})
}
