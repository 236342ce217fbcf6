package spot

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/spotinst/spotinst-sdk-go/service/elastigroup/providers/aws"

	"github.com/specdrop/specdrop/shared/resource"
)

// clusterRoll is the key in a roll policy that marks an ECS cluster roll. Policies
// are stored, so that a roll is still found after the spec has changed.
const clusterRoll = "clusterRoll"

// defaultBatchPercentage serves a roll command for a group without a rollConfig.
const defaultBatchPercentage = 20.0

func (g *elastigroup) RollPolicy(desired resource.Values) resource.Values {
	if !desired.Block("updatePolicy").IsTrue("shouldRoll") {
		return nil
	}
	return rollSettings(desired)
}

func rollSettings(properties resource.Values) resource.Values {
	settings := resource.Values{"batchSizePercentage": defaultBatchPercentage, clusterRoll: properties.Has("integrationEcs")}
	return settings.With(properties.Block("updatePolicy").Block("rollConfig"))
}

// openRolls also completes the policy of a roll that only a command asked for.
func (g *elastigroup) openRolls(ctx context.Context, r *resource.RollRef) (rollRoute, error) {
	if len(r.Policy) == 0 {
		r.Policy = rollSettings(r.Properties)
	}
	conn, path, err := g.open(ctx, r.Ref)
	if r.Policy.IsTrue(clusterRoll) {
		return rollRoute{conn, path + "/clusterRoll"}, err
	}
	return rollRoute{conn, path + "/roll"}, err
}

func (g *elastigroup) Rolls(ctx context.Context, r resource.RollRef) ([]resource.Roll, error) {
	route, err := g.openRolls(ctx, &r)
	if err != nil {
		return nil, err
	}
	recent := get(route.path)
	if !r.Policy.IsTrue(clusterRoll) {
		recent.query = url.Values{"limit": {"20"}, "sort": {"createdAt:DESC"}}
	}
	return route.list(ctx, recent)
}

func (g *elastigroup) StartRoll(ctx context.Context, r resource.RollRef) (string, error) {
	route, err := g.openRolls(ctx, &r)
	if err != nil {
		return "", err
	}
	switch idle, err := g.isIdle(ctx, route.conn, r.ID); {
	case err != nil:
		return "", beforeWrite(err)
	case idle:
		return "", resource.ErrNothingToRoll
	case r.Policy.IsTrue(clusterRoll):
		body := resource.Document{"roll": map[string]any{"batchSizePercentage": r.Policy["batchSizePercentage"]}}
		return route.start(ctx, http.MethodPost, body)
	}
	return route.start(ctx, http.MethodPut, resource.EncodeFields(groupRollConfig().Fields, r.Policy))
}

// isIdle reports whether a group has no instances and wants none. If it only has
// none yet, the roll is postponed: those on their way may have the old settings.
func (g *elastigroup) isIdle(ctx context.Context, conn connection, id string) (bool, error) {
	path, err := under(g.path, id)
	if err != nil {
		return false, err
	}
	if instances, err := conn.list(ctx, get(path+"/status")); err != nil || len(instances) > 0 {
		return false, err
	}
	doc, err := g.read(ctx, conn, id)
	if err != nil {
		return false, err
	}
	target, err := g.target(doc)
	if target > 0 {
		return false, resource.Postpone(fmt.Errorf("group %s has a target of %v, but no instances to roll yet", id, target), 0)
	}
	return err == nil, err
}

func (g *elastigroup) ReadRoll(ctx context.Context, r resource.RollRef) (resource.Progress, error) {
	route, err := g.openRolls(ctx, &r)
	if err != nil {
		return resource.Progress{}, err
	}
	doc, err := route.read(ctx, r.RollID)
	if err != nil {
		return resource.Progress{}, err
	}
	return rollProgress(doc, r), nil
}

func (g *elastigroup) StopRoll(ctx context.Context, r resource.RollRef) error {
	route, err := g.openRolls(ctx, &r)
	if err != nil {
		return err
	}
	return route.stopIfRunning(ctx, r.RollID, g.notFound, func() error {
		if r.Policy.IsTrue(clusterRoll) {
			return route.stopCurrent(ctx)
		}
		return stopGroupRoll(ctx, route.conn, r)
	})
}

func stopGroupRoll(ctx context.Context, conn connection, r resource.RollRef) error {
	input := &aws.StopDeploymentInput{GroupID: &r.ID, RollID: &r.RollID, Roll: &aws.Roll{Status: new(rollStopped)}}
	if _, err := aws.New(conn.session).StopDeployment(ctx, input); err != nil {
		return fmt.Errorf("stopping roll %s: %w", r.RollID, withoutURL(err))
	}
	return nil
}
