package status

import (
	"time"

	"github.com/specdrop/specdrop/shared/resource"
)

// Verdict is what a check has come to.
type Verdict string

const (
	Pass Verdict = "pass"
	Fail Verdict = "fail"
	// NotKnown neither lets a roll count as proven nor fails it.
	NotKnown Verdict = "unknown"
)

// Check is the latest result of one of a rollout's checks.
type Check struct {
	Name    string  `json:"name"`
	Verdict Verdict `json:"verdict"`
	// Message may hold a function's own words.
	Message string `json:"message,omitempty"`
	// ID tells one run of the check from another. It is the id that a function is given.
	ID string `json:"id"`
	// Revision was in force when the check ran. A result outlasts a rollback, so that it shows why there was one.
	Revision int `json:"revision,omitempty"`
	// At is when the metric was last read, or the function last called. It is zero before that.
	At time.Time `json:"at,omitzero"`

	Function string          `json:"function,omitempty"`
	When     resource.Moment `json:"when,omitempty"`
	// AgainSince is when the function began to answer "again", if that is its latest answer.
	AgainSince time.Time `json:"againSince,omitzero"`

	// Metric names what is measured, such as "Errors per Requests".
	Metric string `json:"metric,omitempty"`
	resource.Limits
	// Series has the latest measurements, oldest first, one for each minute. The verdict is that of the last.
	Series []Measurement `json:"series,omitempty"`
}

// MaxSeries bounds a check's Series.
const MaxSeries = 30

// Measurement is a check's value over the minutes in [From, To), and the number of samples behind it.
type Measurement struct {
	From    time.Time `json:"from"`
	To      time.Time `json:"to"`
	Value   float64   `json:"value"`
	Samples float64   `json:"samples"`
}
