package cli

import (
	"context"
	"slices"
	"sync"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/spec"
)

// isLibrary takes nil content too: a parcel removes libraries, and never specs.
func isLibrary(key string, content []byte) bool {
	_, named := layout.SpecName(key)
	return named && (content == nil || spec.KindOf(content) == spec.LibraryFile)
}

// usesLibraries does not say which, as values from `set` may decide that.
func usesLibraries(text []byte) bool {
	outline, _ := spec.OutlineOf(spec.Source{Text: text})
	return slices.Contains(outline.Keys, "packages")
}

// libraryKeys keeps those of the keys that are the parcel's libraries, or lie in the files/ beside one.
func (p parcel) libraryKeys(keys []string) []string {
	libraries := slices.DeleteFunc(p.keys(), func(key string) bool { return !isLibrary(key, p[key]) })
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		readers, isRead := layout.ReadersOf(key)
		return !slices.Contains(libraries, key) && (!isRead || readers.Below || !slices.ContainsFunc(libraries, readers.Include))
	})
}

// libraryUsers names the specs that use any library, once the parcel is in the bucket.
func (s *site) libraryUsers(ctx context.Context, p parcel) (map[string]bool, error) {
	entries, err := s.Platform.Bucket.List(ctx, layout.Specs+s.prefix)
	if err != nil {
		return nil, err
	}
	keys := p.keys()
	for _, entry := range entries {
		if _, pushed := p[entry.Key]; !pushed {
			keys = append(keys, entry.Key)
		}
	}
	var mu sync.Mutex
	users := map[string]bool{}
	return users, inParallel(ctx, specsAmong(keys), func(ctx context.Context, name string) error {
		text, pushed := p[layout.SpecKey(name)]
		if !pushed {
			object, err := s.Platform.Bucket.Get(ctx, layout.SpecKey(name), spec.MaxFileBytes)
			if err != nil {
				return unlessAbsentOrLong(err)
			}
			text = object.Body
		}
		if usesLibraries(text) && !isLibrary(layout.SpecKey(name), text) {
			mu.Lock()
			defer mu.Unlock()
			users[name] = true
		}
		return nil
	})
}
