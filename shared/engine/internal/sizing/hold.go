package sizing

import (
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// EndsHolds reports whether a `scale` is a sender's own word on a size for good, which no earlier hold may undo.
func EndsHolds(c state.PendingCommand) bool { return c.Origin == "" && c.Until.IsZero() }

// unfinishedHolds gives what the commands found that have been carried out here, and wait for other resources.
func unfinishedHolds(r *state.Record) map[string]resource.Values {
	before := maps.Clone(r.Sizing.Before)
	maps.DeleteFunc(before, func(id string, _ resource.Values) bool { return r.Sizing.Results[id].Outcome != status.Done })
	return before
}

// noteBefore keeps what a command with an `until` finds. That includes the sizes whose place it takes: those of the
// commands that wait for a roll, and, if it is the first, those that were owed.
func (p *Plan) noteBefore(names resource.Sizes, r *state.Record, c state.PendingCommand, first bool, waiting []state.PendingCommand) {
	if EndsHolds(c) {
		p.Before = nil
	}
	if c.Until.IsZero() {
		return
	}
	found := p.Sizes
	if first {
		found = found.With(names.Fit(r.Sizing.Before[c.ID], found))
	}
	found = Net(names, imagined(r.Sizes, found, p.Unscaled), found, false, waiting).Sizes
	for _, earlier := range p.Before { // It extends a hold that is about to begin. All of those have found the same.
		found = earlier
	}
	if p.Before == nil {
		p.Before = map[string]resource.Values{}
	}
	p.Before[c.ID] = found
}

// imagined is the record of a fleet that nothing else has moved. It is never stored.
func imagined(declared, sizes, unscaled resource.Values) *state.Record {
	return &state.Record{Options: state.Options{Sizes: declared}, Sizing: state.Sizing{Sent: sizes, Unscaled: unscaled}}
}

// Count gives the hold with a command's effect on the sizes that it returns to.
func Count(names resource.Sizes, h state.Hold, c state.PendingCommand) state.Hold {
	sizes := h.ReturnsTo()
	h.Asked = h.Asked.With(Net(names, imagined(h.Spec, sizes, h.Unscaled), sizes, false, []state.PendingCommand{c}).Target)
	return h
}

// CountEdit is Count for the sizes that the spec has changed since the hold last saw them.
func CountEdit(names resource.Sizes, h state.Hold, declared resource.Values) state.Hold {
	edited := declared.With(nil)
	maps.DeleteFunc(edited, func(name string, size any) bool { return size == h.Spec[name] })
	if len(edited) > 0 {
		h.Asked = h.Asked.With(names.Fit(edited, h.ReturnsTo()))
	}
	h.Spec = declared
	return h
}

// Return is the request that ends a hold. A size that nothing has asked for since stays where an autoscaler has put it.
func Return(names resource.Sizes, h state.Hold) state.Request {
	return state.Request{Command: scaleTo(sizeOf(names, h.ReturnsTo())), IfUnmoved: slices.DeleteFunc(names.Names(), h.Asked.Has)}
}

func scaleTo(size status.Size) command.Command {
	return command.Command{Action: command.Scale, Min: size.Min, Desired: size.Desired, Max: size.Max}
}

// HoldStatus gives a hold for the status file.
func HoldStatus(names resource.Sizes, h state.Hold, r *state.Record) *status.Hold {
	shown := &status.Hold{Until: h.Until.UTC()}
	if !areSecret(names, r) {
		shown.ReturnsTo = sizeOf(names, h.ReturnsTo())
	}
	return shown
}
