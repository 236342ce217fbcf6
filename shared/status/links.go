package status

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/specdrop/specdrop/shared/resource"
)

// Read says how far the worker has come with what a spec takes from outside its own file.
type Read struct {
	// Push is the id of the last push that has been read.
	Push string `json:"push,omitempty"`
	// References has, for each spec that a stack reference reads, the OutputsDigest of what was found there. It is empty for one that is awaited.
	References map[string]string `json:"references,omitempty"`
}

// OutputsDigest tells one set of a spec's outputs, as its status shows them, from another.
func OutputsDigest(outputs resource.Values) string {
	encoded, _ := json.Marshal(outputs.With(nil)) // They are stored as JSON.
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:])
}

// PlannedOutputs are those that a spec would have once a plan is applied.
type PlannedOutputs struct {
	Values resource.Values `json:"values"`
	// Unknown names the others, which only applying the plan can tell.
	Unknown []string `json:"unknown,omitempty"`
}
