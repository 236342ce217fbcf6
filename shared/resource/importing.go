package resource

import (
	"context"
	"slices"
	"time"
)

// Finder is a Kind whose objects can be found without their names. Only `specdrop import` searches, so
// the worker needs no permission for it.
type Finder interface {
	// Find gives the ids of the objects in a place that have all the tags. An object that cannot be tagged has none.
	Find(ctx context.Context, place Place, tags Tags) ([]string, error)
}

// Patiently repeats a throttled read for half a minute. A search makes many calls, and has no engine to come back to it.
func Patiently[T any](ctx context.Context, read func() (T, error)) (T, error) {
	const longestPause = 16 * time.Second
	for pause := time.Second; ; pause *= 2 {
		found, err := read()
		if err == nil || Classify(err).Class != Throttled || pause > longestPause {
			return found, err
		}
		select {
		case <-ctx.Done():
			return found, err
		case <-time.After(pause):
		}
	}
}

// Tags are values by key. Google calls them labels.
type Tags map[string]string

// AreOn takes a property that holds an object's tags, as a map or as a list of blocks with a key and a value.
func (t Tags) AreOn(held any) bool {
	list, _ := held.([]any)
	for key, value := range t {
		listed := func(tag any) bool { return AsValues(tag).Text("key") == key && AsValues(tag).Text("value") == value }
		if mapped, found := AsValues(held).String(key); (!found || mapped != value) && !slices.ContainsFunc(list, listed) {
			return false
		}
	}
	return true
}

// Guided is a Kind that knows more than its declaration does about how to write its objects down.
type Guided interface {
	ImportGuide() ImportGuide
}

// ImportGuide changes only what `specdrop import` finds and writes. Any of its fields may be empty.
type ImportGuide struct {
	Links []Link
	Files []File
	// Repeats gives the top-level properties that the cloud reports though another says the same, each with that other.
	Repeats func(live Values) map[string]string
	// IsServicesOwn is true of an object that the service makes and keeps itself, which no spec should take.
	IsServicesOwn func(live Live) bool
}

// Link is a text that may name an object of another type, though it has no RefersTo or Touches.
type Link struct {
	// Path is the end of the property's dotted path, without indexes.
	Path, Type string
	ByID       bool
	// Beside holds texts that the same block must have.
	Beside map[string]string
	// Split is for a text that is one of the other object's outputs, such as an ARN. It gives no name for any other text.
	Split func(text string) (parent, name string)
}

// File is a text that is better kept in a file of its own.
type File struct {
	// Path is the end of the property's dotted path, without indexes.
	Path string
	// Name is for the file, and gets an extension by the content if it has none. NamedBy, if set, is the field beside the text that holds it.
	Name, NamedBy string
	// InBase64 is set if the text always is. Any other is taken for base64 only if it decodes to gzip.
	InBase64 bool
}
