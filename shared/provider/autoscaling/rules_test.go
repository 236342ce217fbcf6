package autoscaling_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/tests/expect"
)

// design is a spec with a template and its group. Each text is the inside of a YAML map, which is laid over a valid one.
type design struct {
	data, group string
	// parts are in the group, and keyed by their type and then any word.
	parts map[string]string
}

const (
	ownTemplate  = `{launchTemplateId: "${lt.id}", version: "${lt.latestVersionNumber}"}`
	toFunction   = "notificationTargetArn: 'arn:aws:lambda:eu-west-1:123456789012:function:drain'"
	onSpot       = "instanceMarketOptions: {marketType: spot}"
	byAttributes = "instanceType: null, instanceRequirements: {vCpuCount: {min: 2}, memoryMiB: {min: 4096}}"
)

func mixing(overrides, distribution string) string {
	return "launchTemplate: null, mixedInstancesPolicy: {instancesDistribution: {" + distribution + "}, launchTemplate: {launchTemplateSpecification: " +
		ownTemplate + ", overrides: [" + overrides + "]}}"
}

// otherTemplates are overrides that each name a template outside the spec.
func otherTemplates(n int) string {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, "{instanceType: a%d.large, launchTemplateSpecification: {launchTemplateName: t%[1]d, version: 1}}, ", i)
	}
	return all.String()
}

// findings are the errors, or else the warnings, each marked as one.
func (d design) findings(t *testing.T) (found []string) {
	t.Helper()
	over := func(base, more string) resource.Values {
		return values("{" + base + "}").With(values("{" + more + "}"))
	}
	declare := func(kind string, properties resource.Values) any {
		return resource.Values{"type": "aws-native:" + kind, "properties": properties}
	}
	resources := resource.Values{
		"lt": declare("ec2:LaunchTemplate", resource.Values{"launchTemplateName": "web", "launchTemplateData": over("imageId: ami-1, instanceType: t3.small", d.data)}),
		"g":  declare("autoscaling:"+groups, over("autoScalingGroupName: web, minSize: 2, maxSize: 8, vpcZoneIdentifier: [subnet-1], launchTemplate: "+ownTemplate, d.group)),
	}
	for key, properties := range d.parts {
		resources[key] = declare("autoscaling:"+strings.Fields(key)[0], over(`autoScalingGroupName: "${g.id}"`, properties))
	}
	s, err := spec.Read(spec.Input{
		Spec:    spec.Source{Text: expect.Must(json.Marshal(resource.Values{"resources": resources}))},
		Catalog: resource.NewCatalog(slices.Collect(maps.Values(open(t).kinds))...),
	})
	if faults, invalid := errors.AsType[spec.Errors](err); invalid {
		for _, fault := range faults {
			found = append(found, "error: "+fault.Message)
		}
		return found
	}
	succeed(t, err)
	for _, warning := range s.Warnings {
		found = append(found, "warning: "+warning.Message)
	}
	return found
}

func wantFinding(t *testing.T, severity string, cases map[string]design) {
	t.Helper()
	for words, d := range cases {
		if found := d.findings(t); len(found) != 1 || !strings.HasPrefix(found[0], severity) || !strings.Contains(found[0], words) {
			t.Errorf("want one %s with %q, got %q", severity, words, found)
		}
	}
}

