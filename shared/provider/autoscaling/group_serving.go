package autoscaling

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/specdrop/specdrop/shared/resource"
)

// Serving counts in the units of the desired capacity, which are weights if the instances have any.
func (k groups) Serving(ctx context.Context, ref resource.Ref) (resource.Progress, error) {
	r, err := k.in(ctx, ref.Place)
	if err != nil {
		return resource.Progress{}, err
	}
	g, err := r.needGroup(ctx, ref.ID)
	if err != nil {
		return resource.Progress{}, err
	}
	healthy, desired := 0, int(aws.ToInt32(g.DesiredCapacity))
	for _, instance := range g.Instances {
		if instance.LifecycleState == types.LifecycleStateInService && isHealthy(instance) {
			healthy += weightOf(instance)
		}
	}
	progress := resource.Progress{Message: fmt.Sprintf("%d of %d healthy and in service", healthy, desired)}
	if healthy >= desired {
		progress.State = resource.Succeeded
	}
	return progress, nil
}

func isHealthy(instance types.Instance) bool {
	return strings.EqualFold(aws.ToString(instance.HealthStatus), "Healthy")
}

func weightOf(instance types.Instance) int {
	if weight, err := strconv.Atoi(aws.ToString(instance.WeightedCapacity)); err == nil {
		return weight
	}
	return 1
}
