package spot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

const (
	verdictHealthy   = "HEALTHY"
	verdictUnhealthy = "UNHEALTHY"
	groupWeightsPath = "compute.instanceTypes.weights"
)

// upStatuses are those of an instance that runs. A spot instance has the status of its request.
var upStatuses = []string{"running", "fulfilled", "request-canceled-and-instance-running"}

// census is what Spot says of a group's instances.
type census struct {
	serving             []resource.Document
	launched, unhealthy int
}

func (c census) serves(instanceID string) bool {
	return slices.ContainsFunc(c.serving, func(instance resource.Document) bool { return textAt(instance, "instanceId") == instanceID })
}

func isWeighted(group resource.Document) bool { return textAt(group, "capacity.unit") == "weight" }

// takeCensus reads the instances' statuses and types only if their health may not settle the count.
func takeCensus(ctx context.Context, conn connection, path string, group resource.Document) (_ census, err error) {
	// With no health check, Spot never calls an instance healthy.
	unchecked := textAt(group, "compute.launchSpecification.healthCheckType") == ""
	var statuses []resource.Document
	if isWeighted(group) || unchecked { // First, so that an instance that has come up is not judged by a verdict from before.
		if statuses, err = conn.list(ctx, get(path+"/status")); err != nil {
			return census{}, err
		}
	}
	instances, err := conn.list(ctx, get(path+"/instanceHealthiness"))
	if err != nil {
		return census{}, err
	}
	verdicts, undecided := map[string]string{}, len(instances) == 0
	for _, instance := range instances {
		verdict := strings.ToUpper(textAt(instance, "healthStatus"))
		verdicts[textAt(instance, "instanceId")] = verdict
		undecided = undecided || verdict != verdictHealthy && verdict != verdictUnhealthy
	}
	if isWeighted(group) || unchecked && undecided {
		instances = statuses
	}
	counted := census{launched: len(instances)}
	for _, instance := range instances {
		switch verdict := verdicts[textAt(instance, "instanceId")]; {
		case verdict == verdictUnhealthy:
			counted.unhealthy++
		case verdict == verdictHealthy, unchecked && slices.Contains(upStatuses, strings.ToLower(textAt(instance, "status"))):
			counted.serving = append(counted.serving, instance)
		}
	}
	return counted, nil
}

// Health holds the serving instances against the live target, which Spot's own scaling may have moved.
func (g *elastigroup) Health(ctx context.Context, ref resource.Ref) (resource.Health, error) {
	conn, path, err := g.open(ctx, ref)
	if err != nil {
		return resource.Health{}, err
	}
	group, target, err := g.readSized(ctx, conn, ref.ID)
	if err != nil || target == 0 {
		return resource.Health{}, err
	}
	counted, err := takeCensus(ctx, conn, path, group)
	if err != nil {
		return resource.Health{}, err
	}
	health := resource.Health{Healthy: len(counted.serving), Desired: target}
	if isWeighted(group) {
		weights := blocksAt(group, groupWeightsPath)
		if len(weights) == 0 { // Spot does not promise to give them back.
			weights = blocksAt(g.declaration.Encode(ref.Properties), groupWeightsPath)
		}
		health = weigh(weights, target, counted.serving, counted.launched)
	}
	if health.Short() && isStateful(group) {
		members, err := memberRoute{conn, path}.list(ctx)
		if err != nil {
			return resource.Health{}, err
		}
		health.Desired = min(health.Desired, lessPaused(health.Desired, members))
	}
	if counted.unhealthy > 0 {
		health.Cause = fmt.Sprintf("Spot calls %d of its instances %s", counted.unhealthy, verdictUnhealthy)
	}
	return groupLog(conn, ref.ID).explain(ctx, health), nil
}

// lessPaused is how many members should run, whether or not Spot has taken the paused ones off the target.
func lessPaused(target int, members []member) int {
	awake := max(target, len(members))
	for _, m := range members {
		if m.paused() {
			awake--
		}
	}
	return awake
}
