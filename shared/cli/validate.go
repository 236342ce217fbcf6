package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/spec"
)

// validator is one run of `specdrop validate`.
type validator struct {
	*app
	asJSON bool
	// complaints prints faults and warnings.
	complaints faultPrinter
}

func (a *app) validateCommand() *cobra.Command {
	v := validator{app: a, complaints: newFaultPrinter(a.err)}
	cmd := &cobra.Command{
		Use:   "validate PATH...",
		Short: "Check specs, or whole folders, offline",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			code := exitFine
			for _, path := range paths {
				check := v.file
				if info, err := os.Stat(path); err == nil && info.IsDir() {
					check = v.folder
				}
				if err := check(path); err != nil {
					if code = exitFailed; !errors.Is(err, errTold) {
						a.printFaults(path, err)
					}
				}
			}
			return exitWith(code)
		},
	}
	cmd.Flags().BoolVar(&v.asJSON, "json", false, "print each spec in normal form, and for a folder each file's errors too")
	return cmd
}

// errTold is for faults that have been printed.
var errTold = errors.New("it has faults")

// checkedFile is a file of a folder, as --json prints it.
type checkedFile struct {
	Path string `json:"path"`
	// Kind is spec, library, pipeline or values.
	Kind   spec.FileKind   `json:"kind"`
	Errors []string        `json:"errors,omitempty"`
	Normal json.RawMessage `json:"normal,omitempty"`

	// spec is nil for a library, for values, and for a file with faults.
	spec *spec.Spec
}

const valuesFile spec.FileKind = "values"

func (c checkedFile) verdict() string {
	if c.Kind == spec.SpecFile {
		return fmt.Sprintf("%s: valid, %s", c.Path, count(len(c.spec.Resources), "resource"))
	}
	return fmt.Sprintf("%s: valid %s", c.Path, c.Kind)
}

// check takes a values file too, as a shell's *.yaml brings those along.
func (v validator) check(file specFile) (c checkedFile, err error) {
	c = checkedFile{Path: file.path, Kind: valuesFile}
	text, err := readAtMost(file.path, spec.MaxFileBytes+1)
	if filepath.Base(file.path) == layout.ValuesFile {
		if err == nil {
			err = readValues(spec.Source{Name: file.path, Text: text})
		}
		return c, err
	}
	if layout.Hidden(file.name) {
		v.complaints.print(fmt.Sprintf("warning: %s is hidden: %s", file.path, hiddenRule))
	}
	if c.Kind = spec.KindOf(text); c.Kind == spec.LibraryFile {
		return c, spec.CheckLibrary(spec.Source{Name: file.path, Text: text}, declarations())
	}
	for _, misnamed := range file.misnamedValues() {
		v.complaints.print(fmt.Sprintf("warning: %s gets no values from %s: rename that to %s", file.path, misnamed, layout.ValuesFile))
	}
	if c.spec, err = readWithValues(file, nil); err != nil {
		return c, err
	}
	for _, warning := range c.spec.Warnings {
		v.complaints.print(fmt.Sprintf("warning: %v", warning))
	}
	if v.asJSON {
		c.Normal, err = c.spec.Display()
	}
	return c, err
}

func (v validator) file(path string) error {
	file, err := locate(path)
	if err != nil {
		return err
	}
	c, err := v.check(file)
	switch {
	case err != nil:
	case !v.asJSON:
		v.out.printf("%s", c.verdict())
	case c.Normal != nil:
		v.out.lines(string(c.Normal))
	}
	return err
}

// checkedFolder is what --json prints for a folder. Its errors and warnings are about several files.
type checkedFolder struct {
	Valid    bool          `json:"valid"`
	Files    []checkedFile `json:"files"`
	Errors   []string      `json:"errors"`
	Warnings []string      `json:"warnings"`
}

// folder checks what a push of it would upload.
func (v validator) folder(path string) error {
	src, err := openSource(path, "", "")
	if err != nil {
		return err
	}
	defer src.root.Close()
	keys, err := src.walk(src.folder)
	if err != nil {
		return err
	}
	if len(specsAmong(keys)) == 0 {
		return errors.New("the folder has no specs")
	}
	report, out := checkedFolder{Errors: []string{}, Warnings: []string{}}, v.outUnless(v.asJSON)
	specs, values, faulty := map[string]*spec.Spec{}, parcel{}, 0
	for _, key := range keys {
		if _, named := layout.SpecName(key); !named && !isValuesKey(key) {
			continue
		}
		file := specFile{path: src.shown(key), root: src.root.Name(), name: strings.TrimPrefix(key, layout.Specs)}
		c, err := v.check(file)
		if err == nil {
			values[key], err = src.read(key) // It follows no link that a push would not.
		}
		if err != nil {
			c.Errors, faulty = faultLines(file.path, err), faulty+1
			v.complaints.print(c.Errors...)
			out.printf("%s: not valid", file.path)
		} else {
			out.printf("%s", c.verdict())
		}
		specs[file.name], report.Files = c.spec, append(report.Files, c)
	}
	unused, err := (&valuesCheck{src: src, text: src.read, specsBelow: src.specsBelow}).unused(values)
	if err != nil && faulty == 0 {
		return err
	}
	report.Errors, report.Warnings = append(report.Errors, referenceCycles(specs)...), append(report.Warnings, unused...)
	report.Valid = faulty+len(report.Errors) == 0
	return v.printFolder(report, faulty)
}

func (v validator) printFolder(report checkedFolder, faulty int) error {
	v.complaints.print(report.Errors...)
	for _, warning := range report.Warnings {
		v.complaints.print("warning: " + warning)
	}
	v.outUnless(v.asJSON).printf("Checked %s: %d valid, %d not.", count(len(report.Files), "file"), len(report.Files)-faulty, faulty)
	if v.asJSON {
		if err := printJSON(v.out, report); err != nil {
			return err
		}
	}
	if !report.Valid {
		return errTold
	}
	return nil
}

func readValues(values spec.Source) error {
	_, err := spec.Read(spec.Input{Spec: spec.Source{Text: []byte("resources: {}")}, Catalog: declarations(), Values: []spec.Source{values}})
	return err
}

// readWithValues reads the values files above the spec. set holds what `set` commands gave.
func readWithValues(file specFile, set map[string]json.RawMessage) (*spec.Spec, error) {
	input, err := file.input()
	if err == nil {
		input.Values, err = file.values()
	}
	if err != nil {
		return nil, err
	}
	input.Set = set
	libraries := map[string]string{}
	input.ReadLibrary = func(name string) ([]byte, error) {
		libraries[name] = filepath.Join(file.root, filepath.FromSlash(name))
		return readBeside(libraries[name])
	}
	s, err := spec.Read(input)
	faults, _ := errors.AsType[spec.Errors](err)
	if err == nil {
		faults = s.Warnings
	}
	for i, fault := range faults {
		faults[i].File = cmp.Or(libraries[fault.File], fault.File)
	}
	return s, err
}
