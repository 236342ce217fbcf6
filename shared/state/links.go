package state

// Links are the libraries and the other specs that a spec reads.
type Links struct{}