func TestWhatIsSureToFailIsRefusedOffline(t *testing.T) {
	const forecast = "policyType: PredictiveScaling, predictiveScalingConfiguration: {mode: ForecastAndScale, " +
		"metricSpecifications: [{targetValue: 40, predefinedMetricPairSpecification: {predefinedMetricType: ASGCPUUtilization}}]}"
	const once = "minSize: 1, startTime: '2100-01-01T08:00:00Z'"
	wantFinding(t, "error", map[string]design{
		"with no space":                        {group: "autoScalingGroupName: web tier"},
		"give each interface its own groups":   {data: "securityGroupIds: [sg-1], networkInterfaces: [{deviceIndex: 0}]"},
		"an earlier interface's":               {data: "networkInterfaces: [{deviceIndex: 0}, {deviceIndex: 0, networkCardIndex: 0}]"},
		"with Nitro Enclaves":                  {data: "enclaveOptions: {enabled: true}, hibernationOptions: {configured: true}"},
		"only CloudFormation fills in":         {data: "imageId: '{{resolve:ssm:/image}}'"},
		"without an imageId":                   {data: "imageId: null"},
		"another override has one":             {group: mixing("{instanceType: a.large, weightedCapacity: 2}, {instanceType: b.large}", "")},
		"at most 20 launch templates":          {group: mixing(otherTemplates(20), "")},
		"instanceRequirements of its template": {data: byAttributes, group: mixing("", "onDemandAllocationStrategy: prioritized")},
		"requests Spot instances":              {data: onSpot, group: mixing("{instanceType: a.large}", "")},
		"only one-time requests":               {data: "instanceMarketOptions: {marketType: spot, spotOptions: {spotInstanceType: persistent}}"},
		"with a resolve:ssm: image":            {data: "imageId: 'resolve:ssm:/image'", group: "instanceRefresh: {autoRollback: true}"},
		"every override has an imageId":        {group: "instanceRefresh: {strategy: ReplaceRootVolume}"},
		"chosen by instanceRequirements":       {group: "desiredCapacityType: vcpu"},
		"must come first":                      {group: "terminationPolicies: [Default, 'arn:aws:lambda:eu-west-1:123456789012:function:f']"},
		"together with onDemandBaseCapacity":   {group: mixing("", "onDemandBaseCapacity: 1, distributionSegments: [{targetCapacityTypes: [on-demand]}]")},
		"cannot have a warm pool":              {data: onSpot, parts: map[string]string{pools: ""}},
		"FIFO": {parts: map[string]string{
			hooks: terminating + ", roleArn: 'arn:aws:iam::123456789012:role/r', notificationTargetArn: 'arn:aws:sqs:eu-west-1:123456789012:q.fifo'",
		}},
		"is required with notificationTargetArn": {parts: map[string]string{hooks: terminating + ", notificationTargetArn: 'arn:aws:sqs:eu-west-1:123456789012:q'"}},
		"negative with ExactCapacity":            {parts: map[string]string{policies: "adjustmentType: ExactCapacity, scalingAdjustment: -1"}},
		"has the same metric": {parts: map[string]string{
			policies + " a": tracksCPU, policies + " b": "autoScalingGroupName: web, " + strings.Replace(tracksCPU, "50", "60", 1),
		}},
		"takes one such policy":    {parts: map[string]string{policies + " a": forecast, policies + " b": forecast}},
		"one action for each time": {parts: map[string]string{actions + " a": once, actions + " b": once}},
	})
}

func TestWhatMayFailOrDoesNothingIsWarnedOf(t *testing.T) {
	const nightly = "recurrence: '0 20 * * *'"
	volume := func(ebs string) design {
		return design{data: "blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {" + ebs + "}}]"}
	}
	wantFinding(t, "warning", map[string]design{
		"should be Refresh":             {group: "newInstancesProtectedFromScaleIn: true, instanceRefresh: {}"},
		"without replacing any":         {group: "newInstancesProtectedFromScaleIn: true, instanceRefresh: {scaleInProtectedInstances: Ignore}"},
		"does not reach the group":      {group: "launchTemplate: {launchTemplateName: theirs, version: $Latest}"},
		"fixed to a number":             {group: "launchTemplate: {launchTemplateName: web, version: $Default}"},
		"no refresh can run":            {group: "suspendedProcesses: [Terminate], instanceRefresh: {}"},
		"launches no Spot instances":    {group: "capacityRebalance: true"},
		"until a load balancer":         {group: "healthCheckType: ELB"},
		"is more than maxSize":          {group: mixing("", "onDemandBaseCapacity: 9")},
		"neither a Lambda function":     {group: "terminationPolicies: [Oldest]"},
		"without an instanceType":       {data: "instanceType: null"},
		"picks a Dedicated Host":        {data: "placement: {tenancy: host}"},
		"existing network interface":    {data: "networkInterfaces: [{deviceIndex: 0, networkInterfaceId: eni-1}]"},
		"fixed addresses":               {data: "networkInterfaces: [{deviceIndex: 0, privateIpAddress: 10.0.0.1}]"},
		"more than one interface":       {data: "networkInterfaces: [{deviceIndex: 0, associatePublicIpAddress: true}, {deviceIndex: 1}]"},
		"only securityGroupIds work":    {data: "securityGroups: [web]"},
		"burstable":                     {data: "instanceType: m5.large, creditSpecification: {cpuCredits: standard}"},
		"only CloudFormation fills in":  {data: "userData: {'fn::toBase64': 'echo {{resolve:ssm:/a}}'}"},
		"cannot be provisioned":         volume("volumeType: gp2, iops: 3000"),
		"is needed for this":            volume("volumeType: io2"),
		"only for gp3":                  volume("volumeType: st1, throughput: 500"),
		"needs encrypted":               volume("encrypted: false, kmsKeyId: alias/a"),
		"may refuse a warm pool":        {group: mixing("", ""), parts: map[string]string{pools: ""}},
		"has no hibernationOptions":     {parts: map[string]string{pools: "poolState: Hibernated"}},
		"only for a topic or a queue":   {parts: map[string]string{hooks: terminating + ", roleArn: 'arn:aws:iam::123456789012:role/r', " + toFunction}},
		"changes nothing":               {parts: map[string]string{policies: "adjustmentType: ChangeInCapacity, scalingAdjustment: 0"}},
		"has AlarmNotification":         {group: "suspendedProcesses: [AlarmNotification]", parts: map[string]string{policies: tracksCPU}},
		"below the group's minSize":     {parts: map[string]string{actions: "desiredCapacity: 0, " + nightly}},
		"next runs at the same time":    {parts: map[string]string{actions + " a": "minSize: 1, " + nightly, actions + " b": "maxSize: 9, " + nightly}},
		"is not Unix cron":              {parts: map[string]string{actions: "minSize: 1, recurrence: '0 20 ? * MON'"}},
		"IANA":                          {parts: map[string]string{actions: "minSize: 1, timeZone: Berlin, " + nightly}},
		"declare the hook in one place": {group: "lifecycleHookSpecificationList: [{lifecycleHookName: a, " + terminating + "}]", parts: map[string]string{hooks: "lifecycleHookName: a, " + terminating}},
	})
}

