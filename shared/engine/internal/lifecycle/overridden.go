package lifecycle

// NoteOverridden keeps the newest upload's Spec.Overridden, against which a preview finds the edits that `set` hides.
func (r *Revisions) NoteOverridden(digests map[string]string) { r.head.Overridden = digests }
