package pipeline

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/source"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

// Members is a pipeline's way to read other specs. It takes no lease, and changes nothing.
type Members struct {
	Store   *state.Store
	Bucket  platform.Bucket
	Catalog *resource.Catalog
	// Scope is the pipeline's own, and Scopes are all that there are.
	Scope  scope.Scope
	Scopes scope.Set
	// Enter gives the way to a member's clouds and to its upload, from inside that member's scope.
	Enter func(context.Context, *state.Spec) (*cloud.Client, source.Reader, error)
}

// readers is how many members are read at a time. Each may be as large as a spec can be.
const readers = 4

func sideBySide[T any](ctx context.Context, items []T, do func(i int, item T) error) error {
	var group errgroup.Group
	group.SetLimit(readers)
	for i, item := range items {
		group.Go(func() error { return cloud.Contain(ctx, func(context.Context) error { return do(i, item) }) })
	}
	return group.Wait()
}

// unreadableError is the bucket's failure. It says nothing of any member, so what needed the answer is tried again.
type unreadableError struct{ error }

func unreadable(err error) bool {
	_, is := errors.AsType[unreadableError](err)
	return is
}

// reach refuses a name, or a glob by its fixed start, that the pipeline's scope does not cover.
func (m Members) reach(name string) error {
	if err := m.Scope.CheckOpen(); err != nil || strings.HasPrefix(name, m.Scope.Prefix) {
		return err
	}
	return fmt.Errorf("%q is outside the scope %q", name, m.Scope.Prefix)
}

// under names the specs in the bucket that start with prefix. That includes those which the worker has yet to see.
func (m Members) under(ctx context.Context, prefix string) (names []string, err error) {
	entries, err := m.Bucket.List(ctx, layout.SpecKey(prefix))
	if err != nil {
		return nil, unreadableError{fmt.Errorf("cannot list the specs under %q: %w", prefix, err)}
	}
	for _, entry := range entries {
		if name, ok := layout.SpecName(entry.Key); ok && !layout.Hidden(name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// read takes a member's upload as it would be with the values, and asks no cloud.
// misfit is set if it is valid without them, and not with them.
func (m Members) read(ctx context.Context, member *state.Spec, values state.SetValues) (read spec.Member, misfit bool, err error) {
	input, err := source.CurrentInput(ctx, m.Bucket, member.Name)
	if err == nil {
		source.Linker{Name: member.Name, Store: m.Store, Scope: m.Scopes.Of(member.Name), Scopes: m.Scopes}.Connect(ctx, &input)
		input.Catalog, input.Set, input.ReadOutputs = m.Catalog, overlay(member.Head.Values, values), nil // Outputs stay unknown, as look-ups do.
		read, err = spec.ReadMember(input)
	}
	if err == nil && read.Fault != nil && len(values) > 0 {
		var without spec.Member
		input.Set = member.Head.Values
		without, err = spec.ReadMember(input)
		misfit = without.Fault == nil
	}
	if err != nil {
		return read, false, unreadableError{fmt.Errorf("cannot read %q: %w", member.Name, err)}
	}
	return read, misfit, nil
}
