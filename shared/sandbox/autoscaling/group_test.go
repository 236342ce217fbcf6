package autoscaling_test

import (
	"fmt"
	"testing"
	"time"

	as "github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
)

func mixed(templateVersion string, overrides ...types.LaunchTemplateOverrides) *types.MixedInstancesPolicy {
	return &types.MixedInstancesPolicy{LaunchTemplate: &types.LaunchTemplate{LaunchTemplateSpecification: version(templateVersion), Overrides: overrides}}
}

func (a *account) deleteGroup(force bool) string {
	return code(a.DeleteAutoScalingGroup(a.ctx, &as.DeleteAutoScalingGroupInput{AutoScalingGroupName: web, ForceDelete: &force}))
}

func (a *account) unprotect() {
	in := &as.SetInstanceProtectionInput{AutoScalingGroupName: web, ProtectedFromScaleIn: new(false)}
	for _, instance := range a.group().Instances {
		in.InstanceIds = append(in.InstanceIds, *instance.InstanceId)
	}
	ok(a.SetInstanceProtection(a.ctx, in))
}

func TestBadGroupsAreRefusedAndLeaveNothing(t *testing.T) {
	inAccount(t, func(a *account) {
		for name, spoil := range map[string]func(*createInput){
			"colon in the name":     func(in *createInput) { in.AutoScalingGroupName = new("a:b") },
			"min above max":         func(in *createInput) { in.MinSize, in.DesiredCapacity = size(11), nil },
			"desired above max":     func(in *createInput) { in.DesiredCapacity = size(11) },
			"negative size":         func(in *createInput) { in.MinSize = size(-1) },
			"no source":             func(in *createInput) { in.LaunchTemplate = nil },
			"two sources":           func(in *createInput) { in.MixedInstancesPolicy = mixed("1") },
			"missing version":       func(in *createInput) { in.LaunchTemplate = version("9") },
			"template id and name":  func(in *createInput) { in.LaunchTemplate.LaunchTemplateId = new("lt-00000000000000001") },
			"missing configuration": func(in *createInput) { in.LaunchTemplate, in.LaunchConfigurationName = nil, web },
			"nowhere":               func(in *createInput) { in.VPCZoneIdentifier = nil },
			"short lifetime":        func(in *createInput) { in.MaxInstanceLifetime = size(60) },
			"control character":     func(in *createInput) { in.Context = new("\x01") },
			"reserved tag":          func(in *createInput) { in.Tags = []types.Tag{{Key: new("aws:x")}} },
		} {
			in := webGroup(1)
			spoil(in)
			a.is(name, code(a.CreateAutoScalingGroup(a.ctx, in)), invalid)
		}
		a.is("groups", len(a.box.AutoScaling().Groups()), 0)
	})
}

func TestInstancesTakeTimeAndFollowTheBounds(t *testing.T) {
	inAccount(t, func(a *account) {
		ok(a.CreateAutoScalingGroup(a.ctx, webGroup(3)))
		a.is("at first", a.fleet(), census{"ami-1 Pending": 3})
		time.Sleep(time.Second)
		a.is("a higher minimum with the old desired size", a.update(updateInput{MinSize: size(6), DesiredCapacity: size(3)}), invalid)
		a.is("a higher minimum alone", a.update(updateInput{MinSize: size(6), LaunchTemplate: version("2")}), "")
		a.is("growing", a.fleet(), census{"ami-1": 3, "ami-2 Pending": 3})
		time.Sleep(time.Second)
		a.is("a lower maximum", a.update(updateInput{MinSize: size(0), MaxSize: size(4)}), "")
		a.is("shrinking", a.fleet(), census{"ami-1 Terminating": 2, "ami-1": 1, "ami-2": 3})

		a.is("scaling", a.box.AutoScaling().SetDesired(region, *web, 1), nil)
		a.is("scaling past the maximum fails", a.box.AutoScaling().SetDesired(region, *web, 5) != nil, true)
		time.Sleep(time.Second)
		a.is("at last", a.fleet(), census{"ami-2": 1})
		activities := ok(a.DescribeScalingActivities(a.ctx, &as.DescribeScalingActivitiesInput{AutoScalingGroupName: web})).Activities
		a.is("activities", len(activities), 11)
		a.is("the newest", (*activities[0].Description)[:11]+string(activities[0].StatusCode), "TerminatingSuccessful")
	})
}

