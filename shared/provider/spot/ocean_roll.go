package spot

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

// oceanRoller rolls clusters and launch specs. Both go through the cluster's rolls, of which one runs at a time.
type oceanRoller struct {
	spot  *api
	scope func(resource.RollRef) oceanScope
}

// oceanScope is the nodes that a roll replaces: those of the launch specs or, with none, of the whole cluster.
type oceanScope struct {
	cluster     string
	launchSpecs []string
}

// fits reports whether a listed roll is of just these nodes.
func (s oceanScope) fits(roll resource.Document) bool {
	listed, asSet := resource.Values(roll), func(ids []string) []string { return slices.Compact(slices.Sorted(slices.Values(ids))) }
	if scope := listed.Text("scope"); len(s.launchSpecs) == 0 && scope != "" && !strings.EqualFold(scope, "Cluster") {
		return false
	}
	return !isSet(listed, "instanceIds") && slices.Equal(asSet(listed.Strings("launchSpecIds")), asSet(s.launchSpecs))
}

func (oceanRoller) RollPolicy(desired resource.Values) resource.Values {
	if !desired.Block("updatePolicy").IsTrue("shouldRoll") {
		return nil
	}
	return oceanRollSettings(desired)
}

func oceanRollSettings(properties resource.Values) resource.Values {
	return resource.Values{"batchSizePercentage": defaultBatchPercentage}.With(properties.Block("updatePolicy").Block("rollConfig"))
}

// openRolls also completes the policy of a roll that only a command asked for.
func (o oceanRoller) openRolls(ctx context.Context, r *resource.RollRef) (rollRoute, error) {
	if len(r.Policy) == 0 {
		r.Policy = oceanRollSettings(r.Properties)
	}
	path, err := under(oceanPath, o.scope(*r).cluster)
	if err != nil {
		return rollRoute{}, err
	}
	conn, err := o.spot.connect(ctx, r.Place)
	return rollRoute{conn, path + "/roll"}, err
}

func (o oceanRoller) Rolls(ctx context.Context, r resource.RollRef) ([]resource.Roll, error) {
	route, err := o.openRolls(ctx, &r)
	if err != nil {
		return nil, err
	}
	docs, err := route.conn.list(ctx, get(route.path))
	if err != nil {
		return nil, err
	}
	rolls, scope := make([]resource.Roll, len(docs)), o.scope(r)
	for i, doc := range docs {
		rolls[i] = rollIn(doc)
		rolls[i].Foreign = !scope.fits(doc)
	}
	return rolls, nil
}

func (o oceanRoller) StartRoll(ctx context.Context, r resource.RollRef) (string, error) {
	route, err := o.openRolls(ctx, &r)
	if err != nil {
		return "", err
	}
	roll := resource.EncodeFields(oceanRollFields(), r.Policy)
	if ids := o.scope(r).launchSpecs; len(ids) > 0 {
		roll["launchSpecIds"] = ids
	}
	id, err := route.start(ctx, http.MethodPost, resource.Document{"roll": roll})
	switch {
	case hasCode(err, "CLUSTER_HAS_NO_ACTIVE_INSTANCES"):
		return "", resource.ErrNothingToRoll
	case err != nil && resource.Classify(err).Class == resource.Refused:
		return "", oceanPostponeIfBusy(ctx, route, err)
	}
	return id, err
}

// oceanPostponeIfBusy serves launch specs that race for their cluster. The loser's error code is not documented.
func oceanPostponeIfBusy(ctx context.Context, route rollRoute, refusal error) error {
	rolls, err := route.list(ctx, get(route.path))
	if err != nil {
		return beforeWrite(err)
	}
	for _, other := range rolls {
		if other.Running {
			return resource.Postpone(fmt.Errorf("roll %s of the same cluster is under way: %w", other.ID, refusal), 0)
		}
	}
	return refusal
}

func (o oceanRoller) ReadRoll(ctx context.Context, r resource.RollRef) (resource.Progress, error) {
	route, err := o.openRolls(ctx, &r)
	if err != nil {
		return resource.Progress{}, err
	}
	doc, err := route.read(ctx, r.RollID)
	if err != nil {
		return resource.Progress{}, err
	}
	doc["reason"] = oceanReason(doc)
	return rollProgress(doc, r), nil
}

// oceanReason adds what became of the nodes that a roll could not replace, which may be all that Spot says.
func oceanReason(roll resource.Document) string {
	const mostNamed = 5
	stuck := map[string][]string{}
	for _, node := range resource.AsValues(roll.Get("progress.detailedStatus")).Blocks("oldInstances") {
		if status := strings.ToUpper(node.Text("status")); strings.Contains(status, "NOT_") {
			stuck[status] = append(stuck[status], node.Text("instanceId"))
		}
	}
	var parts []string
	if reason := textAt(roll, "reason"); reason != "" {
		parts = append(parts, reason)
	}
	for _, status := range slices.Sorted(maps.Keys(stuck)) {
		ids := stuck[status]
		part := status + ": " + strings.Join(ids[:min(len(ids), mostNamed)], ", ")
		if len(ids) > mostNamed {
			part += fmt.Sprintf(" and %d more", len(ids)-mostNamed)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}

func (o oceanRoller) StopRoll(ctx context.Context, r resource.RollRef) error {
	route, err := o.openRolls(ctx, &r)
	if err != nil {
		return err
	}
	path, err := under(route.path, r.RollID)
	if err != nil {
		return err
	}
	return route.stopIfRunning(ctx, r.RollID, oceanNotFound, func() error { return stopRollAt(ctx, route.conn, path) })
}
