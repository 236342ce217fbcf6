package state

// Pipeline is how far a pipeline's releases have come.
type Pipeline struct{}
