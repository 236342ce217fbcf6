package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
)

// LookUpError is a transient failure of a look-up. It holds up what needs the answer, and nothing else of the spec.
type LookUpError struct{ error }

// LookUp answers the spec reader, from what the newest revision found where it can. It notes every answer in used.
func (s *Store) LookUp(ctx context.Context, used map[string]state.LookedUp) func(platform.LookUp) (spec.LookedUp, error) {
	return func(l platform.LookUp) (_ spec.LookedUp, err error) {
		key := storedKey(l)
		answer, known := s.options.Stored.Head.LookUps[key]
		if !known || s.options.Scope.CheckLookUp(l) != nil {
			if answer, err = s.freshAnswer(ctx, l); err != nil {
				return spec.LookedUp{}, err
			}
		}
		used[key] = answer
		return spec.LookedUp(answer), nil
	}
}

// storedKey is what an answer is kept under from one revision to the next, so it must not change.
func storedKey(l platform.LookUp) string {
	if l.Arguments != "" {
		return fmt.Sprintf("%s %q %s", l.Source, l.Region, l.Arguments)
	}
	return fmt.Sprintf("%s %q %q %q %q", l.Source, l.Name, l.Region, l.Version, l.Stage)
}

func (s *Store) freshAnswer(ctx context.Context, l platform.LookUp) (state.LookedUp, error) {
	found, err := s.read(ctx, l)
	if err != nil || !found.Secret {
		return state.LookedUp{Value: found.Value, Version: found.Version}, err
	}
	if err := s.LoadKey(ctx); err != nil {
		return state.LookedUp{}, err
	}
	return state.LookedUp{Version: found.Version, Secret: true, Hash: s.hash(found.Value)}, nil
}

func (s *Store) read(ctx context.Context, l platform.LookUp) (platform.Found, error) {
	if err := s.options.Scope.CheckLookUp(l); err != nil {
		return platform.Found{}, err
	}
	patience := timing.CallTimeout / 3
	if l.Arguments != "" { // A search may take several calls and pages.
		patience = timing.CallTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	found, err := s.options.LookUps.Read(ctx, l)
	if err != nil && !platform.IsFinal(err) {
		err = LookUpError{fmt.Errorf("looking up %q: %w", cmp.Or(l.Name, string(l.Source)), err)}
	}
	return found, err
}

// Reveal fetches the very versions of the secrets that the spec was read with, so that its resources can be
// resolved. A version that has gone fails only the resources that use it.
func (s *Store) Reveal(ctx context.Context, read *spec.Spec) error {
	if _, tried := s.revealed[read]; tried || s.blind {
		return nil
	}
	s.revealed[read] = nil
	for _, l := range read.SecretLookUps() {
		if err := s.LoadKey(ctx); err != nil {
			return err
		}
		found, err := s.read(ctx, l)
		if _, transient := errors.AsType[LookUpError](err); transient {
			s.revealed[read] = err
			break
		}
		if err == nil {
			read.Reveal(l, found.Value)
		}
	}
	return nil
}

// RevealFault is the transient fault, if any, that kept Reveal from fetching all of the spec's secrets.
func (s *Store) RevealFault(read *spec.Spec) error { return s.revealed[read] }

// RevealInForce is InForce, with its secrets fetched.
func (s *Store) RevealInForce(ctx context.Context) (*spec.Spec, error) {
	read, err := s.InForce(ctx)
	if err != nil {
		return nil, err
	}
	return read, s.Reveal(ctx, read)
}
