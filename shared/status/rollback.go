package status

// Rollback ties together the events of one rollback. The revision that is undone and the one that is restored both report it.
type Rollback struct {
	// From is the revision that is undone, and To the one that is restored.
	From int `json:"from"`
	To   int `json:"to"`
	// Failure is what set it off. It is empty if a command asked for it.
	Failure string `json:"failure,omitempty"`
}
