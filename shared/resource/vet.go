package resource

// Vetter is a Kind that knows of updates which its service is sure to refuse, given the live object.
type Vetter interface {
	// Vet says why the update cannot be made, or gives nil. It calls no cloud. Desired properties may hold Unknown.
	Vet(u Update) error
}
