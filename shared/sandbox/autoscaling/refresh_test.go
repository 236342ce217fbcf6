package autoscaling_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	as "github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

// tryRefresh sends no desired configuration if the version is empty.
func (a *account) tryRefresh(to string, with preferences) string {
	in := &as.StartInstanceRefreshInput{AutoScalingGroupName: web, Preferences: &with}
	if to != "" {
		in.DesiredConfiguration = &types.DesiredConfiguration{LaunchTemplate: version(to)}
	}
	return code(a.StartInstanceRefresh(a.ctx, in))
}

// refresh returns as the first batch starts.
func (a *account) refresh(to string, with preferences) {
	a.t.Helper()
	a.is("start", a.tryRefresh(to, with), "")
	time.Sleep(time.Second)
}

func (a *account) refreshes() []types.InstanceRefresh {
	return ok(a.DescribeInstanceRefreshes(a.ctx, &as.DescribeInstanceRefreshesInput{AutoScalingGroupName: web})).InstanceRefreshes
}

// after waits, and checks the newest refresh and the template version that the group has saved.
func (a *account) after(wait time.Duration, want string) {
	a.t.Helper()
	time.Sleep(wait)
	r := a.refreshes()[0]
	a.is(fmt.Sprint("after ", wait), fmt.Sprintf("%s %d%% on %s", r.Status, aws.ToInt32(r.PercentageComplete), *a.group().LaunchTemplate.Version), want)
}

func (a *account) reasonHas(part string) {
	a.t.Helper()
	if reason := aws.ToString(a.refreshes()[0].StatusReason); !strings.Contains(reason, part) {
		a.t.Errorf("the reason %q lacks %q", reason, part)
	}
}

func (a *account) rollBack() string {
	return code(a.RollbackInstanceRefresh(a.ctx, &as.RollbackInstanceRefreshInput{AutoScalingGroupName: web}))
}

func (a *account) cancel() string {
	return code(a.CancelInstanceRefresh(a.ctx, &as.CancelInstanceRefreshInput{AutoScalingGroupName: web}))
}

func TestRefreshSavesItsConfigurationOnlyOnSuccess(t *testing.T) {
	inAccount(t, func(a *account) {
		a.launch(webGroup(4))
		a.is("start", a.tryRefresh("2", preferences{MinHealthyPercentage: size(50), BakeTime: size(600)}), "")
		a.after(0, "Pending 0% on 1")
		a.is("a second", a.tryRefresh("2", preferences{}), "InstanceRefreshInProgress")
		a.is("a template meanwhile", a.update(updateInput{LaunchTemplate: version("2")}), invalid)
		a.after(time.Second, "InProgress 0% on 1")
		a.is("first batch", a.fleet(), census{"ami-1": 2, "ami-1 Terminating": 2, "ami-2 Pending": 2})
		a.after(time.Minute, "InProgress 50% on 1")
		a.after(time.Minute, "Baking 100% on 1")
		a.after(10*time.Minute, "Successful 100% on 2")
		a.is("instances", a.fleet(), census{"ami-2": 4})
		a.is("too late", a.rollBack()+" "+a.cancel(), "ActiveInstanceRefreshNotFound ActiveInstanceRefreshNotFound")

		a.refresh("", preferences{SkipMatching: new(true)})
		a.after(0, "Successful 100% on 2")
		a.is("the older comes second", *a.refreshes()[1].DesiredConfiguration.LaunchTemplate.Version, "2")
		time.Sleep(43 * 24 * time.Hour)
		a.is("history after six weeks", len(a.refreshes()), 0)
	})
}

func TestRefreshToAnUnhealthyImageLeavesTheOldTemplate(t *testing.T) {
	for want, with := range map[string]preferences{
		"Failed 0% on 1":             {},
		"RollbackSuccessful 0% on 1": {AutoRollback: new(true), MinHealthyPercentage: size(100), MaxHealthyPercentage: size(150)},
	} {
		inAccount(t, func(a *account) {
			a.launch(webGroup(4))
			a.refresh("3", with)
			a.after(time.Hour, want)
			a.reasonHas("ami-unhealthy")
			a.is("instances", a.fleet(), census{"ami-1": 4})
		})
	}
}

