package estate

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
)

// MemberNote explains a member that is fine for its pipeline, though its own status is not ready. The pipeline goes by
// the stage's release, and the status by the newest upload or `set`, which may have been undone. It is empty if they agree.
func MemberNote(member status.Member, own status.Status) string {
	switch {
	case member.Phase != status.Ready && member.Phase != status.Pending || own.Phase == status.Ready:
		return ""
	case own.Revision == 0:
		return fmt.Sprintf("its own status is %s, for its newest upload", own.Phase)
	case own.InForce != nil && own.InForce.Revision != own.Revision:
		return fmt.Sprintf("its own status is %s, for revision %d: it runs revision %d", own.Phase, own.Revision, own.InForce.Revision)
	}
	return fmt.Sprintf("its own status is %s, for revision %d", own.Phase, own.Revision)
}

// MemberNotes gives each member's note by its name. One whose status cannot be read has none.
func MemberNotes(ctx context.Context, bucket platform.Bucket, p status.Pipeline) map[string]string {
	notes := map[string]string{}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(sideBySide)
	for _, stage := range p.Stages {
		for _, member := range stage.Members {
			group.Go(func() error {
				own, err := ReadStatus(ctx, bucket, member.Spec)
				if err == nil {
					mu.Lock()
					defer mu.Unlock()
					notes[member.Spec] = MemberNote(member, own)
				}
				return nil
			})
		}
	}
	_ = group.Wait() // No read returns its error.
	return notes
}
