package command

import "fmt"

const (
	MaxActorBytes           = 512
	maxAnnotations          = 10
	maxAnnotationKeyBytes   = 64
	maxAnnotationValueBytes = 256
)

// Attribution says who sent a command or made a push. It is the sender's own word, kept for the history: nothing is decided by it.
type Attribution struct {
	Actor       string            `json:"actor,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// CheckLimits keeps an attribution small enough to go with each event.
func (a Attribution) CheckLimits() error {
	if len(a.Actor) > MaxActorBytes {
		return fmt.Errorf(`"actor" is at most %d bytes`, MaxActorBytes)
	}
	if len(a.Annotations) > maxAnnotations {
		return fmt.Errorf("there can be at most %d annotations", maxAnnotations)
	}
	for key, value := range a.Annotations {
		if key == "" || len(key) > maxAnnotationKeyBytes || len(value) > maxAnnotationValueBytes {
			return fmt.Errorf("an annotation has a key of 1 to %d bytes, and a value of at most %d", maxAnnotationKeyBytes, maxAnnotationValueBytes)
		}
	}
	return nil
}
