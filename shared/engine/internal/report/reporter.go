// Package report tells users what a reconcile has done: it writes the status file, and publishes
// the events in the outbox. It saves first, so that nothing is reported that a crash could undo.
package report

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/lifecycle"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/snapshot"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// maxOutbox bounds the head while the results topic is down. The history keeps what is dropped.
const maxOutbox = 100

// Reporter serves one reconcile.
type Reporter struct {
	Stored    *state.Spec
	Revisions *lifecycle.Revisions
	Snapshots *snapshot.Store
	Catalog   cloud.Catalog
	// Store keeps the history, Bucket the status file, and Notifier has the results topic.
	Store    *state.Store
	Bucket   platform.Bucket
	Notifier platform.Notifier
	Requeue  *timing.Requeue
	Log      *slog.Logger

	// written is the status file's content, once it has been read or written.
	written []byte
}

// Report fails only if the state cannot be saved. A status or an event that cannot be delivered is tried again later.
func (r *Reporter) Report(ctx context.Context) error {
	r.Revisions.Announce()
	if err := r.Stored.Save(ctx); err != nil {
		return err
	}
	undelivered := errors.Join(r.writeStatus(ctx), r.publish(ctx)) // Neither may keep the other from being tried.
	if err := r.Stored.Save(ctx); err != nil {
		return err
	}
	if undelivered != nil {
		r.Stored.Logger(r.Log).ErrorContext(ctx, "could not report", "error", undelivered)
		r.Requeue.IdleUntil(time.Now().Add(timing.IdlePoll))
	}
	return nil
}

// writeStatus compares with the file itself, so that a lost or edited one is put right.
func (r *Reporter) writeStatus(ctx context.Context) error {
	inForce, err := r.Snapshots.InForce(ctx)
	if err != nil {
		return err
	}
	current := Status(r.Stored, inForce, r.Catalog)
	if damage := r.Snapshots.Damage(r.Stored.Head.InForce); damage != nil {
		current.Warnings = append(current.Warnings, damage.Error()+": its schedules and triggers do not run until a new revision is in force")
	}
	body, err := json.MarshalIndent(current, "", "  ")
	if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	body = append(body, '\n')
	key := layout.StatusKey(r.Stored.Name)
	if r.written == nil {
		object, _ := r.Bucket.Get(ctx, key, status.MaxBytes) // If it cannot be read, it is written.
		r.written = object.Body
	}
	if bytes.Equal(body, r.written) {
		return nil
	}
	if _, err := r.Bucket.Put(ctx, key, body); err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	r.written = body
	return nil
}

func (r *Reporter) publish(ctx context.Context) error {
	head := &r.Stored.Head
	if len(head.Outbox) == 0 {
		return nil
	}
	if err := r.Store.AppendHistory(ctx, head.Outbox); err != nil {
		return err
	}
	for len(head.Outbox) > 0 {
		event := head.Outbox[0]
		if err := r.Notifier.Publish(ctx, event.Notice()); err != nil {
			head.Outbox = list.Last(head.Outbox, maxOutbox)
			return fmt.Errorf("publishing a result: %w", err)
		}
		r.Log.InfoContext(ctx, event.Headline(), "spec", event.Spec, "revision", event.Revision, "detail", event.Message)
		head.Outbox = head.Outbox[1:]
	}
	return nil
}
