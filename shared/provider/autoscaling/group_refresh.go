package autoscaling

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

const (
	autoRollback  = "autoRollback"
	skipMatching  = "skipMatching"
	checkpoints   = "checkpointPercentages"
	refreshAlarms = "alarmSpecification"
	twoDays       = 172800
	// longestRefresh is when Auto Scaling itself fails a refresh.
	longestRefresh = 14 * 24 * time.Hour
)

var instanceRefresh = resource.Object("instanceRefresh",
	"Replaces the instances when the launch settings change. Without it, only new instances get them. `{}` takes AWS's defaults.",
	minHealthy(), maxHealthy(),
	count("instanceWarmup", "The seconds to wait after a new instance is in service. The default is the group's."),
	resource.List(resource.Int(checkpoints, "The percentages at which to pause, rising to 100.").Between(1, 100)).AtLeast(1).
		Like([]any{20.0, 100.0}, []any{10.0, 50.0, 100.0}),
	resource.Int("checkpointDelay", "The seconds to pause at each checkpoint. The default is 3600.").Between(0, twoDays),
	resource.Int("bakeTime", "The seconds to wait at the end, while an alarm can still fail the refresh.").Between(0, twoDays),
	resource.Object(refreshAlarms, "Fails the refresh when a CloudWatch alarm fires.",
		required(set(text("alarms", "The alarms' names.", "web-5xx", "web-latency")).Between(1, 10)),
	),
	resource.Bool(autoRollback, "Whether Auto Scaling puts the old launch settings back on the instances when the refresh fails."),
	resource.Bool(skipMatching, "Whether instances that have the new settings already are kept."),
	choice[types.ScaleInProtectedInstances]("scaleInProtectedInstances", "What to do with protected instances. The default, `Wait`, fails after an hour."),
	choice[types.StandbyInstances]("standbyInstances", "What to do with instances on standby. The default, `Wait`, fails after an hour."),
).Is(resource.Local).Obeying(
	healthyRange, needs("maxHealthyPercentage", "minHealthyPercentage"), needs("checkpointDelay", checkpoints), checkCheckpoints,
)

// checkCheckpoints insists on 100, as a refresh that ends sooner succeeds with old instances left.
func checkCheckpoints(v resource.Values) []resource.Problem {
	if resource.IsEmpty(v[checkpoints]) || !resource.IsKnown(v[checkpoints]) {
		return nil
	}
	last := 0.0
	for _, item := range items(v[checkpoints]) {
		percent, _ := item.(float64)
		if percent <= last {
			return resource.Reject(checkpoints, "must rise from each item to the next")
		}
		last = percent
	}
	if last != 100 {
		return resource.Reject(checkpoints, "must end with 100, or some instances would keep the old settings")
	}
	return nil
}

func checkRefreshSource(v resource.Values) []resource.Problem {
	for _, name := range []string{autoRollback, skipMatching} {
		if v.Block(instanceRefresh.Name).IsTrue(name) && !v.Has(launchTemplate) && !v.Has(mixedPolicy) {
			return resource.Reject(instanceRefresh.Name+"."+name, "needs %s or %s", launchTemplate, mixedPolicy)
		}
	}
	return nil
}

func (groups) RollPolicy(desired resource.Values) resource.Values {
	return desired.Block(instanceRefresh.Name)
}

// carried are the properties whose launch settings travel in the refresh. Without
// a policy nothing was held back, so only an alias is a reason to send any.
func carried(ref resource.RollRef) resource.Values {
	if ref.Policy == nil && !usesAlias(ref.Properties) {
		return nil
	}
	return ref.Properties
}

func (k groups) StartRoll(ctx context.Context, ref resource.RollRef) (string, error) {
	r, err := k.in(ctx, ref.Place)
	if err != nil {
		return "", err
	}
	launch, err := r.prepareRefresh(ctx, ref)
	if err != nil {
		return "", err
	}
	preferences := resource.EncodeFields(instanceRefresh.Fields, ref.Policy)
	doc := resource.Document{groupName: ref.ID, "preferences": preferences}
	if len(launch) > 0 {
		doc["desiredConfiguration"] = launchDocument(launch)
	} else { // A roll that is still owed keeps its policy, even if the group has gone over to a launch configuration.
		delete(preferences, autoRollback)
	}
	if len(launch) == 0 || ref.Commanded {
		delete(preferences, skipMatching)
	}
	if ref.IgnoreAlarms {
		delete(preferences, refreshAlarms)
	}
	started, err := ask(ctx, r.StartInstanceRefresh, doc)
	if err != nil {
		return "", err
	}
	return aws.ToString(started.InstanceRefreshId), nil
}

// prepareRefresh gives the launch settings to refresh to. Where no instance
// needs replacing, it saves them on the group and says so in its error.
func (r regional) prepareRefresh(ctx context.Context, ref resource.RollRef) (resource.Values, error) {
	g, err := r.needGroup(ctx, ref.ID)
	if err != nil {
		return nil, unstarted(err)
	}
	live, err := decode(group, g, nil)
	if err != nil {
		return nil, resource.Refuse(err)
	}
	launch, err := r.resolveLaunch(ctx, carried(ref))
	if err != nil {
		return nil, unstarted(err)
	}
	var needless error
	if isEmpty(g) {
		needless = resource.ErrNothingToRoll
	} else if !ref.Commanded {
		current, err := r.runsAlready(ctx, g, live.Properties, launch)
		if err != nil {
			return nil, unstarted(err)
		}
		if current {
			needless = resource.ErrAlreadyRolled
		}
	}
	switch {
	case needless != nil && !isSaved(live.Properties, launch):
		err = r.saveLaunch(ctx, ref.ID, launch)
	case needless == nil && len(launch) > 0 && ref.Policy.IsTrue(autoRollback) && usesAlias(live.Properties):
		err = r.pinSaved(ctx, g, live.Properties)
	}
	return launch, cmp.Or(unstarted(err), needless)
}

