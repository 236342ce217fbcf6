package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
)

// valuesCheck finds the keys of values files that no spec declares, which are most often misspelt.
type valuesCheck struct {
	src *source
	// specsBelow lists the specs that may read a folder's values file, and text gives one's content.
	specsBelow func(folder string) ([]string, error)
	text       func(key string) ([]byte, error)

	outlines map[string]*spec.Outline
}

// unused takes values files by key. It says nothing of one with a reader that does not parse, which may declare anything.
func (c *valuesCheck) unused(files parcel) (warnings []string, err error) {
	c.outlines = map[string]*spec.Outline{}
	for _, key := range files.keys() {
		if !isValuesKey(key) {
			continue
		}
		outline, _ := spec.OutlineOf(spec.Source{Text: files[key]})
		undeclared, declared, err := c.undeclared(strings.TrimSuffix(key, layout.ValuesFile), outline.ValueKeys())
		if err != nil {
			return nil, err
		}
		for _, name := range undeclared {
			warnings = append(warnings, fmt.Sprintf("%s: no spec declares the config key %q%s", c.src.shown(key), name, resource.Suggest(name, declared)))
		}
	}
	return warnings, nil
}

// undeclared reads specs only until each key has been found. declared are the keys of those that it read.
func (c *valuesCheck) undeclared(folder string, keys []string) (undeclared, declared []string, err error) {
	if len(keys) == 0 {
		return nil, nil, nil
	}
	readers, err := c.specsBelow(folder)
	seen := map[string]bool{}
	for i := 0; i < len(readers) && len(keys) > 0 && err == nil; i++ {
		var outline *spec.Outline
		if outline, err = c.outline(readers[i]); outline == nil {
			return nil, nil, err
		}
		for _, key := range outline.ConfigKeys {
			seen[key] = true
		}
		keys = slices.DeleteFunc(keys, func(key string) bool { return seen[key] })
	}
	return keys, slices.Sorted(maps.Keys(seen)), err
}

// outline is nil for a spec that cannot be read.
func (c *valuesCheck) outline(name string) (*spec.Outline, error) {
	if known, ok := c.outlines[name]; ok {
		return known, nil
	}
	text, err := c.text(layout.SpecKey(name))
	if outline, parses := spec.OutlineOf(spec.Source{Text: text}); parses && err == nil {
		c.outlines[name] = &outline
	}
	return c.outlines[name], unlessAbsentOrLong(err)
}

// unusedValues checks the values files among some files against the specs that the bucket would then have.
func (sh *shipment) unusedValues(ctx context.Context, files parcel) ([]string, error) {
	check := valuesCheck{src: sh.src}
	check.text = func(key string) ([]byte, error) {
		if text, err := sh.src.read(key); !errors.Is(err, fs.ErrNotExist) {
			return text, nil // One that cannot be read is no part of this plan, and declares nothing.
		}
		return sh.fromBucket(ctx, key)
	}
	check.specsBelow = func(folder string) ([]string, error) {
		keys := slices.DeleteFunc(files.keys(), func(key string) bool { return !strings.HasPrefix(key, folder) })
		if sh.src.folder != "" && strings.HasPrefix(folder, sh.src.folder) { // The survey has the rest.
			return specsAmong(append(keys, slices.DeleteFunc(sh.lackingKeys(), func(key string) bool { return sh.prune || !strings.HasPrefix(key, folder) })...)), nil
		}
		local, _ := sh.src.walk(folder) // What lies beside the shipment must not fail it.
		entries, err := sh.Platform.Bucket.List(ctx, folder)
		keys = append(keys, local...)
		for _, entry := range entries {
			if !sh.removes(entry.Key) {
				keys = append(keys, entry.Key)
			}
		}
		return specsAmong(keys), err
	}
	return check.unused(files)
}
