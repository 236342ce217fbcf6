package spot_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
)

// call is a write in the form of requests.json.
type call struct {
	Method, Path string
	Query        map[string]string
	Body         any
}

func TestRecordedCasesGiveTheVendorsRequests(t *testing.T) {
	dirs := must(filepath.Glob("testdata/eg-*"))
	equal(t, "cases", len(dirs), 7)
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			var want []call
			succeed(t, json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "requests.json"))), &want))
			equal(t, "requests", effects(replay(t, dir)), effects(want))
		})
	}
}

// replay creates, updates, rolls and deletes a case's group, and returns the writes.
func replay(t *testing.T, dir string) []call {
	t.Helper()
	c := open(t)
	wire := &recorder{next: c.Client().Transport}
	c.groupKind = kindOver(wire)

	files := must(filepath.Glob(filepath.Join(dir, "spec*.yaml")))
	ref, _ := c.create(readGroup(t, c, files[0]))
	for _, file := range files[1:] {
		changes, _ := c.update(&ref, readGroup(t, c, file))
		if c.RollPolicy(ref.Properties) != nil && slices.ContainsFunc(changes, func(c resource.Change) bool { return c.Rolls }) {
			must(c.StartRoll(t.Context(), rollOf(c, ref)))
		}
	}
	equal(t, "drift", c.Declaration().Drift(ref.Properties, c.observe(ref).Properties), nil)
	must(c.Delete(t.Context(), ref))

	for i := range wire.writes {
		wire.writes[i].Path = strings.Replace(wire.writes[i].Path, ref.ID, "sig-00000001", 1)
	}
	return wire.writes
}

func readGroup(t *testing.T, kind resource.Kind, file string) resource.Values {
	t.Helper()
	s, err := spec.Read(spec.Input{Spec: spec.Source{Name: file, Text: must(os.ReadFile(file))}, Catalog: resource.NewCatalog(kind)})
	succeed(t, err)
	key := slices.Collect(maps.Keys(s.Resources))[0]
	return must(s.Resolve(key, kind.Declaration(), func(string) (resource.Values, bool) { return nil, true }))
}

// recorder notes the writes on their way to the sandbox. It answers cluster rolls itself, as the sandbox has none.
type recorder struct {
	next   http.RoundTripper
	writes []call
}

func (w *recorder) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodGet {
		return w.next.RoundTrip(r)
	}
	write := call{Method: r.Method, Path: r.URL.Path, Query: map[string]string{}}
	for name := range r.URL.Query() {
		write.Query[name] = r.URL.Query().Get(name)
	}
	if r.Body != nil {
		body := must(io.ReadAll(r.Body))
		write.Body, r.Body = decodeJSON(body), io.NopCloser(bytes.NewReader(body))
	}
	w.writes = append(w.writes, write)
	if strings.HasSuffix(r.URL.Path, "/clusterRoll") {
		return answering(items(`{"id":"secr-1","status":"IN_PROGRESS"}`)).RoundTrip(r)
	}
	return w.next.RoundTrip(r)
}

// effects puts calls into the form in which testdata/README.md compares them.
func effects(calls []call) []call {
	created := []byte(encodeJSON(calls[0].Body))
	return each(calls, func(c call) call {
		if c.Method == http.MethodPut && resource.AsValues(c.Body).Has("group") {
			c.Body = decodeJSON(must(jsonpatch.MergePatch(created, []byte(encodeJSON(c.Body)))))
		}
		c.Body = normalised(c.Body)
		return c
	})
}

func normalised(value any) any {
	switch v := value.(type) {
	case map[string]any:
		block := map[string]any{}
		for key, item := range v {
			if item = normalised(item); item != nil {
				block[key] = item
			}
		}
		if len(block) == 0 {
			return nil
		}
		return block
	case []any:
		list := each(v, normalised)
		if len(list) > 0 && resource.AsValues(list[0]) != nil {
			slices.SortFunc(list, func(a, b any) int { return strings.Compare(encodeJSON(a), encodeJSON(b)) })
		}
		return list
	}
	return value
}
