package intake_test

import (
	"context"
	"errors"
	"testing"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/memory"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/tests/expect"
)

// lateSpec is a store in which web.yaml becomes known once a listing of all specs has missed it.
type lateSpec struct{ platform.Store }

func (s lateSpec) List(ctx context.Context, r platform.Range) ([]platform.Item, error) {
	items, err := s.Store.List(ctx, r)
	if r.Partition == "specs" && r.Prefix == "" {
		err = errors.Join(err, s.Write(ctx, platform.Op{Key: platform.Key{Partition: "specs", Sort: "web.yaml"}, Data: []byte("{}")}))
	}
	return items, err
}

func TestASpecThatComesDuringARefusalIsNotToldThatNoSpecMatches(t *testing.T) {
	services := memory.New().Platform
	services.Store = lateSpec{services.Store}
	_, err := intake.New(services).Submit(t.Context(), command.Command{Action: command.Sync, Spec: "web.yaml"}, command.Operator)
	_, refused := errors.AsType[*intake.RefusedError](err)
	expect.Same(t, "it is refused", true, refused)

	store := state.New(services.Store, services.Blobs)
	expect.Same(t, "specs", []string{"web.yaml"}, expect.Must(store.Specs(t.Context())))
	expect.Same(t, "what the spec is left to report", 0, len(expect.Must(store.Load(t.Context(), "web.yaml")).Commands))
}
