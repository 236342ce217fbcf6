// Package source reads what a user has put in the bucket, an upload or the draft of a preview,
// and says whether it is a spec. It changes nothing.
package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine/internal/snapshot"
	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

const (
	// settleTime lets the uploads of a spec and its files all land.
	settleTime = 3 * time.Second
	// pushPatience is how long a push may take before the status reports it, and commands stop waiting for it.
	pushPatience = time.Minute
)

// Upload is what the bucket holds for a spec. It has at most one of Spec, Unusable, Unreadable and SettlesAt. With none, the file is gone.
type Upload struct {
	Source status.Source
	Spec   *spec.Spec
	// LookUps are the answers that Spec was read with.
	LookUps  map[string]state.LookedUp
	Unusable *state.Unusable
	// Push is the id of the last push that took part in the spec's uploads.
	Push     string
	PushedBy command.Attribution
	// Library is set, beside Unusable, if the file is a library.
	Library bool
	// Linked is nil unless the file's text was read as a spec.
	Linked *Linked
	// Unreadable is why one of the spec's files, or the outputs that it refers to, could not be read.
	Unreadable error
	// SettlesAt is when to read again, because files are still arriving.
	SettlesAt time.Time
	// Move is the note beside the spec, if the Reader's MayMove has asked for it.
	Move layout.Move
}

// Gone reports whether there is no file, for an upload that is readable and has settled.
func (u Upload) Gone() bool { return u.Source == status.Source{} }

// Reader reads the uploads of one spec.
type Reader struct {
	Name      string
	Bucket    platform.Bucket
	Catalog   *resource.Catalog
	Snapshots *snapshot.Store
	Linker    Linker
	// PushBefore, if set, is the push's note as it was read a moment ago. It stands in for the read that comes before the files.
	PushBefore *layout.Push
	// MayMove, if set, says whether a move's note matters, given whether the file is gone.
	MayMove func(gone bool) bool
}

// Read takes the values of `set` commands. It gives nothing that a push has only half replaced.
func (r Reader) Read(ctx context.Context, set state.SetValues) (Upload, error) {
	r.Bucket = markingBucket{r.Bucket}
	u, err := r.read(ctx, set)
	if fault, ok := errors.AsType[unreadableError](err); ok && ctx.Err() == nil {
		return Upload{Source: u.Source, Unreadable: fault}, nil
	}
	return u, err
}

// unreadableError is a failure to read a file or another spec's outputs, as opposed to one of the spec's own state or of a look-up.
type unreadableError struct{ error }

func (e unreadableError) Unwrap() error { return e.error }

type markingBucket struct{ platform.Bucket }

func (b markingBucket) Get(ctx context.Context, key string, maxBytes int64) (platform.Object, error) {
	object, err := b.Bucket.Get(ctx, key, maxBytes)
	if err != nil && !errors.Is(err, platform.ErrNotFound) && !errors.Is(err, platform.ErrTooLarge) {
		err = unreadableError{fmt.Errorf("cannot read %q: %w", key, err)}
	}
	return object, err
}

func (r Reader) read(ctx context.Context, set state.SetValues) (Upload, error) {
	push, err := r.pushBefore(ctx)
	if err != nil {
		return Upload{}, err
	}
	if at := push.WrittenAt.Add(pushPatience); push.Open && soon(at, pushPatience) {
		return Upload{SettlesAt: at}, nil
	}
	files := newFiles(r.Bucket, r.Name)
	var early map[string]answer
	if !push.Open { // Otherwise it is the spec that says whether the push's values have arrived, so they are read after it.
		early = files.readEarly(ctx)
	}
	u, err := r.readFiles(ctx, files, push, set)
	if err != nil {
		return u, err
	}
	// A move's notes are written before either file changes, so they are read after the file.
	var beside errgroup.Group
	if r.MayMove != nil && u.SettlesAt.IsZero() && r.MayMove(u.Gone()) {
		beside.Go(func() (err error) {
			u.Move, err = layout.ReadMove(ctx, r.Bucket, r.Name)
			return err
		})
	}
	valuesHold := true
	beside.Go(func() (err error) {
		valuesHold, err = earlyValuesHold(ctx, r.Bucket, early)
		return err
	})
	// A push may have begun, and even ended, between two reads of files.
	after, err := layout.ReadPush(ctx, r.Bucket, r.Name)
	besideErr := beside.Wait()
	if err != nil || after.ID != push.ID || after.Open != push.Open || !valuesHold && besideErr == nil {
		return Upload{SettlesAt: time.Now().Add(time.Second)}, err
	}
	return u, besideErr
}

