package autoscaling

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/specdrop/specdrop/shared/resource"
)

// drainStep takes the next step of a deletion, whatever came before. It says
// what is still to wait for, which is nothing once the object is gone.
type drainStep func(r regional, ctx context.Context, group string) (waitingFor string, err error)

func (s service) startDrain(ctx context.Context, ref resource.Ref, step drainStep) (resource.Result, error) {
	progress, err := s.followDrain(ctx, ref, resource.Deleting, step)
	if err != nil || progress.State == resource.Succeeded {
		return resource.Result{}, err
	}
	return resource.Result{Operation: "drain"}, nil
}

// followDrain has nothing to wait for after any write but a delete.
func (s service) followDrain(ctx context.Context, ref resource.Ref, verb resource.Verb, step drainStep) (resource.Progress, error) {
	if verb != resource.Deleting {
		return resource.Progress{State: resource.Succeeded}, nil
	}
	r, err := s.in(ctx, ref.Place)
	if err != nil {
		return resource.Progress{}, err
	}
	switch waitingFor, err := step(r, ctx, ref.ID); {
	case isBusy(err), isMissing(err): // The next step sees how things stand.
		return resource.Progress{Message: "waits for Auto Scaling: " + err.Error()}, nil
	case err != nil:
		return resource.Progress{}, err
	case waitingFor != "":
		return resource.Progress{Message: "waits for " + waitingFor}, nil
	}
	return resource.Progress{State: resource.Succeeded}, nil
}

func (k groups) Delete(ctx context.Context, ref resource.Ref) (resource.Result, error) {
	return k.startDrain(ctx, ref, regional.drainGroup)
}

func (k groups) Follow(ctx context.Context, ref resource.Ref, op resource.Operation) (resource.Progress, error) {
	return k.followDrain(ctx, ref, op.Verb, regional.drainGroup)
}

// drainGroup never forces: that would skip lifecycle hooks.
func (r regional) drainGroup(ctx context.Context, name string) (string, error) {
	const deletion = "the group to be deleted"
	g, err := r.findGroup(ctx, name)
	switch {
	case g == nil:
		return "", err
	case isGoing(*g):
		return deletion, nil
	case g.DeletionProtection == types.DeletionProtectionPreventAllDeletion: // Before anything is drained.
		return "", resource.Refuse(fmt.Errorf("the group %q has deletionProtection %s: change that first", name, g.DeletionProtection))
	}
	if err := r.scaleToZero(ctx, g); err != nil {
		return "", err
	}
	if g.WarmPoolConfiguration != nil {
		if waitingFor, err := r.drainWarmPool(ctx, name); waitingFor != "" || err != nil {
			return waitingFor, err
		}
	}
	if person := awaitedPerson(g.Instances); person != "" {
		return person, nil
	}
	if len(g.Instances) > 0 {
		return fmt.Sprintf("%d instance(s) to terminate", len(g.Instances)), nil
	}
	return deletion, send(ctx, r.DeleteAutoScalingGroup, resource.Document{groupName: name})
}

// stuckStates are those in which scaling in leaves an instance where it is.
var stuckStates = []types.LifecycleState{
	types.LifecycleStateStandby, types.LifecycleStateTerminatingRetained,
	types.LifecycleStateWarmedPendingRetained, types.LifecycleStateWarmedTerminatingRetained,
}

// awaitedPerson says what somebody has to do before the instances can go, if anything.
func awaitedPerson(instances []types.Instance) string {
	for _, instance := range instances {
		if slices.Contains(stuckStates, instance.LifecycleState) {
			return fmt.Sprintf("someone to terminate %s, which is in the state %s", aws.ToString(instance.InstanceId), instance.LifecycleState)
		}
	}
	return ""
}

func (r regional) scaleToZero(ctx context.Context, g *types.AutoScalingGroup) error {
	name := aws.ToString(g.AutoScalingGroupName)
	if aws.ToInt32(g.MaxSize) > 0 {
		doc := resource.Document{groupName: name, "minSize": 0, "maxSize": 0, "desiredCapacity": 0}
		err := send(ctx, r.UpdateAutoScalingGroup, doc)
		if complains(err, "ondemandbasecapacity") { // AWS may hold the base within the most capacity.
			doc.Set(mixedPolicy+"."+distribution+"."+onDemandBase, 0)
			err = send(ctx, r.UpdateAutoScalingGroup, doc)
		}
		if err != nil {
			return err
		}
	}
	if len(g.Instances) > 0 && suspension(g, processTerminate) != nil {
		if err := send(ctx, r.ResumeProcesses, resource.Document{groupName: name, "scalingProcesses": []string{processTerminate}}); err != nil {
			return err
		}
	}
	var protected []string
	for _, instance := range g.Instances {
		if aws.ToBool(instance.ProtectedFromScaleIn) && instance.LifecycleState == types.LifecycleStateInService {
			protected = append(protected, aws.ToString(instance.InstanceId))
		}
	}
	for ids := range slices.Chunk(protected, largestBatch) {
		err := send(ctx, r.SetInstanceProtection, resource.Document{groupName: name, "instanceIds": ids, "protectedFromScaleIn": false})
		// One instance that has just left fails the call for all. The next step lifts it from those that remain.
		if err != nil && !complains(err, "not part of auto scaling group", "not in inservice") {
			return err
		}
	}
	return nil
}
