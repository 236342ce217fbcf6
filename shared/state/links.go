package state

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/status"
)

// Links are the libraries and the other specs that a spec reads.
type Links struct {
	// Watched are the subjects whose change may change what the upload means, sorted.
	Watched []Subject `json:"watched,omitempty"`
	// Needs names the specs that the last upload without faults refers to, sorted. Cycles are found by them.
	Needs []string `json:"needs,omitempty"`
	// Uses has the outputs that the newest revision takes from each of those specs.
	Uses map[string][]string `json:"uses,omitempty"`
	// Renamed has the specs that the upload refers to by a name which they have left.
	Renamed Renamed `json:"renamed,omitempty"`
	// Read lets a push tell that the upload has been read with all that the push has changed.
	Read status.Read `json:"read,omitzero"`
	// Published is the Spec.Publication that the specs which refer to this one were last woken for.
	Published string `json:"published,omitempty"`
	// Absence is set while the next revision waits for an object that a `get` has not found.
	Absence Absence `json:"absence,omitzero"`
}

// Renamed has the name that each spec has now, by the one that it had.
type Renamed map[string]string

// Warnings ask for the new names.
func (r Renamed) Warnings() (warnings []string) {
	for _, was := range slices.Sorted(maps.Keys(r)) {
		warnings = append(warnings, fmt.Sprintf("a stack reference names %q, which has moved to %q: change it before another spec takes the old name", was, r[was]))
	}
	return warnings
}

// Absence says since when a revision has missed an object.
type Absence struct {
	Revision int       `json:"revision"`
	Since    time.Time `json:"since"`
}

// LibrarySubject is about the file with that name under specs/, and the files beside it.
func LibrarySubject(name string) Subject { return Subject("library " + name) }

// OutputsSubject is about the Spec.Publication of the named spec.
func OutputsSubject(name string) Subject { return Subject("outputs " + name) }

// HasOutputs reports whether a revision has been ready, so that Outputs are complete even if there are none.
func (h *Head) HasOutputs() bool { return len(h.Ready) > 0 }

// MovedTo is the name that the spec has left this one for. It is empty once another spec has come here.
func (h *Head) MovedTo() string {
	if newest := h.Newest(); newest != nil {
		return newest.MovedTo
	}
	return ""
}

// Publication is a digest of all that a stack reference reads in the head. It is empty while there is nothing to read.
func (s *Spec) Publication() string {
	h := &s.Head
	if !h.HasOutputs() && len(h.Links.Needs) == 0 && h.MovedTo() == "" {
		return ""
	}
	return Digest(encodeItem([]any{s.Name, h.MovedTo(), h.HasOutputs(), h.Outputs.With(nil), append([]string{}, h.Links.Needs...)}))
}

// ReadHead reads a spec's head without its plans and records. A spec that was never seen has an empty one.
func (s *Store) ReadHead(ctx context.Context, name string) (Head, error) {
	item, data, err := read[headItem](ctx, s, specKey(name, "head"))
	if err != nil || data == nil {
		return Head{}, err
	}
	return unpack[Head](ctx, s, item.Head)
}

// IsApplying reports whether the revision in force has yet to make the object at the address, or is changing it.
// A new fleet that waits only for its health does not count: it may need a release from the spec that asks.
func (s *Spec) IsApplying(address Address) bool {
	revision := s.Head.InForce
	if !revision.Open() {
		return false
	}
	for _, r := range s.Records() {
		if r.Address == address && r.ID != "" && !r.Obsolete {
			return revision.Applying() && (r.NeedsDiff || r.Operation != nil || r.Roll != nil && !r.WarmingUp())
		}
	}
	return revision.Plan != nil && slices.ContainsFunc(revision.Plan.Changes, func(c status.Change) bool {
		return (c.Action == status.Create || c.Action == status.Replace) && c.Type == address.Type && c.Name == address.Name
	})
}
