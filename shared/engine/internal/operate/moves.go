package operate

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/source"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// movePatience is how long a move may take before the status reports it.
const movePatience = time.Minute

// readWithMove also gives the move that the upload is one half of, if that has yet to be made.
func (u Uploads) readWithMove(ctx context.Context, values state.SetValues) (source.Upload, *layout.Move, error) {
	head, reader := u.Head, u.Source
	reader.MayMove = func(gone bool) bool { return gone && head.Movable() || !gone && head.Vacant() }
	upload, err := reader.Read(ctx, values)
	note := upload.Move
	if err == nil && note.ID != head.Move.ID && (upload.Gone() && note.From == reader.Name || !upload.Gone() && note.To == reader.Name) {
		return upload, &note, nil
	}
	return upload, nil, err
}

// holdForMove keeps the new file from becoming a spec of its own, and the old one's absence from becoming a deletion.
func (u Uploads) holdForMove(file status.Source, note layout.Move) {
	leaves := note.From == u.Source.Name
	if time.Since(note.WrittenAt).Abs() < movePatience {
		if leaves { // If it polled in step with the new name, that would never find its lease free.
			u.Requeue.IdleUntil(note.WrittenAt.Add(movePatience))
		} else {
			u.Requeue.WorkAt(timing.NextPoll(note.WrittenAt))
		}
		return
	}
	wait := status.Condition{Phase: status.Waiting, Reason: status.ForOwner}
	wait.Message = fmt.Sprintf("waits to take the place of %q: %s", note.From, cmp.Or(u.Head.Move.Obstacle, "the push has not finished"))
	if leaves {
		file, wait.Reason = u.Head.Source, status.ForFile
		wait.Message = fmt.Sprintf("it is being moved to %q: if the push has stopped, push again", note.To)
	}
	wait.Message = wording.Fit(wait.Message)
	u.Revisions.NoteUnusable(file, &state.Unusable{Condition: wait})
	u.Requeue.IdleUntil(time.Now().Add(timing.IdlePoll))
}
