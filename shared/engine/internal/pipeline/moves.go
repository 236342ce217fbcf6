package pipeline

import (
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// movedTo is the member's new name, if its file has been renamed.
func (s sight) movedTo() string {
	if !s.gone() {
		return ""
	}
	return s.Head.Newest().MovedTo
}

// rename follows the members that have a new name in movedTo, which is in their order. They are read under it at the next look.
func (b board) rename(members []*state.Member, movedTo []string) {
	for i, m := range members {
		if movedTo[i] == "" {
			continue
		}
		// The old name stays enrolled until a survey has given up its keys. That also claims those of the new one.
		*b.enrolment(movedTo[i]), b.Surveyed = *b.enrolment(m.Spec), ""
		if m.Refusal != "" { // The command came too late for the old name.
			m.Refusal, m.Ordered = "", nil
		}
		show(m, status.Applying, "", "has moved here from "+m.Spec, nil)
		m.Spec = movedTo[i]
	}
}
