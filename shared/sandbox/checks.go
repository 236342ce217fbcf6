package sandbox

import (
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/cloudwatch"
	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/shared/sandbox/lambda"
)

// PutMetric adds a sample to a CloudWatch metric, in every region and namespace. Each dimension is written as Name=Value.
// A sample shows once its time has come. From the first on, the sandbox makes up no more data for metrics of that name.
func (s *Sandbox) PutMetric(name string, at time.Time, value float64, dimensions ...string) {
	s.disturb(func(tx *core.Tx) { cloudwatch.PutSample(tx, name, dimensions, at, value) })
}

// SetFunction has a Lambda function give these answers in turn, and the last from then on.
func (s *Sandbox) SetFunction(name string, answers ...lambda.Answer) {
	s.disturb(func(tx *core.Tx) { lambda.SetAnswers(tx, name, answers) })
}