func TestSoundSpecsAndCloudFormationsSpellingsPassInSilence(t *testing.T) {
	for _, d := range []design{
		{group: "launchTemplate: {launchTemplateName: web, version: $Latest}"},
		{group: "newInstancesProtectedFromScaleIn: true, instanceRefresh: {scaleInProtectedInstances: Refresh}"},
		{data: "imageId: null, instanceType: null, keyName: ops", group: mixing("{instanceType: a.large, imageId: ami-2}", "")},
		{group: mixing(otherTemplates(19)+"{instanceType: b.large, launchTemplateSpecification: {launchTemplateName: web, version: 1}}", "")},
		{data: byAttributes, group: mixing("{instanceType: a.large}", "onDemandAllocationStrategy: prioritized")},
		{data: "imageId: null", group: `launchTemplate: {launchTemplateId: "${lt.id}", version: 1}`},
		{data: "creditSpecification: {cpuCredits: Unlimited}", group: "notificationConfigurations: [{topicARN: 'arn:aws:sns:eu-west-1:123456789012:t'}]"},
		{group: "healthCheckType: ELB, targetGroupARNs: ['" + targetGroup + "']"},
		{parts: map[string]string{policies + " a": tracksCPU, policies + " b": "autoScalingGroupName: theirs, " + tracksCPU}},
		{parts: map[string]string{hooks: terminating + ", " + toFunction}},
		{parts: map[string]string{actions: "desiredCapacity: 0, minSize: 0, recurrence: '0 20 * * *'"}},
	} {
		equal(t, "findings", d.findings(t), nil)
	}
}

func TestRenamedPartsThatCannotCoexistAreDeclaredSo(t *testing.T) {
	kinds := open(t).kinds
	clashes := kinds[policies].Declaration().Clashes
	cpu := values("{policyName: a, " + tracksCPU + "}")
	equal(t, "one metric", clashes(cpu, values("{policyName: b, "+strings.Replace(tracksCPU, "50", "60", 1)+"}")), true)
	equal(t, "two metrics", clashes(cpu, values("{"+strings.Replace(tracksCPU, "CPUUtilization", "NetworkIn", 1)+"}")), false)

	listing := web("{lifecycleHookSpecificationList: [{lifecycleHookName: drain, " + terminating + "}]}")
	hook := kinds[hooks].Declaration()
	equal(t, "a hook that moved into its group", []bool{hook.IsListedBy(listing, "drain"), hook.IsListedBy(listing, "other")}, []bool{true, false})
}
