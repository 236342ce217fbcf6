package spot

import (
	"context"
	"net/http"
	"net/url"

	"github.com/specdrop/specdrop/shared/resource"
)

// clusterRoll is the key in a roll policy that marks an ECS cluster roll. Policies
// are stored, so that a roll is still found after the spec has changed.
const clusterRoll = "clusterRoll"

// defaultBatchPercentage serves a roll command for a group without a rollConfig.
const defaultBatchPercentage = 20.0

// defaultGracePeriod is in seconds.
const defaultGracePeriod = 300.0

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

func ecsRollsAt(conn connection, groupPath string) rollRoute {
	return rollRoute{conn: conn, path: groupPath + "/clusterRoll"}
}

func ecsRollBody(policy resource.Values) resource.Document {
	roll := map[string]any{"batchSizePercentage": policy["batchSizePercentage"]}
	if share, set := policy.Block("strategy").Number("batchMinHealthyPercentage"); set {
		roll["batchMinHealthyPercentage"] = max(share, 1) // Only a group roll takes 0.
	}
	return resource.Document{"roll": roll}
}

// openRolls also gives the group's path, and completes the policy of a roll that only a command asked for.
func (g *elastigroup) openRolls(ctx context.Context, r *resource.RollRef) (rollRoute, string, error) {
	if len(r.Policy) == 0 {
		r.Policy = rollSettings(r.Properties)
	}
	conn, path, err := g.open(ctx, r.Ref)
	if r.Policy.IsTrue(clusterRoll) {
		return ecsRollsAt(conn, path), path, err
	}
	return groupRollsAt(conn, path).rollRoute, path, err
}

func (g *elastigroup) Rolls(ctx context.Context, r resource.RollRef) ([]resource.Roll, error) {
	route, _, err := g.openRolls(ctx, &r)
	if err != nil {
		return nil, err
	}
	return route.list(ctx)
}

func (g *elastigroup) StartRoll(ctx context.Context, r resource.RollRef) (string, error) {
	route, path, err := g.openRolls(ctx, &r)
	if err != nil {
		return "", err
	}
	group, target, err := g.readSized(ctx, route.conn, r.ID)
	if err != nil {
		return "", resource.BeforeWrite(err)
	}
	if isStateful(group) {
		stateful := recycle{memberRoute{route.conn, path}, r}
		switch members, err := stateful.members.list(ctx); {
		case err != nil:
			return "", resource.BeforeWrite(err)
		case len(members) > 0:
			return stateful.start(ctx, group, members)
		}
	}
	switch instances, err := route.conn.list(ctx, get(path+"/status")); {
	case err != nil:
		return "", resource.BeforeWrite(err)
	case len(instances) == 0:
		return "", nothingToRoll(r.ID, target)
	case r.Policy.IsTrue(clusterRoll):
		return route.start(ctx, http.MethodPost, ecsRollBody(r.Policy))
	}
	if _, err := (groupRolls{route}).closeIfFailed(ctx, r.Policy); err != nil {
		return "", resource.BeforeWrite(err)
	}
	return route.start(ctx, http.MethodPut, resource.EncodeFields(groupRollConfig().Fields, r.Policy))
}

// ReadRoll also takes the roll of a stateful group a step further, as nothing at Spot does.
func (g *elastigroup) ReadRoll(ctx context.Context, r resource.RollRef) (resource.Progress, error) {
	route, path, err := g.openRolls(ctx, &r)
	switch {
	case err != nil:
		return resource.Progress{}, err
	case g.api.halted.has(r):
		return resource.Progress{State: resource.Failed, Message: "it was stopped, and recycles no more members"}, nil
	case isRecycle(r):
		progress, err := recycle{memberRoute{route.conn, path}, r}.advance(ctx)
		if err != nil {
			return resource.Progress{}, err
		}
		return withinLimit(progress, r), nil
	}
	progress, err := route.progress(ctx, r, groupLog(route.conn, r.ID), func(roll resource.Document) ([]resource.Document, error) {
		if len(unreplaced(roll)) == 0 {
			return nil, nil
		}
		return route.conn.list(ctx, get(path+"/status"))
	})
	progress.NeedsStop = progress.State == resource.Failed && !r.Policy.IsTrue(clusterRoll)
	return progress, err
}

// StopRoll also closes a group roll that has failed.
func (g *elastigroup) StopRoll(ctx context.Context, r resource.RollRef) error {
	route, _, err := g.openRolls(ctx, &r)
	switch {
	case err != nil:
		return err
	case isRecycle(r):
		g.api.halted.add(r)
		return nil
	case r.Policy.IsTrue(clusterRoll): // That route takes no id, and stops whichever roll is running.
		_, err := route.stopIfRunning(ctx, r.RollID, g.notFound, route.path)
		return err
	}
	last, err := route.stopIfRunning(ctx, r.RollID, g.notFound, route.path+"/"+url.PathEscape(r.RollID))
	if err != nil || stateIn(last) != rollFailed {
		return err
	}
	return groupRolls{route}.closeFailed(ctx, r.RollID, r.Policy)
}
