package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
)

const parallelUploads = 8

// delivery is one push. layout.Push explains its order of steps.
type delivery struct {
	*site
	bucket platform.Bucket
	id     string
	by     command.Attribution
	parcel parcel
	// changed are the parcel's keys that differ from the bucket's.
	changed []string
	targets []*target
	// libraries are the changed keys that any spec in users may read.
	libraries []string
	users     map[string]bool
}

// target is a spec that is in the parcel, or that may read a change.
type target struct {
	name   string
	pushed bool
	// version is that of the spec's file, first before the push and then after it.
	version string
	note    layout.Push
	// noted says that the note is written, and uploads that the spec's file is.
	noted, uploads bool
	// labelOnly says that the note is there only to give the revision the push's id. It then neither yields to nor displaces another push.
	labelOnly bool
	overtaken bool
	// before is the status from before the push, of a spec outside it that is followed as a library's user.
	before *status.Status
}

// deliver makes the parcel one revision of each spec. If followed, each spec's status will show when it has been read.
func (s *site) deliver(ctx context.Context, p parcel, followed bool, by command.Attribution) (pushReport, error) {
	d := &delivery{site: s, bucket: s.Platform.Bucket, id: uuid.NewString(), parcel: p, by: by}
	if err := d.compare(ctx); err != nil {
		return pushReport{}, err
	}
	d.by.Actor = s.caller.actor(ctx)
	if err := d.findTargets(ctx, followed); err != nil {
		return pushReport{}, err
	}
	read := slices.DeleteFunc(slices.Clone(d.changed), func(key string) bool {
		_, named := layout.SpecName(key)
		return named && !isLibrary(key, p[key])
	})
	err := inParallel(ctx, d.targets, d.begin)
	if err == nil {
		err = inParallel(ctx, read, func(ctx context.Context, key string) error {
			if p[key] == nil {
				return d.bucket.Delete(ctx, key)
			}
			_, err := d.bucket.Put(ctx, key, p[key])
			return err
		})
	}
	if err == nil {
		err = inParallel(ctx, d.targets, d.finish)
	}
	if err == nil {
		err = inParallel(ctx, specsAmong(d.libraries), d.wakeInFolder)
	}
	if err != nil {
		return pushReport{}, fmt.Errorf("%w\nThe push did not finish. No spec is applied from a part of its files: push again", err)
	}
	return d.report(), nil
}

func (d *delivery) compare(ctx context.Context) error {
	var mu sync.Mutex
	err := inParallel(ctx, d.parcel.keys(), func(ctx context.Context, key string) error {
		object, err := d.bucket.Get(ctx, key, int64(len(d.parcel[key])))
		if err == nil && d.parcel[key] != nil && bytes.Equal(object.Body, d.parcel[key]) {
			return nil
		}
		mu.Lock()
		defer mu.Unlock()
		d.changed = append(d.changed, key)
		return unlessAbsentOrLong(err)
	})
	slices.Sort(d.changed)
	return err
}

func unlessAbsentOrLong(err error) error {
	if errors.Is(err, platform.ErrNotFound) || errors.Is(err, platform.ErrTooLarge) {
		return nil
	}
	return err
}

// versionOf is empty for a spec that has no file.
func (s *site) versionOf(ctx context.Context, name string) (string, error) {
	object, err := s.Platform.Bucket.Get(ctx, layout.SpecKey(name), 0)
	return object.VersionID, unlessAbsentOrLong(err)
}

func (d *delivery) findTargets(ctx context.Context, followed bool) error {
	pushed := d.parcel.specs()
	names, listed := slices.Clone(pushed), map[layout.Readers]bool{}
	for _, key := range d.changed {
		if readers, ok := layout.ReadersOf(key); ok && !listed[readers] {
			affected, err := wake.Affected(ctx, d.bucket, key)
			if err != nil {
				return err
			}
			names, listed[readers] = append(names, affected...), true
		}
	}
	if d.libraries = d.parcel.libraryKeys(d.changed); len(d.libraries) > 0 {
		var err error
		if d.users, err = d.libraryUsers(ctx, d.parcel); err != nil {
			return err
		}
		names = slices.AppendSeq(names, maps.Keys(d.users))
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if content, listed := d.parcel[layout.SpecKey(name)]; listed && isLibrary(layout.SpecKey(name), content) {
			continue
		}
		if ignored, err := d.ignores(ctx, name); err != nil {
			return err
		} else if !ignored {
			d.targets = append(d.targets, &target{name: name, pushed: slices.Contains(pushed, name)})
		}
	}
	return inParallel(ctx, d.targets, func(ctx context.Context, t *target) error { return d.prepare(ctx, t, followed) })
}

