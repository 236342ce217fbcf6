package autoscaling_test

import (
	"testing"
	"time"

	as "github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

type step struct{ lower, upper *float64 }

func stepPolicy(steps ...step) *as.PutScalingPolicyInput {
	in := &as.PutScalingPolicyInput{AutoScalingGroupName: web, PolicyName: new("steps"), PolicyType: new("StepScaling"), AdjustmentType: new("ChangeInCapacity")}
	for _, s := range steps {
		in.StepAdjustments = append(in.StepAdjustments, types.StepAdjustment{ScalingAdjustment: size(1), MetricIntervalLowerBound: s.lower, MetricIntervalUpperBound: s.upper})
	}
	return in
}

func (a *account) hooks(group string) []types.LifecycleHook {
	return ok(a.DescribeLifecycleHooks(a.ctx, &as.DescribeLifecycleHooksInput{AutoScalingGroupName: &group})).LifecycleHooks
}

func TestLaunchConfigurationIsUniqueAndStaysWhileInUse(t *testing.T) {
	inAccount(t, func(a *account) {
		create := &as.CreateLaunchConfigurationInput{LaunchConfigurationName: web, ImageId: new("ami-7"), InstanceType: new("t3.micro")}
		remove := &as.DeleteLaunchConfigurationInput{LaunchConfigurationName: web}
		ok(a.CreateLaunchConfiguration(a.ctx, create))
		a.is("duplicate", code(a.CreateLaunchConfiguration(a.ctx, create)), "AlreadyExists")
		in := webGroup(1)
		in.LaunchTemplate, in.LaunchConfigurationName = nil, web
		a.launch(in)
		a.is("instances", a.fleet(), census{"ami-7": 1})
		a.is("in use", code(a.DeleteLaunchConfiguration(a.ctx, remove)), "ResourceInUse")
		a.is("skip matching", a.tryRefresh("", preferences{SkipMatching: new(true)}), invalid)
		a.is("switch", a.update(updateInput{LaunchTemplate: version("1")}), "")
		a.is("free", code(a.DeleteLaunchConfiguration(a.ctx, remove)), "")
		a.is("missing", code(a.DeleteLaunchConfiguration(a.ctx, remove)), invalid)
		a.is("left", len(a.box.AutoScaling().LaunchConfigurations()), 0)
	})
}

func TestHookKeepsWhatIsOmittedAndClearsItsTarget(t *testing.T) {
	inAccount(t, func(a *account) {
		a.launch(webGroup(0))
		put := func(in as.PutLifecycleHookInput) string {
			in.AutoScalingGroupName, in.LifecycleHookName = web, new("drain")
			return code(a.PutLifecycleHook(a.ctx, &in))
		}
		transition := new("autoscaling:EC2_INSTANCE_TERMINATING")
		a.is("no transition", put(as.PutLifecycleHookInput{}), invalid)
		a.is("short timeout", put(as.PutLifecycleHookInput{LifecycleTransition: transition, HeartbeatTimeout: size(29)}), invalid)
		a.is("no role", put(as.PutLifecycleHookInput{LifecycleTransition: transition, NotificationTargetARN: new("arn:topic")}), invalid)
		a.is("create", put(as.PutLifecycleHookInput{LifecycleTransition: transition, NotificationTargetARN: new("arn:topic"), RoleARN: new("arn:role"), NotificationMetadata: new("{}")}), "")
		a.is("clear", put(as.PutLifecycleHookInput{NotificationTargetARN: new("")}), "")
		a.is("hooks", a.hooks(*web), []types.LifecycleHook{{
			AutoScalingGroupName: web, LifecycleHookName: new("drain"), LifecycleTransition: transition, NotificationMetadata: new("{}"),
			DefaultResult: new("ABANDON"), HeartbeatTimeout: size(3600), GlobalTimeout: size(172800),
		}})
		for _, want := range []string{"", invalid} {
			a.is("delete", code(a.DeleteLifecycleHook(a.ctx, &as.DeleteLifecycleHookInput{AutoScalingGroupName: web, LifecycleHookName: new("drain")})), want)
		}
	})
}

func TestPoliciesAreCheckedByType(t *testing.T) {
	inAccount(t, func(a *account) {
		a.launch(webGroup(0))
		cpu := func(name string) *as.PutScalingPolicyInput {
			return &as.PutScalingPolicyInput{AutoScalingGroupName: web, PolicyName: &name, PolicyType: new("TargetTrackingScaling"),
				TargetTrackingConfiguration: &types.TargetTrackingConfiguration{
					TargetValue: new(50.0), PredefinedMetricSpecification: &types.PredefinedMetricSpecification{PredefinedMetricType: "ASGAverageCPUUtilization"},
				}}
		}
		first := ok(a.PutScalingPolicy(a.ctx, cpu("cpu")))
		a.is("alarms", len(first.Alarms), 2)
		a.is("ARN after an update", ok(a.PutScalingPolicy(a.ctx, cpu("cpu"))).PolicyARN, first.PolicyARN)
		cooled := cpu("cpu")
		cooled.Cooldown = size(0)
		a.is("a cooldown is ignored", code(a.PutScalingPolicy(a.ctx, cooled)), "")
		adjusted := cpu("cpu")
		adjusted.ScalingAdjustment = size(1)
		for name, in := range map[string]*as.PutScalingPolicyInput{
			"same metric": cpu("rival"), "member of another type": adjusted, "no steps": stepPolicy(), "no bounds": stepPolicy(step{}),
			"gap": stepPolicy(step{new(0.0), new(1.0)}, step{new(2.0), nil}), "closed top": stepPolicy(step{new(0.0), new(1.0)}),
		} {
			a.is(name, code(a.PutScalingPolicy(a.ctx, in)), invalid)
		}
		for _, want := range []string{"", invalid} {
			a.is("delete by ARN", code(a.DeletePolicy(a.ctx, &as.DeletePolicyInput{PolicyName: first.PolicyARN})), want)
		}
		a.is("missing group", code(a.DescribePolicies(a.ctx, &as.DescribePoliciesInput{AutoScalingGroupName: new("no web")})), invalid)
	})
}

func TestOneTimeActionRunsAndThenCannotBePutAgain(t *testing.T) {
	inAccount(t, func(a *account) {
		a.launch(webGroup(1))
		put := func(name string, in as.PutScheduledUpdateGroupActionInput) string {
			in.AutoScalingGroupName, in.ScheduledActionName, in.MinSize = web, &name, size(3)
			return code(a.PutScheduledUpdateGroupAction(a.ctx, &in))
		}
		once := as.PutScheduledUpdateGroupActionInput{StartTime: new(time.Now().Add(time.Hour))}
		a.is("once", put("sale", once), "")
		a.is("same start", put("other", once), "AlreadyExists")
		a.is("never", put("other", as.PutScheduledUpdateGroupActionInput{}), invalid)
		a.is("six fields", put("other", as.PutScheduledUpdateGroupActionInput{Recurrence: new("0 0 * * ? *")}), invalid)
		a.is("bad zone", put("other", as.PutScheduledUpdateGroupActionInput{Recurrence: new("0 0 * * *"), TimeZone: new("Mars/Base")}), invalid)
		a.is("recurring", put("nightly", as.PutScheduledUpdateGroupActionInput{Recurrence: new("0 0 * * 1-5"), TimeZone: new("Asia/Tokyo")}), "")
		time.Sleep(2 * time.Hour)
		a.is("instances", a.fleet(), census{"ami-1": 3})
		a.is("in the past", put("sale", once), invalid)
		ok(a.DeleteScheduledAction(a.ctx, &as.DeleteScheduledActionInput{AutoScalingGroupName: web, ScheduledActionName: new("nightly")}))
		a.is("left", len(ok(a.DescribeScheduledActions(a.ctx, nil)).ScheduledUpdateGroupActions), 0)
	})
}

func TestWarmPoolFillsTheGapAndBlocksAGentleDelete(t *testing.T) {
	inAccount(t, func(a *account) {
		a.launch(webGroup(0))
		pool := func() *as.DescribeWarmPoolOutput {
			return ok(a.DescribeWarmPool(a.ctx, &as.DescribeWarmPoolInput{AutoScalingGroupName: web}))
		}
		ok(a.PutWarmPool(a.ctx, &as.PutWarmPoolInput{AutoScalingGroupName: web, MaxGroupPreparedCapacity: size(4), MinSize: size(1)}))
		a.is("bounded", len(pool().Instances), 4)
		ok(a.PutWarmPool(a.ctx, &as.PutWarmPoolInput{AutoScalingGroupName: web, MaxGroupPreparedCapacity: size(-1)}))
		a.is("up to the maximum", *a.group().WarmPoolSize, int32(10))
		ok(a.DeleteWarmPool(a.ctx, &as.DeleteWarmPoolInput{AutoScalingGroupName: web}))
		a.is("pool", *pool().WarmPoolConfiguration, types.WarmPoolConfiguration{MinSize: size(1), PoolState: "Stopped", Status: "PendingDelete"})
		a.is("delete the group", a.deleteGroup(false), "ResourceInUse")
		time.Sleep(time.Second)
		a.is("pool is gone", pool().WarmPoolConfiguration == nil, true)
	})
}

func TestTrafficCallsShareTheirAttachments(t *testing.T) {
	inAccount(t, func(a *account) {
		a.launch(webGroup(1))
		const arn = "arn:aws:elasticloadbalancing:eu-west-1:123456789012:targetgroup/web/1"
		states := func() (all []string) {
			for _, source := range ok(a.DescribeTrafficSources(a.ctx, &as.DescribeTrafficSourcesInput{AutoScalingGroupName: web})).TrafficSources {
				all = append(all, *source.Type+" "+*source.State)
			}
			return all
		}
		ok(a.AttachLoadBalancers(a.ctx, &as.AttachLoadBalancersInput{AutoScalingGroupName: web, LoadBalancerNames: []string{"classic"}}))
		ok(a.AttachTrafficSources(a.ctx, &as.AttachTrafficSourcesInput{AutoScalingGroupName: web, TrafficSources: []types.TrafficSourceIdentifier{{Identifier: new(arn)}}}))
		a.is("target groups", a.group().TargetGroupARNs, []string{arn})
		a.is("attaching", states(), []string{"elbv2 Adding", "elb Adding"})
		time.Sleep(time.Second)
		detach := &as.DetachLoadBalancerTargetGroupsInput{AutoScalingGroupName: web, TargetGroupARNs: []string{arn}}
		ok(a.DetachLoadBalancerTargetGroups(a.ctx, detach))
		a.is("detaching", states(), []string{"elbv2 Removing", "elb InService"})
		time.Sleep(time.Second)
		a.is("detach again", code(a.DetachLoadBalancerTargetGroups(a.ctx, detach)), invalid)
		a.is("load balancers", ok(a.DescribeLoadBalancers(a.ctx, &as.DescribeLoadBalancersInput{AutoScalingGroupName: web})).LoadBalancers,
			[]types.LoadBalancerState{{LoadBalancerName: new("classic"), State: new("InService")}})
		eleven := &as.AttachLoadBalancersInput{AutoScalingGroupName: web, LoadBalancerNames: []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k"}}
		a.is("eleven at once", code(a.AttachLoadBalancers(a.ctx, eleven)), invalid)
	})
}

func TestTagsMetricsAndNotificationsComeAndGo(t *testing.T) {
	inAccount(t, func(a *account) {
		a.launch(webGroup(0))
		tags := []types.Tag{{Key: new("team"), Value: new(""), PropagateAtLaunch: new(true), ResourceId: web, ResourceType: new("auto-scaling-group")}}
		counts := func() []int {
			return []int{len(ok(a.DescribeTags(a.ctx, nil)).Tags), len(a.group().EnabledMetrics), len(ok(a.DescribeNotificationConfigurations(a.ctx, nil)).NotificationConfigurations)}
		}
		ok(a.CreateOrUpdateTags(a.ctx, &as.CreateOrUpdateTagsInput{Tags: tags}))
		ok(a.EnableMetricsCollection(a.ctx, &as.EnableMetricsCollectionInput{AutoScalingGroupName: web, Granularity: new("1Minute")}))
		ok(a.PutNotificationConfiguration(a.ctx, &as.PutNotificationConfigurationInput{
			AutoScalingGroupName: web, TopicARN: new("arn:topic"), NotificationTypes: []string{"autoscaling:EC2_INSTANCE_LAUNCH", "autoscaling:EC2_INSTANCE_TERMINATE"},
		}))
		a.keeps(tags, a.group().Tags)
		a.is("added", counts(), []int{1, 20, 2})
		ok(a.DeleteTags(a.ctx, &as.DeleteTagsInput{Tags: tags}))
		ok(a.DisableMetricsCollection(a.ctx, &as.DisableMetricsCollectionInput{AutoScalingGroupName: web, Metrics: []string{"GroupMinSize"}}))
		ok(a.DeleteNotificationConfiguration(a.ctx, &as.DeleteNotificationConfigurationInput{AutoScalingGroupName: web, TopicARN: new("arn:topic")}))
		a.is("removed", counts(), []int{0, 19, 0})
	})
}
