package status

// Stage is one stage of a pipeline.
type Stage struct {
	Name string `json:"name"`
}
