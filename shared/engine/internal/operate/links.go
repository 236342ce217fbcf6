package operate

import (
	"context"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/engine/internal/source"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Links keeps a spec in step with the libraries and outputs that it reads, and wakes the specs that read it.
// Readers are found as listeners, which Triggers.Listen makes them.
type Links struct {
	Stored  *state.Spec
	Store   *state.Store
	Queue   platform.Queue
	Requeue *timing.Requeue
	// Swept is set if every spec is being woken anyway.
	Swept bool
}

// Note keeps what the spec's current upload has asked for.
func (l Links) Note(upload source.Upload) {
	head := &l.Stored.Head
	links := &head.Links
	switch {
	case upload.Linked == nil && upload.Unusable == nil: // The file is gone.
		links.Watched, links.Needs, links.Uses, links.Renamed, links.Read = nil, nil, nil, nil, status.Read{}
		return
	case upload.Linked == nil:
		return
	case upload.Spec != nil:
		links.Needs, links.Uses = upload.Linked.Needs(), upload.Linked.Uses(upload.Spec)
	case upload.Unusable.Reason == status.ForReference:
		links.Needs = upload.Linked.Needs()
	}
	links.Renamed, links.Read = upload.Linked.Renamed, status.Read{Push: upload.Push, References: upload.Linked.Found}
	watched := upload.Linked.Watched()
	for name := range links.Uses { // The revision goes on using them, whatever an upload with faults has asked for.
		watched = append(watched, state.OutputsSubject(name))
	}
	links.Watched = list.Distinct(watched)
	if slices.ContainsFunc(links.Watched, func(s state.Subject) bool { return !slices.Contains(head.Subjects, s) }) {
		l.Requeue.WorkAt(time.Now().Add(time.Second)) // A change between the reading and the start of listening would wake nobody.
	}
}

// Publish wakes the specs that refer to this one, if what they read has changed. That is saved
// first, and that they were woken afterwards, so a crash can repeat a wake-up but not lose one.
func (l Links) Publish(ctx context.Context) error {
	head := &l.Stored.Head
	publication := l.Stored.Publication()
	if publication == head.Links.Published {
		return nil
	}
	if err := l.Stored.Save(ctx); err != nil {
		return err
	}
	if err := l.wake(ctx, state.OutputsSubject(l.Stored.Name)); err != nil {
		return err
	}
	head.Links.Published = publication
	return nil
}

func (l Links) wake(ctx context.Context, subject state.Subject) error {
	names, err := l.Store.Listeners(ctx, subject)
	for i := 0; i < len(names) && err == nil; i++ {
		err = wake.Send(ctx, l.Queue, wake.Up{Spec: names[i]}, 0)
	}
	return err
}

// readAsLibrary reports whether the upload is a library, which makes no revision. In the place of a spec it is an invalid upload instead.
// It wakes those that name the file as a library: it may also have just been deleted, or overwritten with something else.
func (l Links) readAsLibrary(ctx context.Context, upload source.Upload) (bool, error) {
	head := &l.Stored.Head
	newest := head.Newest()
	if newest != nil && newest.Phase != status.Deleted {
		return false, nil
	}
	gone := upload.Spec == nil && upload.Unusable == nil
	// Two invalid specs that name each other as libraries must not wake each other for ever.
	if l.Swept || !upload.Library && !gone && upload.Source == head.Source {
		return upload.Library, nil
	}
	return upload.Library, l.wake(ctx, state.LibrarySubject(l.Stored.Name))
}
