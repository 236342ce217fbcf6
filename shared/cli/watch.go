package cli

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"

	"github.com/specdrop/specdrop/shared/cli/estate"
	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/status"
)

const watchEvery = time.Second

// watchStatuses follows one spec, or many: those that match a glob, or with no name all. It goes on until it is stopped.
func (a *app) watchStatuses(ctx context.Context, s *site, name string, many, asJSON bool) error {
	if !many && (!layout.IsSpecName(name) || s.requireInPrefix(name) != nil) {
		_, err := s.requireSpec(ctx, name) // It says why there can be no such status.
		return err
	}
	progress := newTracker(a.out)
	defer progress.close()
	watch := newStatusWatch(s, a.err, name, many)
	for first := true; ; first = false {
		changed, err := watch.changed(ctx)
		if first && err == nil && len(changed) == 0 {
			a.sayNoStatusYet(ctx, s, name)
		}
		for i := 0; i < len(changed) && err == nil; i++ {
			if asJSON {
				err = printIndentedJSON(a.out, changed[i], "")
			} else {
				a.showChange(progress, changed[i], !many)
			}
		}
		if err == nil {
			err = sleepUnlessStopped(ctx, watchEvery)
		}
		if ctx.Err() != nil {
			return nil // Being stopped is how watching ends, whichever call it cuts short.
		}
		if err != nil {
			return err
		}
	}
}

func (a *app) sayNoStatusYet(ctx context.Context, s *site, name string) {
	if name == "" {
		a.err.printf("No spec has a status yet. Waiting for one.")
		return
	}
	names, _ := s.statusNames(ctx) // They are only for the hint.
	a.err.printf("%q has no status yet%s. Waiting for one.", name, resource.Suggest(name, names))
}

func (a *app) showChange(progress *tracker, s status.Status, alone bool) {
	before := progress.seen[s.Spec]
	if progress.show(s) && alone {
		a.printNextStep(s)
	}
	// A fact that has ended is told of only if its start was.
	tell := func(about string, holds bool, text, ended string) {
		if holds {
			progress.tell(s.Spec, about, slices.Concat(unstyled("  "+s.Spec), paint(color.FgYellow, "%s", text)))
		} else if progress.told[trackedFact{s.Spec, about}] != "" {
			progress.tell(s.Spec, about, unstyled("  "+s.Spec+ended))
		}
	}
	pause := cmp.Or(s.Paused, &status.Pause{})
	tell("pause", s.Paused != nil, " is "+pauseText(*pause), " is no longer paused")
	for _, key := range slices.Sorted(maps.Keys(s.Resources)) {
		// That a fleet is healthy is no news when watching begins.
		if h, was := s.Resources[key].Health, before[key].Health; h != nil && (h.State != status.Healthy || was != nil && *was != *h) {
			progress.tell(s.Spec, "health of "+key, healthLine(s.Spec, key, *h))
		}
		var drifted []string
		for _, d := range s.Resources[key].Drift {
			drifted = append(drifted, d.Name)
		}
		tell("drift in "+key, len(drifted) > 0, " "+key+": drift in "+strings.Join(drifted, ", "), " "+key+": no drift")
	}
}

// statusWatch gives each status once for each change of it.
type statusWatch struct {
	reader     *estate.Reader
	tags       map[string]string
	complaints *printer
}

func newStatusWatch(s *site, complaints *printer, name string, many bool) statusWatch {
	prefix := s.prefix
	if !many {
		prefix = name
	}
	reader := estate.NewReader(s.Platform.Bucket, prefix)
	reader.Only = func(names []string) (picked []string, err error) {
		if !many || name == "" {
			return slices.DeleteFunc(names, func(other string) bool { return !many && other != name }), nil
		}
		if _, err := command.Match(name, ""); err != nil {
			return nil, usageError("%q is not a valid glob", name)
		}
		picked, _ = command.Command{Spec: name}.Specs(names) // One that matches may yet come.
		return picked, nil
	}
	return statusWatch{reader: reader, tags: map[string]string{}, complaints: complaints}
}

func (w statusWatch) changed(ctx context.Context) (changed []status.Status, err error) {
	entries, err := w.reader.Read(ctx)
	for _, e := range entries {
		switch {
		case w.tags[e.Name] == e.Tag:
		case errors.Is(e.Err, errDamagedStatus):
			w.complaints.printf("%v", e.Err)
		case e.Err != nil:
			return nil, e.Err
		default:
			changed = append(changed, e.Status)
		}
		w.tags[e.Name] = e.Tag
	}
	return changed, err
}