// isSaved reports whether saving the launch settings would change nothing.
func isSaved(live, launch resource.Values) bool {
	sent, err := decode(group, launchDocument(launch), nil)
	return err == nil && hasLaunch(live, sent.Properties)
}

// unstarted marks a failure from before the refresh was asked for, which leaves no doubt that none began.
func unstarted(err error) error {
	if err != nil && resource.Classify(err).Class == resource.Uncertain {
		return resource.Postpone(err, 0)
	}
	return err
}

func (r regional) refreshes(ctx context.Context, name string, ids ...string) ([]types.InstanceRefresh, error) {
	input := &sdk.DescribeInstanceRefreshesInput{AutoScalingGroupName: &name, InstanceRefreshIds: ids}
	return collect(ctx, r.DescribeInstanceRefreshes, input, &input.NextToken,
		func(page *sdk.DescribeInstanceRefreshesOutput) ([]types.InstanceRefresh, *string) {
			return page.InstanceRefreshes, page.NextToken
		})
}

// Rolls tells a foreign refresh by its launch settings, as a refresh takes no marker.
func (k groups) Rolls(ctx context.Context, ref resource.RollRef) ([]resource.Roll, error) {
	r, err := k.in(ctx, ref.Place)
	if err != nil {
		return nil, err
	}
	all, err := r.refreshes(ctx, ref.ID)
	if err != nil {
		return nil, err
	}
	rolls := make([]resource.Roll, len(all))
	for i, refresh := range all {
		brings, err := decode(group, cmp.Or(refresh.DesiredConfiguration, &types.DesiredConfiguration{}), nil)
		if err != nil {
			return nil, err
		}
		rolls[i] = resource.Roll{
			ID: aws.ToString(refresh.InstanceRefreshId), StartedAt: aws.ToTime(refresh.StartTime),
			Running: progressOf(refresh).State == resource.Running, Foreign: !hasLaunch(brings.Properties, carried(ref)),
		}
	}
	return rolls, nil
}

func (k groups) ReadRoll(ctx context.Context, ref resource.RollRef) (resource.Progress, error) {
	r, err := k.in(ctx, ref.Place)
	if err != nil {
		return resource.Progress{}, err
	}
	found, err := r.refreshes(ctx, ref.ID, ref.RollID)
	if err != nil {
		return resource.Progress{}, err
	}
	if len(found) == 0 {
		return resource.Progress{}, resource.Postpone(fmt.Errorf("the group %q has no instance refresh %s", ref.ID, ref.RollID), settling)
	}
	return progressOf(found[0]), nil
}

// refreshStates leaves out the statuses that need no words. One that is not known counts as running.
var refreshStates = map[types.InstanceRefreshStatus]resource.Progress{
	types.InstanceRefreshStatusSuccessful:         {State: resource.Succeeded},
	types.InstanceRefreshStatusBaking:             {Message: "baking"},
	types.InstanceRefreshStatusCancelling:         {Message: "being cancelled"},
	types.InstanceRefreshStatusRollbackInProgress: {Message: "rolling back"},
	types.InstanceRefreshStatusFailed:             {State: resource.Failed, Message: "the instance refresh stopped"},
	types.InstanceRefreshStatusCancelled:          {State: resource.Failed, Message: "the instance refresh was cancelled"},
	types.InstanceRefreshStatusRollbackSuccessful: {State: resource.Failed, Message: "the instance refresh was rolled back"},
	types.InstanceRefreshStatusRollbackFailed:     {State: resource.Failed, Message: "the instance refresh could not be rolled back"},
}

func progressOf(refresh types.InstanceRefresh) resource.Progress {
	progress := refreshStates[refresh.Status]
	progress.Percent = int(aws.ToInt32(refresh.PercentageComplete))
	words := []string{progress.Message, "", aws.ToString(refresh.StatusReason)}
	if refresh.RollbackDetails != nil {
		words[1] = aws.ToString(refresh.RollbackDetails.RollbackReason)
	}
	progress.Message = strings.Join(slices.Compact(without(words, []string{""})), ": ")
	return progress
}

// StopRoll looks first, because the calls stop whichever refresh is running.
func (k groups) StopRoll(ctx context.Context, ref resource.RollRef) error {
	r, err := k.in(ctx, ref.Place)
	if err != nil {
		return err
	}
	found, err := r.refreshes(ctx, ref.ID, ref.RollID)
	if err != nil || len(found) == 0 {
		return unlessMissing(err)
	}
	refresh, doc := found[0], resource.Document{groupName: ref.ID}
	switch {
	case progressOf(refresh).State != resource.Running,
		refresh.Status == types.InstanceRefreshStatusCancelling, refresh.Status == types.InstanceRefreshStatusRollbackInProgress:
		return nil
	case refresh.Preferences != nil && aws.ToBool(refresh.Preferences.AutoRollback):
		err = send(ctx, r.RollbackInstanceRefresh, doc)
	default:
		err = send(ctx, r.CancelInstanceRefresh, doc)
	}
	if awsapi.HasCode(err, "IrreversibleInstanceRefresh") {
		err = send(ctx, r.CancelInstanceRefresh, doc)
	}
	if awsapi.HasCode(err, "ActiveInstanceRefreshNotFound") {
		return nil
	}
	return err
}