func TestRefreshThatLaunchesFirstKeepsTheOldInstancesMeanwhile(t *testing.T) {
	inAccount(t, func(a *account) {
		a.launch(webGroup(2))
		a.refresh("2", preferences{MinHealthyPercentage: size(100), MaxHealthyPercentage: size(100)})
		a.is("first batch", a.fleet(), census{"ami-1": 2, "ami-2 Pending": 1})
		a.is("cancel", a.cancel(), "")
		a.after(0, "Cancelling 0% on 1")
		a.after(time.Hour, "Cancelled 50% on 1")
		a.is("nothing is undone", a.fleet(), census{"ami-1": 1, "ami-2": 1})
	})
}

func TestRefreshPausesAtCheckpointsAndStopsAtTheLast(t *testing.T) {
	inAccount(t, func(a *account) {
		a.launch(webGroup(4))
		a.refresh("2", preferences{MinHealthyPercentage: size(0), CheckpointPercentages: []int32{25, 75}})
		a.after(time.Hour, "InProgress 25% on 1")
		a.reasonHas("checkpoint")
		a.after(2*time.Minute, "Successful 75% on 2")
		time.Sleep(time.Second)
		a.is("instances", a.fleet(), census{"ami-1": 1, "ami-2": 3})
	})
}

func TestRollbackUndoesWhatWasReplaced(t *testing.T) {
	for reason, provoke := range map[string]func(*account){
		"user":   func(a *account) { a.is("roll back", a.rollBack(), "") },
		"errors": func(a *account) { a.box.SetAlarm("errors", true) },
		"ami-2":  func(a *account) { a.box.MarkUnhealthy("ami-2"); time.Sleep(time.Minute) },
	} {
		inAccount(t, func(a *account) {
			a.launch(webGroup(4))
			a.refresh("2", preferences{AutoRollback: new(true), AlarmSpecification: &types.AlarmSpecification{Alarms: []string{"errors"}}})
			a.after(2*time.Minute, "InProgress 50% on 1")
			provoke(a)
			a.after(0, "RollbackInProgress 50% on 1")
			a.after(time.Hour, "RollbackSuccessful 0% on 1")
			a.reasonHas(reason)
			a.is("instances", a.fleet(), census{"ami-1": 4})
		})
	}
}

func TestRollbackFailsIfTheOldImageIsUnhealthy(t *testing.T) {
	inAccount(t, func(a *account) {
		a.launch(webGroup(2))
		a.refresh("2", preferences{})
		a.box.MarkUnhealthy("ami-1")
		a.is("roll back", a.rollBack(), "")
		a.after(time.Hour, "RollbackFailed 0% on 1")
	})
}

func TestAlarmFiresByItsNameUntilItIsSet(t *testing.T) {
	inAccount(t, func(a *account) {
		a.launch(webGroup(1))
		watched := preferences{AlarmSpecification: &types.AlarmSpecification{Alarms: []string{"5xx-firing"}}}
		a.refresh("2", watched)
		a.box.SetAlarm("5xx-firing", false)
		a.after(0, "Failed 0% on 1")
		a.refresh("2", watched)
		time.Sleep(time.Hour)
		a.box.SetAlarm("5xx-firing", true)
		a.after(0, "Successful 100% on 2")
	})
}

