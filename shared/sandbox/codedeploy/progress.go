package codedeploy

import (
	"cmp"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

// stage is what a deployment is doing until its next step is due.
type stage string

const (
	starting            stage = "starting"
	provisioning        stage = "provisioning"
	installing          stage = "installing"
	awaitingContinue    stage = "awaitingContinue"
	shifting            stage = "shifting"
	awaitingTermination stage = "awaitingTermination"
	stopping            stage = "stopping"
	awaitingRollback    stage = "awaitingRollback"
	awaitingFollowOn    stage = "awaitingFollowOn"
	over                stage = "over"
)

type nextStep struct {
	Region, ID string
	Due        time.Time
}

// nextSteps has an entry, by region and id, for each deployment that is not over.
const nextSteps core.Table[nextStep] = "codedeploy.step"

func (c call) enter(d *Deployment, next stage, lasting time.Duration) {
	d.Stage = next
	nextSteps.Put(c.tx, nextStep{c.region, d.ID, c.tx.Now.Add(lasting)}, c.region, d.ID)
}

// CatchUp takes every step that is due by tx.Now, each at its own time. A read stores none of that.
func (s Service) CatchUp(tx *core.Tx) { tx.Replay(s.takeDueSteps) }

func (s Service) takeDueSteps(tx *core.Tx) {
	now := tx.Now
	defer func() { tx.Now = now }()
	for {
		due := slices.DeleteFunc(nextSteps.List(tx), func(step nextStep) bool { return step.Due.After(now) })
		if len(due) == 0 {
			return
		}
		step := slices.MinFunc(due, func(a, b nextStep) int { return a.Due.Compare(b.Due) })
		tx.Now = step.Due
		nextSteps.Delete(tx, step.Region, step.ID)
		if d, found := deployments.Get(tx, step.Region, step.ID); found {
			s.in(tx, step.Region).step(&d)
			deployments.Put(tx, d, step.Region, step.ID)
		}
	}
}

// step ends the deployment's present stage.
func (c call) step(d *Deployment) {
	group, exists := c.groupOf(d)
	switch alarm := c.firingAlarm(d); {
	case d.Stage == awaitingRollback:
		c.rollBack(d, group)
	case d.Stage == awaitingFollowOn:
		c.followOn(d, group)
	case !exists:
		c.end(d, failed, "DEPLOYMENT_GROUP_MISSING", "The deployment group was deleted")
	case d.Stage == stopping:
		c.end(d, stopped, "MANUAL_STOP", "The deployment was stopped on request")
	case d.Stage == starting:
		c.start(d, group)
	case alarm != "":
		c.end(d, stopped, "ALARM_ACTIVE", "One or more alarms have been activated: "+alarm)
	case d.Stage == provisioning:
		c.awaitCopy(d)
	case d.Stage == installing:
		c.endBatch(d, group)
	case d.Stage == awaitingContinue:
		c.end(d, stopped, "TIMEOUT", "Traffic was not rerouted before the wait time ran out")
	case d.Stage == shifting:
		c.shift(d, group)
	case d.Stage == awaitingTermination:
		c.succeed(d, group)
	}
}

func (c call) firingAlarm(d *Deployment) string {
	alarms := d.Settings.AlarmConfiguration
	i := slices.IndexFunc(alarms.Alarms, func(alarm Named) bool { return c.tx.AlarmFires(alarm.Name) })
	if i < 0 || !alarms.Enabled || d.Creator == byRollback {
		return ""
	}
	return alarms.Alarms[i].Name
}

// batchSize is how many targets may be out of service at once.
func (d *Deployment) batchSize() int {
	total, least := len(d.Targets), d.Config.MinimumHealthyHosts
	switch {
	case !d.inPlace():
		return total
	case d.Creator == byAutoUpdate: // Its targets are only a part of the fleet.
		return total
	case least.Type == hostCount:
		return total - int(least.Value)
	case least.Type == fleetPercent && least.Value < 100:
		return max(1, total*(100-int(least.Value))/100)
	case least.Type == fleetPercent:
		return 0
	}
	return 1
}

func (c call) beginBatch(d *Deployment) {
	waiting := d.targetsIn(pending)
	for _, target := range waiting[:min(d.batchSize(), len(waiting))] {
		target.Status = inProgress
		if d.Platform == platformServer && (d.inPlace() || d.Creator != byRollback) {
			installs.Put(c.tx, install{target.ID, d.ID}, c.region, d.GroupID, target.ID)
		}
	}
	c.enter(d, installing, c.tx.RollBatch)
}

func (c call) endBatch(d *Deployment, group Group) {
	batch, now := d.targetsIn(inProgress), c.tx.Now
	if d.Revision.unhealthy() {
		s := symptoms[d.Platform]
		for _, target := range batch {
			target.fail(s, now)
		}
		c.end(d, failed, s.outcome.Code, s.outcome.Message)
		return
	}
	for _, target := range batch {
		if d.inPlace() {
			target.succeed(now)
		} else {
			target.passUntil(allowEvents[0], now)
			target.Status = ready
		}
	}
	switch wait := d.blueGreenOptions().Ready; {
	case len(d.targetsIn(pending)) > 0:
		c.beginBatch(d)
	case d.inPlace():
		c.succeed(d, group)
	case wait != nil && wait.ActionOnTimeout == "STOP_DEPLOYMENT" && d.Platform != platformLambda && d.Creator != byRollback:
		d.Status = ready
		c.enter(d, awaitingContinue, time.Duration(wait.WaitTimeInMinutes)*time.Minute)
	default:
		c.beginShift(d)
	}
}

func (c call) beginShift(d *Deployment) {
	d.Status, d.StepsLeft = inProgress, 1
	switch routing := d.Config.TrafficRoutingConfig; {
	case routing == nil || d.Creator == byRollback:
	case routing.TimeBasedCanary != nil:
		d.StepsLeft = 2
	case routing.TimeBasedLinear != nil:
		d.StepsLeft = int(99/routing.TimeBasedLinear.Percentage) + 1
	}
	for _, target := range d.targetsIn(ready) {
		target.Status, target.passUntil("AllowTraffic", c.tx.Now).Status = inProgress, inProgress
	}
	c.enter(d, shifting, c.tx.RollBatch)
}

func (c call) shift(d *Deployment, group Group) {
	if d.StepsLeft--; d.StepsLeft > 0 {
		c.enter(d, shifting, c.tx.RollBatch)
		return
	}
	for i := range d.Targets {
		d.Targets[i].succeed(c.tx.Now)
	}
	if d.terminatesBlue() && d.blueGreenOptions().TerminateBlue.WaitTimeInMinutes > 0 {
		if c.readings().ListsCopyOnceTrafficMoves {
			c.listServingFleet(d, group)
		}
		c.enter(d, awaitingTermination, c.tx.RollBatch)
		return
	}
	c.succeed(d, group)
}

func (d *Deployment) terminatesBlue() bool {
	option := d.blueGreenOptions().TerminateBlue
	return option != nil && option.Action != "KEEP_ALIVE" && d.Creator != byRollback
}

// listServingFleet points the group at the instances that a blue/green deployment has sent the traffic to.
func (c call) listServingFleet(d *Deployment, group Group) Group {
	before := group
	switch {
	case !d.replacesInstances(), d.Creator == byRollback && !c.readings().ListsCopyOnceTrafficMoves:
		return group
	case d.Copy != "":
		group.AutoScalingGroups = []string{d.Copy}
	case d.Creator == byRollback:
		group.AutoScalingGroups, group.EC2TagFilters, group.EC2TagSet = d.Settings.AutoScalingGroups, d.Settings.EC2TagFilters, d.Settings.EC2TagSet
	default:
		named := d.TargetInstances
		group.AutoScalingGroups, group.EC2TagFilters, group.EC2TagSet = given(named.AutoScalingGroups, []string{}), given(named.TagFilters, []TagFilter{}), named.EC2TagSet
	}
	c.moveHooks(before, group, false)
	groups.Put(c.tx, group, c.region, d.ApplicationID, group.Name)
	return group
}

func (c call) succeed(d *Deployment, group Group) {
	d.Status, d.Stage, d.CompletedAt = succeeded, over, c.tx.Now
	group = c.listServingFleet(d, group)
	c.noteLaunches(group)
	group.LastSuccessful = d.ID
	groups.Put(c.tx, group, c.region, d.ApplicationID, group.Name)
	if d.Copy != "" && d.terminatesBlue() {
		c.fleets.DeleteGroup(c.tx, c.region, d.Settings.AutoScalingGroups[0])
	}
	c.expectFollowOn(d, group)
	if target, _ := d.Revision.target(d.Platform); target.Properties.Alias != "" && d.Creator != byRollback {
		aliases.Put(c.tx, target.Properties.TargetVersion, c.region, target.Properties.Name, target.Properties.Alias)
	}
}

// end is for every outcome but success.
func (c call) end(d *Deployment, status, code, message string) {
	d.Status, d.Stage, d.CompletedAt, d.Error = status, over, c.tx.Now, &DeploymentError{code, message}
	for i := range d.Targets {
		d.Targets[i].abandon()
	}
	event := "DEPLOYMENT_FAILURE"
	if status == stopped {
		event = map[string]string{"ALARM_ACTIVE": "DEPLOYMENT_STOP_ON_ALARM", "MANUAL_STOP": "DEPLOYMENT_STOP_ON_REQUEST"}[code]
	}
	auto := d.Settings.AutoRollbackConfiguration
	obeysEvents := code != "MANUAL_STOP" || c.readings().StopObeysEvents
	wanted := cmp.Or(d.RollBackOnStop, new(obeysEvents && auto.Enabled && slices.Contains(auto.Events, event)))
	if *wanted && d.Creator != byRollback && d.Creator != byAutoUpdate {
		c.enter(d, awaitingRollback, 2*c.tx.Operation)
	}
}

// rollBack deploys the last good revision again. The group is zero if it has been deleted.
func (c call) rollBack(d *Deployment, group Group) {
	d.Stage = over
	good, found := deployments.Get(c.tx, c.region, group.LastSuccessful)
	switch {
	case !found:
		d.Rollback = &RollbackInfo{Message: "The deployment cannot be rolled back: the group has no earlier successful deployment"}
	case group.LastAttempted != d.ID:
		d.Rollback = &RollbackInfo{Message: "The deployment cannot be rolled back: another deployment has been created since"}
	default:
		id := c.launch(Deployment{
			Region: d.Region, Application: d.Application, Group: group.Name, ApplicationID: d.ApplicationID, GroupID: d.GroupID,
			Platform: d.Platform, Creator: byRollback, Settings: d.Settings, Config: d.Config,
			DeploymentOptions: DeploymentOptions{Revision: good.Revision},
			Rollback:          &RollbackInfo{TriggeredBy: d.ID, Message: "This deployment rolls back " + d.ID},
		}, group)
		d.Rollback = &RollbackInfo{DeploymentID: id, Message: "Deployment " + id + " was created to roll this one back"}
	}
}
