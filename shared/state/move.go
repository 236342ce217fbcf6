package state

// Move is what a name remembers of specs that have moved to or from it.
type Move struct {
	// ID is that of the last move, whose notes in the bucket then no longer count.
	ID string `json:"id,omitempty"`
	// From is set at the new name, and To at the old one, until all the records have moved.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// InferredFrom is the old name, after a move that nobody has confirmed. See Head.MoveInDoubt.
	InferredFrom string `json:"inferredFrom,omitempty"`
	// Departures counts the specs that have moved away. Their objects keep the names that were derived from this one.
	Departures int `json:"departures,omitempty"`
	// Obstacle is why this reconcile could not make the move that a note asks for.
	Obstacle string `json:"-"`
}
