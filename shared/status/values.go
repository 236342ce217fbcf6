package status

// ValueOrigin says where a config value came from.
type ValueOrigin string

const (
	FromSpec ValueOrigin = "spec"
	FromFile ValueOrigin = "file"
	FromSet  ValueOrigin = "set"
)

// Value is a config value for people to read: as JSON, shortened, and masked if it is secret.
type Value struct {
	Value string      `json:"value"`
	From  ValueOrigin `json:"from"`
	// File is the values file, if it came from one.
	File string `json:"file,omitempty"`
}