func (r Reader) pushBefore(ctx context.Context) (layout.Push, error) {
	if r.PushBefore != nil {
		return *r.PushBefore, nil
	}
	return layout.ReadPush(ctx, r.Bucket, r.Name)
}

// soon reports whether a wait of about that length has yet to end. A time that lies
// much further off comes from a wrong clock, and must not hold a spec back.
func soon(end time.Time, wait time.Duration) bool {
	return time.Now().Before(end) && time.Until(end) < 2*wait
}

func (r Reader) readFiles(ctx context.Context, files *files, push layout.Push, set state.SetValues) (Upload, error) {
	object, err := files.get(ctx, layout.SpecKey(r.Name))
	if errors.Is(err, platform.ErrNotFound) {
		return Upload{}, nil
	}
	u := Upload{Source: status.Source{VersionID: push.Version(object.VersionID)}, LookUps: map[string]state.LookedUp{}}
	var input spec.Input
	var read *spec.Spec
	if err == nil {
		u.Source.SHA256 = state.Digest(object.Body)
		input, err = files.input(ctx, object.Body)
	}
	if err == nil {
		input.Catalog, input.Set, input.LookUp = r.Catalog, set, r.Snapshots.LookUp(ctx, u.LookUps)
		u.Linked = r.Linker.Connect(ctx, &input)
		read, err = spec.Read(input)
		u.Library = err != nil && spec.KindOf(object.Body) == spec.LibraryFile
	}
	if settled := files.newest.Add(settleTime); files.usesFiles && soon(settled, settleTime) {
		return Upload{SettlesAt: settled}, nil
	}
	if u.Unusable = UnusableFor(err); u.Unusable == nil && err != nil {
		return Upload{Source: u.Source}, fmt.Errorf("reading %q: %w", layout.SpecKey(r.Name), err)
	}
	if key, mixed := push.Awaited(object, files.digests); mixed {
		u.Unusable = waiting(status.ForFile,
			fmt.Sprintf("a push has not finished, and %q has not arrived: if it has stopped, push again or upload the spec itself", key))
		return u, nil
	}
	if push.CheckLimits() == nil { // Whoever may drop a spec may write a note.
		u.PushedBy = push.Attribution
	}
	if u.Push = push.ID; u.Unusable == nil {
		u.Spec = read
	}
	return u, nil
}

// Fallbacks gives the sorted config keys whose value came from a values file that is now empty or gone.
// before names the file that gave each key to the last revision that passed the gate.
func Fallbacks(before map[string]string, s *spec.Spec, set state.SetValues) (keys []string) {
	for _, key := range slices.Sorted(maps.Keys(before)) {
		file := before[key]
		lost := !slices.Contains(s.FilledFiles, file)
		counts := slices.Contains(s.ConfigKeys, key) || slices.Contains(spec.ProviderKeys(), key)
		nearer := len(s.ValueFiles[key]) > len(file) // A file in a folder below has taken the key over.
		if lost && counts && !nearer && set[key] == nil {
			keys = append(keys, key)
		}
	}
	return keys
}

// Waiting is how an upload that cannot be read is reported.
func (u Upload) Waiting() *state.Unusable { return waiting(status.ForFile, u.Unreadable.Error()) }

// UnusableFor puts the spec reader's error in the words of a status. It is nil for an error that is not the upload's.
func UnusableFor(err error) *state.Unusable {
	if missing, ok := errors.AsType[*spec.MissingFilesError](err); ok {
		return waiting(status.ForFile, missing.Error())
	}
	if awaited, ok := errors.AsType[*spec.AwaitedError](err); ok {
		return waiting(status.ForReference, awaited.Error())
	}
	if _, ok := errors.AsType[snapshot.LookUpError](err); ok {
		return waiting(status.ForLookUp, err.Error())
	}
	faults, ok := errors.AsType[spec.Errors](err)
	if !ok {
		return nil
	}
	unusable := &state.Unusable{}
	var messages []string
	for _, fault := range faults {
		unusable.Errors = append(unusable.Errors, status.SourceError(fault))
		messages = append(messages, fault.Error())
	}
	unusable.Condition = status.Condition{Phase: status.Invalid, Message: wording.Summarize(messages)}
	return unusable
}

func waiting(reason status.Reason, message string) *state.Unusable {
	return &state.Unusable{Condition: status.Condition{Phase: status.Waiting, Reason: reason, Message: wording.Fit(message)}}
}

// WholeFileFault is an error in a file that has no one place in it.
func WholeFileFault(file, message string) error {
	return spec.Errors{{File: file, Line: 1, Column: 1, Message: message}}
}
