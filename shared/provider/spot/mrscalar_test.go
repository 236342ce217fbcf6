package spot_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/tests/expect"
)

const emrClone = "strategy: clone, releaseLabel: null, clusterId: j-1"

func TestMrScalarChecks(t *testing.T) {
	task := func(entries string) string {
		return "scheduledTasks: [{taskType: setCapacity, instanceGroupType: task, " + entries + "}]"
	}
	emrSample.check(t, [][2]string{
		{"", ""},
		{emrClone, ""},
		{"releaseLabel: null", "releaseLabel is required when strategy is new"},
		{"masterLifecycle: null", "masterLifecycle is required when strategy is new"},
		{"clusterId: j-1", "clusterId cannot be used when strategy is new"},
		{"strategy: clone, releaseLabel: null", "clusterId is required when strategy is clone"},
		{emrClone + ", logUri: s3://logs", "logUri cannot be used when strategy is clone"},
		{"coreMaxSize: 1", "coreMaxSize must not be less than coreDesiredCapacity"},
		{"taskMinSize: 5", "taskDesiredCapacity must not be less than taskMinSize"},
		{"provisioningTimeout: {timeout: 5, timeoutAction: terminate}", "provisioningTimeout.timeout must be at least 15"},
		{"taskEbsBlockDevices: [{volumeType: io1, sizeInGb: 10}]", "taskEbsBlockDevices.0.volumeType is io1, which needs iops"},
		{`taskScalingUpPolicies: [{policyName: p, metricName: m, namespace: n, threshold: 1, adjustment: "1"}]`, "warning: taskScalingUpPolicies.0.adjustment needs an actionType"},
		{"masterTarget: 3", "warning: masterLifecycle must be ON_DEMAND"},
		{"coreDesiredCapacity: 0", "warning: coreDesiredCapacity is 0"},
		{"visibleToAllUsers: true", "warning: visibleToAllUsers is deprecated"},
		{task(`cron: "0 1 * * *"`), "scheduledTasks.0.taskType is setCapacity, which needs desiredCapacity"},
		{task("cron: nightly, minCapacity: 0"), "scheduledTasks.0.cron must be Unix cron"},
		{"taskScalingUpPolicies: [{policyName: p, metricName: m, namespace: n, threshold: 1, actionType: adjustment}]", "taskScalingUpPolicies.0.actionType is adjustment, which needs"},
	})
	emrWrapSample.check(t, [][2]string{
		{"", ""},
		{"clusterId: null", "clusterId is required when strategy is wrap"},
		{"coreDesiredCapacity: 2", "coreDesiredCapacity cannot be used when strategy is wrap"},
		{"ec2KeyName: ops", "warning: ec2KeyName has no effect when strategy is wrap"},
	})
}

func TestOnlyTheseMrScalarPropertiesChangeInPlace(t *testing.T) {
	var updatable []string
	for _, p := range emrSample.kind(nil).Declaration().Properties {
		if !p.Has(resource.Fixed | resource.Placing | resource.Local) {
			updatable = append(updatable, p.Name)
		}
	}
	slices.Sort(updatable)
	equal(t, "updatable", updatable, []string{
		"coreDesiredCapacity", "coreEbsBlockDevices", "coreEbsOptimized", "coreMaxSize", "coreMinSize", "coreScalingDownPolicies", "coreScalingUpPolicies",
		"description", "instanceWeights", "masterEbsOptimized", "name", "provisioningTimeout", "scheduledTasks",
		"taskDesiredCapacity", "taskEbsBlockDevices", "taskEbsOptimized", "taskMaxSize", "taskMinSize", "taskScalingDownPolicies", "taskScalingUpPolicies",
		"terminationPolicies", "terminationProtected",
	})
}

func TestEveryStrategyGivesItsClusterID(t *testing.T) {
	for _, properties := range []resource.Values{emrSample.with(""), emrSample.with(emrClone), emrWrapSample.with("")} {
		emrSample.simulate(t, func(c cloud) {
			ref, result := c.create(properties)
			want := resource.Values{"outputClusterId": c.Spot().MrScalers()[0].ClusterID}
			equal(c.t, "after the create", c.followToEnd(ref, resource.Creating, result).Outputs, want)
			equal(c.t, "when read", c.observe(ref).Outputs, want)
		})
	}
}

func TestAClusterThatDiesWhileStartingFailsTheCreate(t *testing.T) {
	emrSample.simulate(t, func(c cloud) {
		c.MarkUnhealthy("ami-bad")
		ref, result := c.create(emrSample.with("customAmiId: ami-bad"))
		equal(c.t, "end", c.followToEnd(ref, resource.Creating, result).State, resource.Failed)
	})
}

