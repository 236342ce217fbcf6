package cli

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
)

// recentEvents is how far back the history is searched for an upload.
const recentEvents = 100

// wakeGrace is how long a spec may take to hear that another has the outputs or the object that it waits for.
const wakeGrace = 20 * time.Second

func overtaken() *status.Condition {
	return &status.Condition{Phase: status.Superseded, Message: "a newer upload took its place"}
}

// statusesOfSameText has the status of each spec whose text the worker has read already. New values or
// files may still give it a revision. One whose status cannot be read is left out, and so is judged.
func (s *site) statusesOfSameText(ctx context.Context, p parcel) map[string]*status.Status {
	found := map[string]*status.Status{}
	for _, name := range p.specs() {
		if current, err := s.status(ctx, name); err == nil && current.Source.SHA256 == platform.Address(p[layout.SpecKey(name)]) {
			found[name] = new(current.AboutFile())
		}
	}
	return found
}

// followPushed notes in each spec where its own upload came to rest. One that waits for another spec, or
// reads its outputs, goes after the others, as one of those may bring what it waits for or give it a revision.
func (a *app) followPushed(ctx context.Context, s *site, specs []*pushedSpec) error {
	for _, pushed := range specs {
		if pushed.Condition != nil {
			continue
		}
		end := time.Now().Add(wakeGrace)
		if err := a.poll(ctx, s, pushed.Spec, func() (bool, error) {
			found, err := s.findUpload(ctx, pushed)
			// The worker notes no push for a file that it cannot read.
			return found || pushed.usesPush != "" && pushed.Condition != nil && pushed.Revision == 0 && time.Now().After(end), err
		}); err != nil {
			return err
		}
	}
	for len(specs) > 1 {
		left := map[string]bool{}
		for _, p := range specs {
			left[p.Spec] = true
		}
		free := slices.DeleteFunc(slices.Clone(specs), func(p *pushedSpec) bool { return p.awaitsAnother() || p.refersToAny(left) })
		if len(free) == 0 {
			break
		}
		if err := followUploads(ctx, a, s, free); err != nil {
			return err
		}
		// One may have begun to wait while it was followed.
		for _, p := range free {
			left[p.Spec] = p.awaitsAnother()
		}
		specs = slices.DeleteFunc(slices.Clone(specs), func(p *pushedSpec) bool { return !left[p.Spec] })
		held := slices.DeleteFunc(slices.Clone(specs), func(p *pushedSpec) bool { return !p.awaitsAnother() })
		if err := awaitRelease(ctx, a, s, held); err != nil {
			return err
		}
	}
	return followUploads(ctx, a, s, specs)
}

func (p *pushedSpec) awaitsAnother() bool {
	return p.Reason == status.ForReference || p.Reason == status.ForOwner
}

func (p *pushedSpec) refersToAny(specs map[string]bool) bool {
	for name := range p.references {
		if specs[name] {
			return true
		}
	}
	return false
}

// awaitOutputs gives a spec the time to be read with the outputs that those which it refers to have now.
func awaitOutputs(ctx context.Context, a *app, s *site, pushed *pushedSpec) error {
	if len(pushed.references) == 0 {
		return nil
	}
	end := time.Now().Add(wakeGrace)
	return a.poll(ctx, s, pushed.Spec, func() (bool, error) {
		if _, err := s.findUpload(ctx, pushed); err != nil {
			return false, err
		}
		others, err := s.statusesOf(ctx, slices.Collect(maps.Keys(pushed.references)))
		for name, read := range pushed.references {
			if read != "" && read != status.OutputsDigest(others[name].Outputs) {
				return time.Now().After(end), err
			}
		}
		return true, err
	})
}

// awaitRelease gives specs the time to hear that what they wait for has come. It ends once any of them has.
func awaitRelease(ctx context.Context, a *app, s *site, held []*pushedSpec) error {
	if len(held) == 0 {
		return nil
	}
	end := time.Now().Add(wakeGrace)
	return a.poll(ctx, s, held[0].Spec, func() (bool, error) {
		for _, pushed := range held {
			if _, err := s.findUpload(ctx, pushed); err != nil || !pushed.awaitsAnother() {
				return err == nil, err
			}
		}
		return time.Now().After(end), nil
	})
}

// followUploads takes specs whose uploads the worker has come to.
func followUploads(ctx context.Context, a *app, s *site, specs []*pushedSpec) error {
	for _, pushed := range specs {
		if err := awaitOutputs(ctx, a, s, pushed); err != nil {
			return err
		}
		if was := pushed.before; was != nil && was.Revision == pushed.Revision && (was.Revision != 0 || was.Condition == *pushed.Condition) {
			pushed.Untouched = true
			a.out.print(statusLine(status.Status{Spec: pushed.Spec, Revision: pushed.Revision, Condition: *pushed.Condition}), unstyled(" (not changed by this push)"))
			continue
		}
		if pushed.Revision == 0 {
			a.out.printf("%s: %s", pushed.Spec, standing(*pushed.Condition))
			continue
		}
		var last status.Status
		_, err := a.followRevision(ctx, s, pushed.Spec, func(current status.Status) (int, bool) {
			last, pushed.Condition = current, new(aboutRevision(current, pushed.Revision).Condition)
			return pushed.Revision, true
		})
		if err != nil {
			return err
		}
		if last.Revision == pushed.Revision && waitsWithPlan(last) {
			a.printNextStep(last)
		}
	}
	return nil
}

// findUpload reports whether the worker has come to the upload, or past it. It then notes the revision, or why there is none.
func (s *site) findUpload(ctx context.Context, pushed *pushedSpec) (bool, error) {
	current, err := s.status(ctx, pushed.Spec)
	if err != nil && !errors.Is(err, platform.ErrNotFound) {
		return false, err
	}
	if current = current.AboutFile(); pushed.usesPush != "" {
		return s.findUse(ctx, pushed, current)
	}
	if current.Source.VersionID == pushed.Source.VersionID {
		pushed.Revision, pushed.Condition, pushed.references = current.Revision, &current.Condition, current.References
		return true, nil
	}
	newest, err := s.versionOf(ctx, pushed.Spec)
	if err != nil {
		return false, err
	}
	// The version is read first: a push that comes in between then matches no status, and is seen next time.
	note, err := layout.ReadPush(ctx, s.Platform.Bucket, pushed.Spec)
	if err != nil || note.Open || note.Version(newest) != current.Source.VersionID {
		return false, err
	}
	pushed.Condition = overtaken()
	if _, unset := s.Platform.Store.(unsetStore); unset {
		return true, nil
	}
	// It may have become a revision between two looks, and be rolling still.
	events, err := s.History(ctx, pushed.Spec, 0, recentEvents)
	for _, event := range events {
		if event.Source.VersionID == pushed.Source.VersionID && event.Revision != 0 {
			pushed.Revision = event.Revision
		}
	}
	return true, err
}

// findUse is findUpload for a spec whose own file the push has left alone. It always notes where that stands.
func (s *site) findUse(ctx context.Context, user *pushedSpec, current status.Status) (bool, error) {
	if current.Spec != "" {
		user.Source, user.Revision, user.Condition, user.references = current.Source, current.Revision, &current.Condition, current.References
	}
	if current.Push == user.usesPush {
		return true, nil
	}
	version, err := s.versionOf(ctx, user.Spec)
	if err != nil {
		return false, err
	}
	note, err := layout.ReadPush(ctx, s.Platform.Bucket, user.Spec)
	if err != nil || version != "" && note.ID == user.usesPush {
		return false, err
	}
	user.Revision, user.Condition, user.references = 0, overtaken(), nil
	return true, nil
}
