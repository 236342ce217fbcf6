package autoscaling_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
	simulated "github.com/specdrop/specdrop/shared/sandbox/autoscaling"
	"github.com/specdrop/specdrop/tests/expect"
)

const (
	terminating = "lifecycleTransition: 'autoscaling:EC2_INSTANCE_TERMINATING'"
	tracksCPU   = "policyType: TargetTrackingScaling, targetTrackingConfiguration: {targetValue: 50, predefinedMetricSpecification: {predefinedMetricType: ASGAverageCPUUtilization}}"
)

// encumbered is a group whose spec lists a load balancer and a hook, and to which others have attached one of everything.
func (c cloud) encumbered() *object {
	const own = "loadBalancerNames: [own], lifecycleHookSpecificationList: [{lifecycleHookName: own, " + terminating + "}]"
	g := c.fleet("{" + own + "}")
	spec := g.Properties
	g.update(spec.With(values(`{loadBalancerNames: [own, front], targetGroupArns: ['` + targetGroup + `'], placementGroup: close,
		trafficSources: [{identifier: 'arn:aws:vpc-lattice:eu-west-1:123456789012:targetgroup/tg-1', type: vpc-lattice}],
		suspendedProcesses: [AZRebalance, Launch], tags: [{key: AmazonECSManaged, value: '', propagateAtLaunch: true}],
		notificationConfigurations: [{topicArn: ['arn:aws:sns:eu-west-1:123456789012:ops']}]}`)))
	g.Properties = spec
	for _, hook := range []string{"drain, " + terminating, "gate, lifecycleTransition: '" + launching + "'", "CodeDeploy-managed-x, " + terminating} {
		c.create(hooks, inWeb("{lifecycleHookName: "+hook+"}"))
	}
	c.create(policies, inWeb("{policyName: cpu, enabled: false, "+tracksCPU+"}"))
	c.create(policies, inWeb("{policyName: out, adjustmentType: ChangeInCapacity, scalingAdjustment: 1}"))
	c.create(policies, inWeb(`{policyName: memory, policyType: TargetTrackingScaling, targetTrackingConfiguration: {targetValue: 5, customizedMetricSpecification: {
		metricName: Memory, namespace: Shop, statistic: Average, dimensions: [{name: AutoScalingGroupName, value: web}]}}}`))
	c.create(actions, inWeb("{scheduledActionName: night, minSize: 0, recurrence: '0 20 * * *'}"))
	c.create(pools, inWeb("{minSize: 1}"))
	return g
}

func TestWhatOthersAttachedIsCarriedOrNamedAsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t)
		old := c.encumbered()
		carrier := old.kind.(resource.Carrier)
		attachments := expect.Must(carrier.Attachments(t.Context(), old.Ref))
		named := map[bool][]string{}
		for _, a := range attachments {
			named[a.Lost] = append(named[a.Lost], a.Description)
		}
		equal(t, "the first", attachments[0], resource.Attachment{Type: "aws-native:autoscaling:LifecycleHook", Name: "drain", Description: `the lifecycle hook "drain"`})
		equal(t, "lost", named[true], []string{
			`the lifecycle hook "gate", which abandons every launch unless its handler knows the new group`,
			`the scaling policy "memory", whose metric is the old group's`,
			"the suspension of Launch, under which a new group would never serve",
			"the setting placementGroup",
		})

		successor := c.create(groups, old.Properties.With(values("{autoScalingGroupName: web2}")))
		for range 2 {
			succeed(t, carrier.Carry(t.Context(), old.Ref, successor.Ref, attachments))
		}
		time.Sleep(time.Minute)
		var arrived []string
		for _, a := range expect.Must(carrier.Attachments(t.Context(), successor.Ref)) {
			if !a.Lost {
				arrived = append(arrived, a.Description)
			}
		}
		equal(t, "carried", arrived, named[false])
		equal(t, "how many", len(arrived), 11)
		stored := c.AutoScaling().Groups()[1]
		equal(t, "what the lost ones left", fmt.Sprint(len(stored.Hooks), len(stored.Policies), stored.Suspended), "2 2 [AZRebalance]")
		equal(t, "the disabled policy", stored.Policies["cpu"].Text("Enabled"), "false")
		equal(t, "health", successor.health().Short(), false)
	})
}

func TestCarryGivesOnlyWhatIsAskedAndLeavesTheSuccessorsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t)
		old := c.encumbered()
		carrier := old.kind.(resource.Carrier)
		successor := c.create(groups, web("{autoScalingGroupName: web2}"))
		c.create(policies, values("{autoScalingGroupName: web2, policyName: own, "+tracksCPU+"}"))
		var wanted []resource.Attachment
		for _, a := range expect.Must(carrier.Attachments(t.Context(), old.Ref)) {
			if a.Name == "cpu" || a.Name == "night" {
				wanted = append(wanted, a)
			}
		}
		c.ResetCalls()
		succeed(t, carrier.Carry(t.Context(), old.Ref, successor.Ref, wanted))
		equal(t, "writes", c.writes(), []string{"PutScheduledUpdateGroupAction"})
		successor.Place.Region = "us-east-2"
		failsAs(t, carrier.Carry(t.Context(), old.Ref, successor.Ref, wanted), resource.Refused, "another region")
	})
}

func TestPolicyThatCountsRequestsComesAfterItsTargetGroup(t *testing.T) {
	const requests = `policyName: requests, policyType: TargetTrackingScaling, targetTrackingConfiguration: {targetValue: 50,
		predefinedMetricSpecification: {predefinedMetricType: ALBRequestCountPerTarget, resourceLabel: app/shop/1/targetgroup/web/1}}`
	synctest.Test(t, func(t *testing.T) {
		c := open(t)
		old := c.fleet("{targetGroupArns: ['" + targetGroup + "']}")
		old.Properties = web("{}")
		c.create(policies, inWeb("{"+requests+"}"))
		successor := c.create(groups, web("{autoScalingGroupName: web2}"))
		carrier := old.kind.(resource.Carrier)

		t.Log("A policy of the spec may be sent before the target group has been carried over.")
		_, early := c.tryCreate(policies, values("{autoScalingGroupName: web2, "+requests+"}"))
		succeed(t, carrier.Carry(t.Context(), old.Ref, successor.Ref, expect.Must(carrier.Attachments(t.Context(), old.Ref))))
		equal(t, "policies", len(c.AutoScaling().Groups()[1].Policies), 1)
		failsAs(t, early, resource.NotYet, "not attached")
	})
}

func TestCarriedPropertiesCanBeSentAsTheyAreRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t)
		old := c.fleet(`{healthCheckType: ELB, healthCheckGracePeriod: 90, maxInstanceLifetime: 86400, terminationPolicies: [OldestInstance],
			metricsCollection: [{granularity: 1Minute}], tags: [{key: team, value: shop, propagateAtLaunch: true}]}`)
		properties, live := web("{autoScalingGroupName: web2}"), old.live().Properties
		for _, p := range old.kind.Declaration().Properties {
			if p.Has(resource.Carried) && live.Has(p.Name) {
				properties[p.Name] = live[p.Name]
			}
		}
		c.create(groups, properties)
		settings := func(g *simulated.Group) any { return lacking([]any{g.Document, g.Metrics, g.Tags}, nil, "ResourceId") }
		equal(t, "settings", settings(c.AutoScaling().Groups()[1]), settings(c.group()))
	})
}
