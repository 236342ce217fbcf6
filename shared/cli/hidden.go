package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/specdrop/specdrop/shared/cli/estate"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
)

const hiddenRule = "a name with a part that starts with a dot is no spec, unless it already has a revision"

// ignores reports whether the worker takes the name for no spec. It goes by the status, which every policy may read.
func (s *site) ignores(ctx context.Context, name string) (bool, error) {
	if !layout.Hidden(name) {
		return false, nil
	}
	current, err := s.status(ctx, name)
	if errors.Is(err, platform.ErrNotFound) {
		return true, nil
	}
	return estate.IsLeftOver(current), err
}

// refuseIgnored keeps a command from uploading, and then waiting for, a file that the worker will not read.
func (s *site) refuseIgnored(ctx context.Context, name string) error {
	ignored, err := s.ignores(ctx, name)
	if ignored {
		return fmt.Errorf("%q is hidden: %s", name, hiddenRule)
	}
	return err
}
