package platformtest

import (
	"fmt"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

func (s suite) blobVersions(limit int) (versions []platform.BlobVersion) {
	s.Helper()
	for cursor := ""; ; {
		page, err := s.Blobs.List(s.ctx, cursor, limit)
		s.must(err)
		if len(page.Versions) > limit {
			s.Fatalf("a page has %d versions, and the limit is %d", len(page.Versions), limit)
		}
		if versions, cursor = append(versions, page.Versions...), page.Next; cursor == "" {
			return versions
		}
	}
}

func blobsAreListedInPages(s suite) {
	s.equal("versions at first", s.blobVersions(2), []platform.BlobVersion{})
	var want []string
	for i := range 5 {
		want = append(want, s.putBlob(fmt.Sprint("blob ", i)))
	}
	slices.Sort(want)
	for _, limit := range []int{1, 2, 5, 1000} {
		var got []string
		for _, version := range s.blobVersions(limit) {
			if got = append(got, version.Address); time.Since(version.Stored).Abs() > time.Minute {
				s.Errorf("%s has just been put, but is listed as of %s", version.Address, version.Stored)
			}
		}
		slices.Sort(got)
		s.equal(fmt.Sprint("addresses in pages of ", limit), got, want)
	}
}

func blobRemovalTakesOneVersion(s suite) {
	address := s.putBlob("content")
	first := s.blobVersions(10)[0]
	s.putBlob("content")
	s.must(s.Blobs.Remove(s.ctx, first))
	s.equal("blob after the removal of an earlier version", s.blob(address), "content")

	second := s.blobVersions(10)[0]
	for range 2 {
		s.must(s.Blobs.Remove(s.ctx, second))
		s.failsWith("get after the removal", errorOf(s.Blobs.Get(s.ctx, address)), platform.ErrNotFound)
	}
	s.equal("versions after the removal", s.blobVersions(10), []platform.BlobVersion{})

	s.putBlob("content")
	for _, bad := range []platform.BlobVersion{{Address: address}, {Address: "../state.db", ID: second.ID}} {
		s.refused("remove "+bad.Address, s.Blobs.Remove(s.ctx, bad))
	}
	s.equal("blob that was put again", s.blob(address), "content")
}
