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
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/lifecycle"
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
	// interim is nil unless ReportSoon has left one.
	interim *interim
}

// Report fails only if the state cannot be saved. A status or an event that cannot be delivered is tried again later.
func (r *Reporter) Report(ctx context.Context) error {
	d, err := r.prepare(ctx)
	if err != nil {
		return err
	}
	r.deliver(ctx, d)
	r.noteDelivered(ctx, d)
	return r.Stored.Save(ctx)
}

// delivery is what there is to tell of one saved state. It is a copy, so the state may change while it is on its way.
type delivery struct {
	// status is nil if it could not be made.
	status []byte
	events []status.Event
	// published counts the events that the topic has taken, and topicDown is set if it has failed to take the next.
	published int
	topicDown bool
	err       error
}

// prepare saves the state. Its delivery takes the place of an interim one that has not begun.
func (r *Reporter) prepare(ctx context.Context) (*delivery, error) {
	r.Revisions.Announce()
	if err := r.Stored.Save(ctx); err != nil {
		return nil, err
	}
	r.endInterim(ctx, false)
	d := &delivery{events: slices.Clone(r.Stored.Head.Outbox)}
	d.status, d.err = r.encodeStatus(ctx)
	return d, nil
}

func (r *Reporter) encodeStatus(ctx context.Context) ([]byte, error) {
	inForce, err := r.Snapshots.InForce(ctx)
	if err != nil {
		return nil, err
	}
	current := Status(r.Stored, inForce, r.Catalog)
	if damage := r.Snapshots.Damage(r.Stored.Head.InForce); damage != nil {
		current.Warnings = append(current.Warnings, damage.Error()+": its schedules and triggers do not run until a new revision is in force")
	}
	body, err := json.MarshalIndent(current, "", "  ")
	if err != nil {
		return nil, fmt.Errorf("writing the status: %w", err)
	}
	return append(body, '\n'), nil
}

// deliver does not touch the state.
func (r *Reporter) deliver(ctx context.Context, d *delivery) {
	d.err = errors.Join(d.err, r.writeStatus(ctx, d.status), r.publish(ctx, d)) // Neither may keep the other from being tried.
}

// writeStatus compares with the file itself, so that a lost or edited one is put right.
func (r *Reporter) writeStatus(ctx context.Context, body []byte) error {
	if body == nil {
		return nil
	}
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

func (r *Reporter) publish(ctx context.Context, d *delivery) error {
	if len(d.events) == 0 {
		return nil
	}
	if err := r.Store.AppendHistory(ctx, d.events); err != nil {
		return err
	}
	for _, event := range d.events {
		if err := r.Notifier.Publish(ctx, event.Notice()); err != nil {
			d.topicDown = true
			return fmt.Errorf("publishing a result: %w", err)
		}
		r.Log.InfoContext(ctx, event.Headline(), "spec", event.Spec, "revision", event.Revision, "detail", event.Message)
		d.published++
	}
	return nil
}

// noteDelivered takes the events that are done with out of the outbox, where they are still the first.
func (r *Reporter) noteDelivered(ctx context.Context, d *delivery) {
	done := d.published
	if d.topicDown {
		done = max(done, len(d.events)-maxOutbox)
	}
	r.Stored.Head.Outbox = r.Stored.Head.Outbox[done:]
	if d.err != nil {
		r.Stored.Logger(r.Log).ErrorContext(ctx, "could not report", "error", d.err)
		r.Requeue.IdleUntil(time.Now().Add(timing.IdlePoll))
	}
}
