package platformtest

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

var bucketBehaviours = []behaviour{
	{"bucket returns the newest content with its version", bucketReturnsNewest},
	{"bucket keeps odd keys apart", bucketKeepsOddKeys},
	{"bucket tells a missing object from an empty one", bucketReportsMissing},
	{"bucket refuses to read past the limit", bucketLimitsReads},
	{"bucket refuses keys that S3 would", bucketRefusesBadKeys},
	{"bucket lists by prefix in key order", bucketListsInOrder},
	{"bucket never shows half an object", bucketPutsAtomically},
}

func (s suite) putObject(key, body string) (versionID string) {
	s.Helper()
	versionID, err := s.Bucket.Put(s.ctx, key, []byte(body))
	s.must(err)
	return versionID
}

func (s suite) object(key string) platform.Object {
	s.Helper()
	object, err := s.Bucket.Get(s.ctx, key, math.MaxInt64)
	s.must(err)
	return object
}

func (s suite) entries(prefix string) []platform.Entry {
	s.Helper()
	entries, err := s.Bucket.List(s.ctx, prefix)
	s.must(err)
	return entries
}

func (s suite) objectKeys(prefix string) []string {
	s.Helper()
	var keys []string
	for _, entry := range s.entries(prefix) {
		keys = append(keys, entry.Key)
	}
	return keys
}

func bucketReturnsNewest(s suite) {
	const key = "specs/web.yaml"
	first := s.putObject(key, "one")
	before := s.entries(key)[0]
	s.equal("tag of an untouched object", s.entries(key)[0].Tag, before.Tag)

	second := s.putObject(key, "\x00\xff2") // The same size, and not text.
	got, after := s.object(key), s.entries(key)[0]
	s.equal("body", string(got.Body), "\x00\xff2")
	s.equal("version", got.VersionID, second)
	s.equal("tag", got.Tag, after.Tag)
	if second == "" || second == first || after.Tag == before.Tag {
		s.Errorf("new content has version %q and tag %q, after %q and %q", second, after.Tag, first, before.Tag)
	}
	if got.Modified.IsZero() || after.Modified.Sub(got.Modified).Abs() > time.Second {
		s.Errorf("modified at %v by Get, and at %v by List", got.Modified, after.Modified)
	}
	clear(got.Body)
	s.equal("body after a reader changed its copy", string(s.object(key).Body), "\x00\xff2")
}

func bucketKeepsOddKeys(s suite) {
	var keys []string
	for _, text := range oddTexts {
		keys = append(keys, "specs/"+text)
		s.putObject("specs/"+text, "specs/"+text)
	}
	slices.Sort(keys)
	s.equal("keys", s.objectKeys("specs/"), keys)
	for _, key := range keys {
		s.equal("body", string(s.object(key).Body), key)
		s.equal("keys with this prefix", s.objectKeys(key), []string{key})
		s.must(s.Bucket.Delete(s.ctx, key))
	}
	s.equal("keys after deleting all", s.objectKeys(""), []string{})
}

func bucketReportsMissing(s suite) {
	s.putObject("specs/shop/empty.yaml", "")
	s.putObject("specs/gone.yaml", "x")
	s.must(s.Bucket.Delete(s.ctx, "specs/gone.yaml"))
	for _, key := range []string{
		"specs/gone.yaml", "specs/never.yaml", "status/never.json", "never", "specs", "specs/shop", "specs/shop/empty.yaml/below",
	} {
		s.failsWith("get "+key, errorOf(s.Bucket.Get(s.ctx, key, 10)), platform.ErrNotFound)
		s.must(s.Bucket.Delete(s.ctx, key))
	}
	s.equal("empty body", s.object("specs/shop/empty.yaml").Body, []byte{})
}

func bucketLimitsReads(s suite) {
	version := s.putObject("specs/five.yaml", "12345")
	got, err := s.Bucket.Get(s.ctx, "specs/five.yaml", 5)
	s.must(err)
	s.equal("body at the limit", string(got.Body), "12345")
	for _, limit := range []int64{4, 0} {
		got, err = s.Bucket.Get(s.ctx, "specs/five.yaml", limit)
		s.failsWith("get", err, platform.ErrTooLarge)
		s.equal("version of a large object", got.VersionID, version)
		s.equal("body of a large object", got.Body, []byte{})
	}
}

func bucketRefusesBadKeys(s suite) {
	for _, key := range []string{"", "specs/\xff.yaml", strings.Repeat("a/", platform.MaxObjectKeyBytes/2) + "a"} {
		s.refused("put", errorOf(s.Bucket.Put(s.ctx, key, []byte("x"))))
		s.refused("get", errorOf(s.Bucket.Get(s.ctx, key, 1)))
		s.refused("delete", s.Bucket.Delete(s.ctx, key))
	}
}

func bucketListsInOrder(s suite) {
	// A walk of folders would put specs/a/b first.
	all := []string{"readme", "specs-old/x", "specs/Z", "specs/a-b", "specs/a.b", "specs/a/b", "specs/a/c/d", "specs/ab", "status/a"}
	for _, key := range slices.Backward(all) {
		s.putObject(key, "x")
	}
	for prefix, want := range map[string][]string{
		"": all, "r": all[:1], "specs": all[1:8], "specs/": all[2:8], "specs/a": all[3:8], "specs/a/": all[5:7],
		"specs/ab/": nil, "previews/": nil, "readme/": nil,
	} {
		s.equal("keys under "+prefix, s.objectKeys(prefix), want)
	}
	for after, want := range map[string][]string{"": all[2:5], "specs/a.b": all[5:8], "specs/a/c": all[6:8], "specs/ab": nil} {
		entries, err := s.Bucket.ListAfter(s.ctx, "specs/", after, 3)
		s.must(err)
		var keys []string
		for _, entry := range entries {
			keys = append(keys, entry.Key)
		}
		s.equal("a page after "+after, keys, want)
	}
}

func bucketPutsAtomically(s suite) {
	const key, size = "status/web.json", 64 << 10
	s.putObject(key, strings.Repeat("-", size))
	var writers sync.WaitGroup
	defer writers.Wait()
	for _, letter := range []string{"a", "b"} {
		writers.Go(func() {
			for range 10 {
				if _, err := s.Bucket.Put(s.ctx, key, bytes.Repeat([]byte(letter), size)); err != nil {
					s.Error(err)
				}
			}
		})
	}
	for range 20 {
		if body := s.object(key).Body; len(body) != size || bytes.Count(body, body[:1]) != size {
			s.Errorf("read a mixed or short object of %d bytes", len(body))
		}
		s.equal("keys during writes", s.objectKeys(""), []string{key})
	}
}
