package operate

import (
	"context"

	"github.com/specdrop/specdrop/shared/state"
)

// reread is the first part of a `sync`: it reads again the objects that the spec gets, and proposes a revision
// if that changes the spec. It reports whether the check for drift can go on. A revision compares everything anyway.
func (d Drift) reread(ctx context.Context, asked *state.DriftCheck) (goesOn, renewed bool, err error) {
	if asked == nil || !d.Revisions.MayRenew() {
		return true, false, nil
	}
	found, err := d.Planner.Reread(ctx)
	switch {
	case err != nil:
		return false, false, err
	case found.Unread != nil && d.looksAgain(asked, findings{unread: found.Unread}):
		return false, false, nil
	case found.Unread == nil && len(found.Changed) == 0:
		if asked.Backoff.Attempts == 0 { // Otherwise this check has come here before.
			d.announce(found.Lost)
		}
		return true, false, nil
	case found.Unread == nil:
		cause := ""
		if len(asked.Commands) > 0 {
			cause = asked.Commands[0]
		}
		d.Revisions.Renew(cause)
	}
	d.Stored.Head.DriftCheck = nil
	return false, found.Unread == nil, d.answer(ctx, asked, found.Unread)
}