func TestUpdateKeepsWhatIsOmittedAndClearsByMarker(t *testing.T) {
	inAccount(t, func(a *account) {
		a.launch(webGroup(0))
		before := a.group()
		a.is("set", a.update(updateInput{
			DefaultInstanceWarmup: size(30), MaxInstanceLifetime: size(86400), PlacementGroup: new("near"), TerminationPolicies: []string{"NewestInstance"},
			InstanceMaintenancePolicy: &types.InstanceMaintenancePolicy{MinHealthyPercentage: size(90), MaxHealthyPercentage: size(120)},
		}), "")
		set := a.group()
		a.is("nothing", a.update(updateInput{TerminationPolicies: []string{}}), "")
		a.is("kept", a.group(), set)
		a.is("clear", a.update(updateInput{
			DefaultInstanceWarmup: size(-1), MaxInstanceLifetime: size(0), PlacementGroup: new(""), TerminationPolicies: []string{"Default"},
			InstanceMaintenancePolicy: &types.InstanceMaintenancePolicy{MinHealthyPercentage: size(-1), MaxHealthyPercentage: size(-1)},
		}), "")
		a.is("cleared", a.group(), before)
	})
}

func TestMixedPolicyReplacesTheTemplateAndMergesItsDistribution(t *testing.T) {
	inAccount(t, func(a *account) {
		a.launch(webGroup(0))
		policy := mixed("2", types.LaunchTemplateOverrides{InstanceType: new("c5.large"), WeightedCapacity: new("4")})
		policy.InstancesDistribution = &types.InstancesDistribution{SpotMaxPrice: new("0.1"), OnDemandBaseCapacity: size(1)}
		a.is("switch", a.update(updateInput{MixedInstancesPolicy: policy, DesiredCapacity: size(6)}), "")
		a.is("instances of weight 4", a.fleet(), census{"ami-2 Pending": 2})
		a.is("clear the price", a.update(updateInput{MixedInstancesPolicy: &types.MixedInstancesPolicy{InstancesDistribution: &types.InstancesDistribution{SpotMaxPrice: new("")}}}), "")
		group := a.group()
		a.is("template is gone", group.LaunchTemplate == nil, true)
		a.is("overrides", group.MixedInstancesPolicy.LaunchTemplate.Overrides, policy.LaunchTemplate.Overrides)
		a.is("distribution", *group.MixedInstancesPolicy.InstancesDistribution, types.InstancesDistribution{
			OnDemandAllocationStrategy: new("prioritized"), OnDemandBaseCapacity: size(1), OnDemandPercentageAboveBaseCapacity: size(100),
			SpotAllocationStrategy: new("lowest-price"), SpotInstancePools: size(2),
		})
	})
}

func TestGentleDeleteNeedsAnEmptyGroupAndHoldsTheName(t *testing.T) {
	inAccount(t, func(a *account) {
		in := webGroup(2)
		in.NewInstancesProtectedFromScaleIn = new(true)
		a.launch(in)
		a.is("duplicate", code(a.CreateAutoScalingGroup(a.ctx, in)), "AlreadyExists")
		ok(a.SetDesiredCapacity(a.ctx, &as.SetDesiredCapacityInput{AutoScalingGroupName: web, DesiredCapacity: size(0)}))
		time.Sleep(time.Hour)
		a.is("with protected instances", a.deleteGroup(false), "ResourceInUse")
		a.unprotect()
		a.is("while they terminate", a.deleteGroup(false), "ScalingActivityInProgress")
		time.Sleep(time.Second)
		a.is("when empty", a.deleteGroup(false), "")
		a.is("status", *a.group().Status, "Delete in progress")
		a.is("create meanwhile", code(a.CreateAutoScalingGroup(a.ctx, in)), "AlreadyExists")
		a.is("update meanwhile", a.update(updateInput{MaxSize: size(1)}), invalid)
		time.Sleep(time.Second)
		a.is("groups", len(a.groups(*web)), 0)
		a.is("delete again", a.deleteGroup(false), invalid)
		a.is("create again", code(a.CreateAutoScalingGroup(a.ctx, in)), "")
	})
}

