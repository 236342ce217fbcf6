package resource

import (
	"context"
	"time"
)

// Check is one of a rollout's checks, with its references filled in. It has either a Metric or a Function.
// Every JSON name here is a stored format.
type Check struct {
	Name   string  `json:"name"`
	Metric *Metric `json:"metric,omitempty"`
	// Per is what the metric is divided by, if it is a ratio.
	Per *Metric `json:"per,omitempty"`
	Limits
	// MinSamples is how much of Per, or how many samples of the metric, a verdict needs.
	MinSamples int `json:"minSamples,omitempty"`
	// Unresolved says why the metrics cannot be read: a dimension has no value.
	Unresolved string `json:"unresolved,omitempty"`

	// Function is the name of a Lambda function, which may end in :alias or :version.
	Function string `json:"function,omitempty"`
	When     Moment `json:"when,omitempty"`
}

// Limits are the lowest and the highest value that pass. Either may be nil.
type Limits struct {
	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
}

// Moment says on which side of a roll a function is called.
type Moment string

const (
	BeforeRoll Moment = "before"
	AfterRoll  Moment = "after"
)

// Metric is a CloudWatch metric, and the statistic to read of it.
type Metric struct {
	Namespace  string            `json:"namespace"`
	Name       string            `json:"name"`
	Stat       string            `json:"stat"`
	Dimensions map[string]string `json:"dimensions,omitempty"`
}

// The statistics besides percentiles.
const (
	Sum         = "Sum"
	SampleCount = "SampleCount"
	Average     = "Average"
	Minimum     = "Minimum"
	Maximum     = "Maximum"
)

// InPlace is a Roller whose creates and updates reach what runs by themselves. Checks take each for a roll.
type InPlace interface {
	RollsInPlace()
}

// Checks is what checks are carried out with. With the zero value, every check is not known.
type Checks struct {
	Metrics   Metrics
	Functions Functions
}

// Metrics reads what checks measure.
type Metrics interface {
	// Measure gives a Measurement for each check, of the minutes in [from, to). An empty region is the default one.
	Measure(ctx context.Context, region string, checks []Check, from, to time.Time) ([]Measurement, error)
}

// Measurement holds a check's data, by the start of each minute in UTC. A minute without data has no entry.
type Measurement struct {
	// Values are the metric's. Samples are those of Per or, without one, the metric's sample counts.
	Values, Samples map[time.Time]float64
	// Err is set if the data is not complete, although the call as a whole succeeded.
	Err error
}

// Functions calls the functions that checks name.
type Functions interface {
	// Ask gives an error for anything but a well-formed answer. An empty region is the default one.
	Ask(ctx context.Context, region, function string, question Question) (Answer, error)
}

// Question is the event that a check's function gets. Its JSON is a public contract.
type Question struct {
	// ID stays the same for as long as the same question is asked again.
	ID       string `json:"id"`
	Spec     string `json:"spec"`
	Revision int    `json:"revision"`
	// Resource is the key in the spec, and ResourceID the object's id, which is empty before a create.
	Resource   string `json:"resource"`
	ResourceID string `json:"resourceId"`
	Type       string `json:"type"`
	Check      string `json:"check"`
	When       Moment `json:"when"`
}

// Answer is what a check's function returns. Its JSON is a public contract.
type Answer struct {
	Verdict string `json:"verdict"`
	// Message is users' text.
	Message string `json:"message"`
}

// The verdicts of an Answer.
const (
	AnswerPass  = "pass"
	AnswerFail  = "fail"
	AnswerAgain = "again"
)
