package provider

import (
	"github.com/specdrop/specdrop/shared/provider/cloudwatch"
	"github.com/specdrop/specdrop/shared/provider/lambda"
	"github.com/specdrop/specdrop/shared/resource"
)

func (c Clouds) Checks() resource.Checks {
	return resource.Checks{Metrics: cloudwatch.Metrics(c.AWS), Functions: lambda.Functions(c.AWS)}
}