func TestForcedDeleteYieldsToDeletionProtection(t *testing.T) {
	inAccount(t, func(a *account) {
		a.launch(webGroup(2))
		for _, protection := range []types.DeletionProtection{"prevent-all-deletion", "prevent-force-deletion"} {
			a.is("protect", a.update(updateInput{DeletionProtection: protection}), "")
			a.is(string(protection), a.deleteGroup(true), invalid)
		}
		a.is("lift", a.update(updateInput{DeletionProtection: "none"}), "")
		a.is("force", a.deleteGroup(true), "")
		a.is("instances", a.fleet(), census{"ami-1 Terminating": 2})
	})
}

func TestGroupsArePagedFilteredAndKeptByRegion(t *testing.T) {
	inAccount(t, func(a *account) {
		for i := range 60 {
			in := webGroup(0)
			in.AutoScalingGroupName, in.Tags = new(fmt.Sprint("g", i)), []types.Tag{{Key: new("third"), Value: new(fmt.Sprint(i % 3))}}
			a.launch(in)
		}
		var sizes []int
		for pages := as.NewDescribeAutoScalingGroupsPaginator(a, nil); pages.HasMorePages(); {
			sizes = append(sizes, len(ok(pages.NextPage(a.ctx)).AutoScalingGroups))
		}
		a.is("pages", sizes, []int{50, 10})
		filter := &as.DescribeAutoScalingGroupsInput{Filters: []types.Filter{{Name: new("tag:third"), Values: []string{"1"}}}}
		a.is("filtered", len(ok(a.DescribeAutoScalingGroups(a.ctx, filter)).AutoScalingGroups), 20)
		a.is("elsewhere", len(ok(a.DescribeAutoScalingGroups(a.ctx, nil, func(o *as.Options) { o.Region = "us-east-1" })).AutoScalingGroups), 0)
		a.is("bad token", code(a.DescribeAutoScalingGroups(a.ctx, &as.DescribeAutoScalingGroupsInput{NextToken: new("!")})), "InvalidNextToken")
	})
}

func TestLaunchFailsOnceTheTemplateIsGone(t *testing.T) {
	inAccount(t, func(a *account) {
		a.launch(webGroup(1))
		ok(a.ec2.DeleteLaunchTemplate(a.ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateName: web}))
		a.is("grow", a.update(updateInput{DesiredCapacity: size(2)}), "")
		a.is("instances", a.fleet(), census{"ami-1": 1})
		a.is("activity", ok(a.DescribeScalingActivities(a.ctx, nil)).Activities[0].StatusCode, types.ScalingActivityStatusCodeFailed)
	})
}

func TestSuspendedLaunchHoldsBackInstances(t *testing.T) {
	inAccount(t, func(a *account) {
		a.launch(webGroup(0))
		ok(a.SuspendProcesses(a.ctx, &as.SuspendProcessesInput{AutoScalingGroupName: web, ScalingProcesses: []string{"Launch"}}))
		a.is("grow", a.update(updateInput{DesiredCapacity: size(2)}), "")
		a.is("suspended", a.fleet(), census{})
		ok(a.ResumeProcesses(a.ctx, &as.ResumeProcessesInput{AutoScalingGroupName: web}))
		a.is("resumed", a.fleet(), census{"ami-1 Pending": 2})
	})
}
