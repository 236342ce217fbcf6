package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/specdrop/specdrop/shared/cli/estate"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/status"
)

func (s *site) requireInPrefix(name string) error {
	if !strings.HasPrefix(name, s.prefix) {
		return fmt.Errorf("%q is outside %s, the prefix in %s", name, s.prefix, envPrefix)
	}
	return nil
}

var errDamagedStatus = estate.ErrDamaged

func (s *site) status(ctx context.Context, name string) (status.Status, error) {
	return estate.ReadStatus(ctx, s.Platform.Bucket, name)
}

// standsForMany reports whether a name is a glob, and not that of a spec with such characters in it.
func (s *site) standsForMany(ctx context.Context, name string) bool {
	if !isGlob(name) || !layout.IsSpecName(name) {
		return isGlob(name)
	}
	_, err := s.status(ctx, name)
	return err != nil && !errors.Is(err, errDamagedStatus)
}

func (s *site) statusNames(ctx context.Context) ([]string, error) {
	entries, err := s.Platform.Bucket.List(ctx, layout.Status+s.prefix)
	var names []string
	for _, entry := range entries {
		if name, ok := layout.StatusName(entry.Key); ok {
			names = append(names, name)
		}
	}
	return names, err
}

// statuses goes past those that cannot be read, and gives an error for each beside the rest.
func (s *site) statuses(ctx context.Context) (all []status.Status, unread, err error) {
	entries, err := estate.NewReader(s.Platform.Bucket, s.prefix).Read(ctx)
	all, unread = splitEntries(entries)
	return all, unread, err
}

// requireSpec explains a name that has no status.
func (s *site) requireSpec(ctx context.Context, name string) (status.Status, error) {
	if err := s.requireInPrefix(name); err != nil {
		return status.Status{}, err
	}
	if layout.IsSpecName(name) {
		if current, err := s.status(ctx, name); !errors.Is(err, platform.ErrNotFound) {
			return current, err
		}
	}
	names, err := s.statusNames(ctx)
	if err != nil {
		return status.Status{}, err
	}
	return status.Status{}, fmt.Errorf("%q has no status%s; a spec's name is its key after specs/", name, resource.Suggest(name, names))
}
