package status_test

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/status"
)

// fieldsOf gives a line for each JSON field under a type: its path, its kind, and whether it is always there.
func fieldsOf(path string, t reflect.Type, always bool) []string {
	if t.Kind() == reflect.Pointer {
		return fieldsOf(path, t.Elem(), always)
	}
	lines := []string{path + " " + t.Kind().String() + map[bool]string{true: " always"}[always]}
	switch {
	case t == reflect.TypeFor[time.Time]():
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Map:
		lines = append(lines, fieldsOf(path+".*", t.Elem(), false)...)
	case t.Kind() == reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			if name, options, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				lines = append(lines, fieldsOf(path+"."+name, field.Type, options == "")...)
			}
		}
	}
	return lines
}

// The file was written by fieldsOf from the types of the first release. Never edit it.
func TestEveryJSONFieldOfTheFirstReleaseIsStillThere(t *testing.T) {
	now := slices.Concat(fieldsOf("status", reflect.TypeFor[status.Status](), true), fieldsOf("event", reflect.TypeFor[status.Event](), true))
	released, err := os.ReadFile("testdata/released-fields.txt")
	if err != nil || len(released) == 0 {
		t.Fatalf("no released fields: %v", err)
	}
	for line := range strings.SplitSeq(strings.TrimSpace(string(released)), "\n") {
		if !slices.Contains(now, line) {
			t.Errorf("this has gone or changed: %s", line)
		}
	}
}