func TestRefreshTreatsProtectedInstancesAsAsked(t *testing.T) {
	inAccount(t, func(a *account) {
		in := webGroup(2)
		in.NewInstancesProtectedFromScaleIn = new(true)
		a.launch(in)
		a.refresh("2", preferences{})
		a.after(59*time.Minute, "InProgress 0% on 1")
		a.after(time.Minute, "Failed 0% on 1")
		a.refresh("2", preferences{ScaleInProtectedInstances: "Ignore"})
		a.after(0, "Successful 100% on 2")
		a.refresh("", preferences{})
		a.unprotect()
		a.after(2*time.Minute, "Successful 100% on 2")
		a.refresh("1", preferences{ScaleInProtectedInstances: "Refresh"})
		a.after(2*time.Minute, "Successful 100% on 1")
	})
}

func TestBadPreferencesAndIrreversibleRollbacksAreRefused(t *testing.T) {
	inAccount(t, func(a *account) {
		in := webGroup(2)
		in.LaunchTemplate = version("$Default")
		a.launch(in)
		for name, with := range map[string]preferences{
			"max alone":          {MaxHealthyPercentage: size(110)},
			"too far apart":      {MinHealthyPercentage: size(50), MaxHealthyPercentage: size(151)},
			"descending":         {CheckpointPercentages: []int32{50, 20}},
			"delay alone":        {CheckpointDelay: size(60)},
			"rollback to $alias": {AutoRollback: new(true)},
		} {
			a.is(name, a.tryRefresh("2", with), invalid)
		}
		a.refresh("2", preferences{})
		a.is("roll back to $Default", a.rollBack(), "IrreversibleInstanceRefresh")
		a.after(time.Hour, "Successful 100% on 2")
		a.is("automatic without a desired configuration", a.tryRefresh("", preferences{AutoRollback: new(true)}), invalid)
	})
}

func TestNewTemplateVersionDoesNotRewriteEarlierBatches(t *testing.T) {
	inAccount(t, func(a *account) {
		a.launch(webGroup(3))
		a.addVersion("ami-4")
		a.refresh("$Latest", preferences{})
		time.Sleep(time.Minute)
		a.addVersion("ami-5")
		a.after(time.Hour, "Successful 100% on $Latest")
		a.is("instances", a.fleet(), census{"ami-4": 2, "ami-5": 1})
	})
}

func TestRefreshCarriesOnAfterARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		before := connect(t, dir)
		before.createTemplate()
		before.launch(webGroup(2))
		before.refresh("2", preferences{})
		connect(t, dir).after(2*time.Minute, "Successful 100% on 2")
	})
}

func TestEveryDisturbedRefreshEndsAtTheDesiredSize(t *testing.T) {
	for seed := range uint64(60) {
		inAccount(t, func(a *account) {
			random := rand.New(rand.NewPCG(seed, 0))
			a.launch(webGroup(random.Int32N(8)))
			least := random.Int32N(101)
			a.refresh(fmt.Sprint(2+random.IntN(2)), preferences{
				MinHealthyPercentage: &least, MaxHealthyPercentage: new(100 + random.Int32N(least+1)), AutoRollback: new(random.IntN(2) == 0),
				CheckpointPercentages: []int32{1 + random.Int32N(99), 100}, CheckpointDelay: new(random.Int32N(90)),
			})
			for range 3 {
				time.Sleep(time.Duration(random.IntN(100)) * time.Second)
				[]func() string{a.rollBack, a.cancel, func() string { return a.update(updateInput{DesiredCapacity: new(random.Int32N(8))}) }}[min(random.IntN(6), 2)]()
			}
			time.Sleep(time.Hour)
			r, group, fleet := a.refreshes()[0], a.group(), a.fleet()
			what := fmt.Sprint("seed ", seed, ", ", r.Status, ", ", fleet)
			a.is(what+": ended", r.EndTime != nil, true)
			a.is(what+": size", len(group.Instances), int(*group.DesiredCapacity))
			a.is(what+": saved", *group.LaunchTemplate.Version != "1", r.Status == "Successful")
			if strings.HasSuffix(string(r.Status), "Successful") {
				a.is(what+": one image", len(fleet) <= 1 && (fleet["ami-1"] == 0) == (r.Status == "Successful") || len(fleet) == 0, true)
			}
		})
	}
}