// prepare decides what the push writes for a spec.
func (d *delivery) prepare(ctx context.Context, t *target, followed bool) (err error) {
	if t.version, err = d.versionOf(ctx, t.name); err != nil {
		return err
	}
	if t.note, err = layout.ReadPush(ctx, d.bucket, t.name); err != nil {
		return err
	}
	own, changes := layout.SpecKey(t.name), map[string]string{}
	for _, key := range d.changed {
		if readers, ok := layout.ReadersOf(key); key == own || ok && readers.Include(own) || d.users[t.name] && slices.Contains(d.libraries, key) {
			if changes[key] = ""; d.parcel[key] != nil { // The worker has no digest of a missing file either.
				changes[key] = platform.Address(d.parcel[key])
			}
		}
	}
	if t.pushed {
		// In a bucket, the spec is uploaded even if only what it reads has changed, so that its version names this push.
		t.uploads = len(changes) > 0 || t.note.Open
		oneStep := len(changes) == 0 || len(changes) == 1 && changes[own] != ""
		t.noted = !oneStep || t.note.Open || followed && d.folder != nil
	} else {
		t.noted = len(changes) > 1 && !t.note.Open // Another push's open note guards files that this one does not have.
	}
	if followed && !t.pushed && d.users[t.name] {
		before, err := d.status(ctx, t.name)
		if err != nil && !errors.Is(err, platform.ErrNotFound) && !errors.Is(err, errDamagedStatus) {
			return err
		}
		t.before = &before
	}
	t.labelOnly = !t.noted && len(changes) > 0 && !t.note.Open
	if t.noted = t.noted || t.labelOnly; t.noted {
		t.note = layout.Push{ID: d.id, Attribution: d.by, Open: true, SpecWas: t.version, Changes: changes, Torn: t.note.Open}
	}
	return nil
}

func (d *delivery) begin(ctx context.Context, t *target) error {
	if t.labelOnly { // Another push may have begun since the note was read.
		current, err := layout.ReadPush(ctx, d.bucket, t.name)
		if err != nil {
			return err
		}
		t.noted = !current.Open
	}
	if !t.noted {
		return nil
	}
	return layout.WritePush(ctx, d.bucket, t.name, t.note)
}

func (d *delivery) finish(ctx context.Context, t *target) (err error) {
	if t.noted {
		current, err := layout.ReadPush(ctx, d.bucket, t.name)
		if err != nil {
			return err
		}
		t.noted = current.ID == d.id || current.ID == ""
		// The later push has taken the spec over, and this one's file must not release it early.
		if t.overtaken = !t.noted && !t.labelOnly; t.overtaken {
			return nil
		}
	}
	if key := layout.SpecKey(t.name); t.uploads && (d.folder == nil || slices.Contains(d.changed, key)) {
		if t.version, err = d.bucket.Put(ctx, key, d.parcel[key]); err != nil {
			return err
		}
	}
	if t.noted {
		if t.note = (layout.Push{ID: d.id, Attribution: d.by}); d.folder != nil && t.pushed {
			t.note.Pushed = t.version
		}
		err = layout.WritePush(ctx, d.bucket, t.name, t.note)
	}
	if err != nil {
		return err
	}
	return d.wakeInFolder(ctx, t.name)
}

func (d *delivery) report() pushReport {
	report := pushReport{ID: d.id, Uploaded: []string{}, Unchanged: []string{}, Specs: []*pushedSpec{}, Affected: []string{}}
	withheld := map[string]bool{}
	for _, t := range d.targets {
		key := layout.SpecKey(t.name)
		switch {
		case !t.pushed:
			report.Affected = append(report.Affected, t.name)
			if t.before != nil && t.noted {
				report.Users = append(report.Users, &pushedSpec{Spec: t.name, before: t.before, usesPush: d.id})
			}
		case t.overtaken:
			withheld[key] = true
			report.Specs = append(report.Specs, &pushedSpec{Spec: t.name, Condition: overtaken()})
		default:
			source := status.Source{VersionID: t.note.Version(t.version), SHA256: platform.Address(d.parcel[key])}
			report.Specs = append(report.Specs, &pushedSpec{Spec: t.name, Source: source})
		}
	}
	for _, key := range d.parcel.keys() {
		if !slices.Contains(d.changed, key) {
			report.Unchanged = append(report.Unchanged, key)
		} else if !withheld[key] && d.parcel[key] != nil {
			report.Uploaded = append(report.Uploaded, key)
		}
	}
	return report
}

func inParallel[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelUploads)
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	return group.Wait()
}
