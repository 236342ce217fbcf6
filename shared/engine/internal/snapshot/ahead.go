package snapshot

import (
	"context"

	"github.com/specdrop/specdrop/shared/spec"
)

// FetchInForce starts to fetch the snapshot of the revision in force. The function that it gives waits for that,
// and must be called. It has no error: after a fault, InForce asks again, and says what is wrong.
func (s *Store) FetchInForce(ctx context.Context) (wait func()) {
	revision := s.options.Stored.Head.InForce
	if revision == nil || s.specs[revision.Snapshot] != nil {
		return func() {}
	}
	address, fetched := revision.Snapshot, make(chan []byte, 1)
	go func() {
		data, err := s.options.Blobs.Get(ctx, address)
		if err != nil {
			data = nil
		}
		fetched <- data
	}()
	return func() {
		data := <-fetched
		if data == nil || s.specs[address] != nil {
			return
		}
		if read, err := spec.Unmarshal(data); err == nil {
			s.Keep(address, read)
		}
	}
}
