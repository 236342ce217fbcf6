// Package snapshot gives a reconcile the specs of its revisions, and keeps their secrets out of everything
// else. It reads look-ups, hashes or encrypts secrets before they are stored, and redacts every text that is shown.
package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/specdrop/specdrop/shared/engine/internal/wording"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// BlobReader cannot put: only what state.Spec.PutBlob has stored is safe from a collection.
type BlobReader interface {
	Get(ctx context.Context, address string) ([]byte, error)
}

type Options struct {
	Stored  *state.Spec
	Blobs   BlobReader
	LookUps platform.LookUps
	Scope   scope.Scope
	// HashKey gives the installation's key. It is called only when a secret needs it.
	HashKey func(context.Context) ([]byte, error)
}

// Store holds the specs that one reconcile has read, by their snapshots' addresses.
type Store struct {
	*Hasher
	options Options
	specs   map[string]*spec.Spec
	// revealed holds, for each spec whose secrets were asked for, the transient fault that kept some away.
	revealed map[*spec.Spec]error
	// damage holds, by address, why a snapshot can never be read.
	damage     map[string]error
	blind      bool
	incomplete bool
}

// Open also tells the stored spec how to save its records without their secrets.
func Open(ctx context.Context, options Options) (*Store, error) {
	s := &Store{
		Hasher: NewHasher(options.HashKey), options: options,
		specs: map[string]*spec.Spec{}, revealed: map[*spec.Spec]error{}, damage: map[string]error{},
	}
	s.Keep("", &spec.Spec{Policy: spec.Policy{Approval: spec.ApprovalDestructive}})
	options.Stored.HashSecrets = s.storable
	for _, r := range options.Stored.Records() {
		if len(r.Hashed)+len(r.Encrypted) > 0 {
			if err := s.LoadKey(ctx); err != nil {
				return s, err
			}
			r.Contents = s.decrypt(r.Contents)
		}
	}
	return s, nil
}

// Blindfold is for a preview, and comes before anything is read. The specs that the store gives then resolve
// no secret. Nor is any text redacted: it has no secret in it, and a mask would confirm a guess that it quotes.
func (s *Store) Blindfold() { s.blind = true }

// Keep remembers a spec, with the approval mode raised to the scope's. The stored snapshot has the spec's own.
func (s *Store) Keep(address string, read *spec.Spec) {
	read.Policy.Approval = spec.Approval(s.options.Scope.Raise(string(read.Policy.Approval)))
	if s.blind {
		read = read.Blind()
	}
	s.specs[address] = read
	delete(s.damage, address)
}

// Address gives a spec's snapshot, and where that is stored.
func (s *Store) Address(read *spec.Spec) (address string, data []byte, err error) {
	older, err := read.MarshalWithoutOverlap()
	if err != nil || older != nil && knows(&s.options.Stored.Head, state.Digest(older)) {
		s.incomplete = true
		return state.Digest(older), older, err // An upgrade must not make a revision of an unchanged file.
	}
	data, err = read.Marshal()
	return state.Digest(data), data, err
}

// Incomplete reports whether Address has given a snapshot that lacks some of its spec's waves, which only the upload then has.
func (s *Store) Incomplete() bool { return s.incomplete }

// IsNew reports whether content is neither the newest revision's nor a rollback's doing, so that its snapshot may not be stored yet.
func (s *Store) IsNew(address string) bool {
	head := &s.options.Stored.Head
	return head.Newest() == nil || head.Newest().Snapshot != address && head.Baseline != address
}

// Add keeps a spec that was just read, and stores its snapshot if that IsNew. It takes what Address gave for the spec.
func (s *Store) Add(ctx context.Context, read *spec.Spec, address string, data []byte) error {
	if stored := s.options.Stored; s.IsNew(address) {
		if _, err := stored.PutBlob(ctx, data); err != nil {
			return fmt.Errorf("storing a revision of %q: %w", stored.Name, err)
		}
	}
	s.Keep(address, read)
	return nil
}

// knows reports whether the content is the newest revision's, or one that runs again only on `retry`.
func knows(head *state.Head, address string) bool {
	failed := slices.ContainsFunc(head.Failures, func(f state.Failure) bool { return f.Snapshot == address })
	return failed || head.Newest() != nil && head.Newest().Snapshot == address
}

// Of gives a revision's spec. That of a deleted file has no resources.
func (s *Store) Of(ctx context.Context, revision *state.Revision) (*spec.Spec, error) {
	if kept, ok := s.specs[revision.Snapshot]; ok {
		return kept, nil
	}
	if err := s.Damage(revision); err != nil {
		return nil, err
	}
	var read *spec.Spec
	data, err := s.options.Blobs.Get(ctx, revision.Snapshot)
	if err == nil {
		read, err = spec.Unmarshal(data)
	}
	if err != nil {
		err = fmt.Errorf("reading revision %d of %q: %w", revision.Number, s.options.Stored.Name, err)
		if errors.Is(err, platform.ErrDamaged) || errors.Is(err, platform.ErrNotFound) {
			s.damage[revision.Snapshot] = err
		}
		return nil, err
	}
	s.Keep(revision.Snapshot, read)
	return s.specs[revision.Snapshot], nil
}

// Damage says why a revision's snapshot, which has been asked for, can never be read. It is nil for any other.
func (s *Store) Damage(revision *state.Revision) error {
	if revision == nil {
		return nil
	}
	return s.damage[revision.Snapshot]
}

// InForce has no resources, schedules or triggers if no revision is in force. Nor has it any if
// the snapshot is damaged, so that commands and new uploads go on. Damage tells the two apart.
func (s *Store) InForce(ctx context.Context) (*spec.Spec, error) {
	if revision := s.options.Stored.Head.InForce; revision != nil {
		if read, err := s.Of(ctx, revision); s.Damage(revision) == nil {
			return read, err
		}
	}
	return s.specs[""], nil
}

// Redact makes text fit to show. Services echo what they were sent, so it masks the secrets of every spec that has been read.
func (s *Store) Redact(text string) string { return wording.Fit(s.RedactWhole(text)) }

// RedactWhole is Redact for a text that may be longer than a message.
func (s *Store) RedactWhole(text string) string {
	for _, read := range s.specs {
		if !s.blind {
			text = read.Redact(text)
		}
	}
	return text
}

// Explain is the redacted text of one or more errors.
func (s *Store) Explain(errs ...error) string {
	messages := make([]string, len(errs))
	for i, err := range errs {
		messages[i] = s.Redact(err.Error())
	}
	return wording.Summarize(messages)
}

// RedactPlan covers the parts of a plan that a kind wrote, or that a cloud gave back.
func (s *Store) RedactPlan(plan *status.Plan) {
	for i, warning := range plan.Warnings {
		plan.Warnings[i] = s.Redact(warning)
	}
	for i, change := range plan.Changes {
		plan.Changes[i].Reason = s.Redact(change.Reason)
	}
}