func TestCoreSizesStayConsistentAndTheTaskTargetStaysLive(t *testing.T) {
	const core = "mrScaler.compute.instanceGroups.coreGroup.capacity"
	emrSample.simulate(t, func(c cloud) {
		ref := c.running(emrSample.with(""))
		succeed(c.t, c.Spot().SetTarget(ref.ID, 12))
		c.update(&ref, emrSample.with("coreMinSize: 3, coreDesiredCapacity: 3"))
		equal(c.t, "a new lower bound", c.sent(core), parse("{minimum: 3, target: 3, maximum: 3}"))
		equal(c.t, "task target", c.Spot().MrScalers()[0].Target, 12)

		c.create(emrSample.with("coreDesiredCapacity: 9, coreMaxSize: 5"))
		equal(c.t, "an inherited target", c.sent(core), parse("{minimum: 0, target: 5, maximum: 5, unit: instance}"))
	})
}

func TestAScalerIsGoneOnlyWhenSpotDeniesIt(t *testing.T) {
	observe := func(read reply) ([]resource.Live, error) {
		return emrSample.kind(answering(items(""), read)).Observe(t.Context(), resource.Query{Place: home, IDs: []string{"simrs-1"}})
	}
	equal(t, "denied", expect.Must(observe(failure(http.StatusBadRequest, "ANY_CODE", "no such scaler"))), nil)
	equal(t, "missing from the list alone", len(expect.Must(observe(items(`{"id":"simrs-1"}`)))), 1)
	failsAs(t, errorOf(observe(failure(http.StatusForbidden, "FORBIDDEN", ""))), resource.NotYet, "403")
	failsAs(t, errorOf(observe(failure(http.StatusBadRequest, "", "An unknown error occurred"))), resource.Refused, "unknown error")
	failsAs(t, errorOf(observe(failure(http.StatusBadGateway, "ANY_CODE", ""))), resource.Uncertain, "502")
}

func TestARefusedDeleteOfAScalerThatExistsIsAnError(t *testing.T) {
	emrSample.simulate(t, func(c cloud) {
		ref := c.running(emrSample.with(""))
		c.Inject(sandbox.Fault{Operation: "DeleteMrScaler", Kind: sandbox.Refuse, Message: "the cluster is protected"})
		failsAs(c.t, errorOf(c.Delete(c.t.Context(), ref)), resource.Refused, "the cluster is protected")
	})
}

func TestATerminatingClusterIsFollowedToItsEnd(t *testing.T) {
	in := func(state string) reply { return items(`{"id":"j-1","state":"` + state + `"}`) }
	c := cloud{groupKind: emrSample.over(answering(in("TERMINATING"), in("TERMINATED_WITH_ERRORS"))), t: t}
	after := c.follower(resource.Ref{Place: home, ID: "simrs-1", Properties: emrSample.with("")}, resource.Creating, resource.Result{})
	equal(t, "on its way", after(0), resource.Progress{Message: "cluster j-1 is terminating"})
	equal(t, "at its end", after(0).State, resource.Failed)
}

func TestMrScalarWarnsOfWhatTheReferenceRulesOut(t *testing.T) {
	policy := func(list, action string) string {
		return list + ": [{policyName: p, metricName: m, namespace: n, threshold: 1, " + action + "}]"
	}
	const least, most = "actionType: setMinTarget, minTargetCapacity: '2'", "actionType: setMaxTarget, maxTargetCapacity: '2'"
	checkCases(t, emrSample.kind(nil).Declaration(), emrSample.with, [][2]string{
		{policy("taskScalingUpPolicies", least) + ", " + policy("taskScalingDownPolicies", most), ""},
		{policy("taskScalingUpPolicies", most), "warning: taskScalingUpPolicies.0.actionType is setMaxTarget"},
		{policy("coreScalingDownPolicies", least), "warning: coreScalingDownPolicies.0.actionType is setMinTarget"},
		{"retries: 2, provisioningTimeout: {timeout: 15, timeoutAction: terminateAndRetry}", ""},
		{"retries: 2, provisioningTimeout: {timeout: 15, timeoutAction: terminate}", "warning: retries has no effect"},
		{"retries: 2", "warning: retries has no effect"},
		{"retries: 0", ""},
		{"taskEbsBlockDevices: [{volumeType: gp2, sizeInGb: 1024}]", ""},
		{"taskEbsBlockDevices: [{volumeType: gp2, sizeInGb: 1025}]", "warning: taskEbsBlockDevices.0.sizeInGb is more than"},
	})
}
