package spec

import "github.com/specdrop/specdrop/shared/resource"

// CheckLibrary finds the faults that a library has whoever uses it. It reads no other file. Its error is Errors.
func CheckLibrary(library Source, _ *resource.Catalog) error {
	var found findings
	if parse(library, 0, &tally{}, &found); found.count > 0 {
		return found.list()
	}
	return nil
}
