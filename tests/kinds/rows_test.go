package kinds_test

import (
	"fmt"

	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/sandbox/spot"
)

const (
	inApp     = `appName: "${app.id}", `
	inFleet   = `autoScalingGroupName: "${fleet.id}", `
	withImage = `imageId: "${image}", `
	withSizes = "minSize: 1, desiredCapacity: 2, maxSize: 6, "
	spotRolls = "updatePolicy: {shouldRoll: true, rollConfig: {batchSizePercentage: 50}}"
	webGroup  = `deploymentGroupName: web, serviceRoleArn: "arn:aws:iam::123456789012:role/deploy", `
)

var (
	app   = entry{"app", "aws:codedeploy:Application", "", "name: shop"}
	group = entry{"group", "aws:codedeploy:DeploymentGroup", inApp, webGroup + "ec2TagFilters: [{key: service, type: KEY_AND_VALUE, value: shop}]"}

	release = entry{
		"release", "specdrop:codedeploy:Deployment", inApp + `deploymentGroupName: "${group.id}", `,
		`revision: {s3Location: {bucket: builds, key: "${image}", bundleType: zip}}`,
	}
	template = entry{"template", "aws-native:ec2:LaunchTemplate", "", "launchTemplateName: web, launchTemplateData: {" + withImage + "instanceType: t3.small}"}

	fleet = entry{"fleet", "aws-native:autoscaling:AutoScalingGroup", "", withSizes + `autoScalingGroupName: web, vpcZoneIdentifier: [subnet-1],
    launchTemplate: {launchTemplateId: "${template.id}", version: "${template.latestVersionNumber}"}, instanceRefresh: {}`}

	policy = entry{"cpu", "aws-native:autoscaling:ScalingPolicy", inFleet, `policyName: cpu, policyType: TargetTrackingScaling,
    targetTrackingConfiguration: {targetValue: 60, predefinedMetricSpecification: {predefinedMetricType: ASGAverageCPUUtilization}}`}

	hook     = entry{"hook", "aws-native:autoscaling:LifecycleHook", inFleet, `lifecycleHookName: drain, lifecycleTransition: "autoscaling:EC2_INSTANCE_TERMINATING", heartbeatTimeout: 90`}
	action   = entry{"action", "aws-native:autoscaling:ScheduledAction", inFleet, `scheduledActionName: monday, recurrence: "0 7 * * MON", desiredCapacity: 5`}
	warmPool = entry{"pool", "aws-native:autoscaling:WarmPool", inFleet, "minSize: 1"}

	steps = entry{"steps", policy.typeName, inFleet, `policyName: out, policyType: StepScaling, adjustmentType: ChangeInCapacity,
    stepAdjustments: [{metricIntervalLowerBound: 0, scalingAdjustment: 2}]`}
	alarm = entry{"alarm", "aws-native:cloudwatch:Alarm", "", `alarmName: busy, namespace: AWS/EC2, metricName: CPUUtilization, statistic: Average,
    period: 60, evaluationPeriods: 3, comparisonOperator: GreaterThanThreshold, threshold: 70`}
	targets = entry{"targets", "aws-native:elasticloadbalancingv2:TargetGroup", "", "name: front, protocol: HTTP, port: 80, vpcId: vpc-1, healthCheckPath: /up"}
)

func ocean(image string) entry {
	return entry{"cluster", "spotinst:aws:Ocean", "", image + withSizes + "name: nodes, controllerId: nodes, subnetIds: [subnet-1], securityGroups: [sg-1], " + spotRolls}
}

var rows = []row{
	{entry: app, field: "computePlatform", value: "Server"},
	{
		entry: entry{"pace", "aws:codedeploy:DeploymentConfig", "", "deploymentConfigName: careful, minimumHealthyHosts: {type: FLEET_PERCENT, value: 75}"},
		field: "minimumHealthyHosts.value", value: 75.0,
	},
	{entry: group, beside: []entry{app, release}, field: "ec2TagFilters[0].value", value: "shop", members: lastDeployed},
	{entry: release, beside: []entry{app, group}, field: "deploymentGroupName", value: "web", members: lastDeployed},

	{entry: template, field: "launchTemplateData.imageId", value: oldImage},
	{
		entry: entry{"launch", "aws-native:autoscaling:LaunchConfiguration", "", withImage + "launchConfigurationName: web, instanceType: t3.small"},
		field: "imageId", value: oldImage,
	},
	{entry: fleet, beside: []entry{template}, field: "maxSize", value: 6.0, members: fleetMembers, sizes: fleetSizes},
	{entry: policy, beside: []entry{template, fleet}, field: "targetTrackingConfiguration.targetValue", value: 60.0},
	{entry: hook, beside: []entry{template, fleet}, field: "heartbeatTimeout", value: 90.0},
	{entry: action, beside: []entry{template, fleet}, field: "recurrence", value: "0 7 * * MON"},
	{entry: warmPool, beside: []entry{template, fleet}, field: "minSize", value: 1.0},
	{entry: alarm, field: "threshold", value: 70.0},
	{entry: targets, field: "healthCheckPath", value: "/up"},

	{
		entry: entry{"web", "spotinst:aws:Elastigroup", "", withImage + withSizes + `name: web, product: Linux/UNIX, instanceTypesOndemand: t3.small,
    instanceTypesSpots: [t3.small], securityGroups: [sg-1], subnetIds: [subnet-1], orientation: balanced, fallbackToOndemand: true, spotPercentage: 100, ` + spotRolls},
		field: "imageId", value: oldImage, members: groupMembers, sizes: groupSizes,
	},
	{
		entry: entry{"portal", "spotinst:aws:Beanstalk", "", withSizes + "name: portal, beanstalkEnvironmentName: live, product: Linux/UNIX, instanceTypesSpots: [t3.medium]"},
		field: "instanceTypesSpots[0]", value: "t3.medium", onlyOnCommand: true, members: groupMembers, sizes: groupSizes,
	},
	{
		entry: entry{"box", "spotinst:aws:ManagedInstance", "", withImage + `name: box, product: Linux/UNIX, instanceTypes: [m5.large], vpcId: vpc-1,
    subnetIds: [subnet-1], persistBlockDevices: true, managedInstanceAction: {type: recycle}`},
		field: "vpcId", value: "vpc-1",
		members: func(box *sandbox.Sandbox) []member { return spotMembers(box.Spot().ManagedInstances()[0].Instances) },
	},
	{
		entry: entry{"etl", "spotinst:aws:MrScalar", "", `name: etl, strategy: new, releaseLabel: emr-7.1.0, availabilityZones: ["eu-west-1a:subnet-1"],
    masterInstanceTypes: [m5.xlarge], masterLifecycle: ON_DEMAND, coreInstanceTypes: [r5.xlarge], coreLifecycle: ON_DEMAND, coreDesiredCapacity: 3,
    taskInstanceTypes: [r5.xlarge], taskLifecycle: SPOT, taskMinSize: 1, taskDesiredCapacity: 2, taskMaxSize: 6`},
		field: "releaseLabel", value: "emr-7.1.0",
		sizes: func(box *sandbox.Sandbox) [3]int {
			scaler := box.Spot().MrScalers()[0]
			return [3]int{scaler.Minimum, scaler.Target, scaler.Maximum}
		},
	},
	{
		entry: ocean(withImage), field: "controllerId", value: "nodes",
		members: func(box *sandbox.Sandbox) []member { return spotMembers(box.Spot().Oceans()[0].Instances) },
		sizes: func(box *sandbox.Sandbox) [3]int {
			cluster := box.Spot().Oceans()[0]
			return [3]int{cluster.Minimum, cluster.Target, cluster.Maximum}
		},
	},
	{
		entry:  entry{"batch", "spotinst:aws:OceanLaunchSpec", `oceanId: "${cluster.id}", `, withImage + "name: batch, createOptions: {initialNodes: 2}, " + spotRolls},
		beside: []entry{ocean("imageId: ami-0c1, ")}, field: "imageId", value: oldImage,
		members: func(box *sandbox.Sandbox) []member { return spotMembers(box.Spot().LaunchSpecs()[0].Instances) },
	},

	{
		entry: entry{"storage", "gcp:deploymentmanager:Deployment", "", `name: storage, description: Assets,
    target: {config: {content: "resources: [{name: assets, type: storage.v1.bucket}]"}}`},
		field: "description", value: "Assets", members: googleUpdates("update"),
	},
	{
		entry: entry{"network", "specdrop:inframanager:Deployment", "location: europe-west1, ", `name: network,
    serviceAccount: projects/sandbox/serviceAccounts/infra@sandbox.iam.gserviceaccount.com,
    terraformBlueprint: {gcsSource: "gs://modules/network.zip#1", inputValues: {tier: premium}}`},
		field: "outputs.tier", value: "premium", members: googleUpdates("deployments.patch"),
	},
}

func lastDeployed(box *sandbox.Sandbox) (last []member) {
	for _, d := range box.CodeDeploy().Deployments() {
		if d.Status == "Succeeded" {
			last = []member{{d.ID, d.Revision.S3.Key}}
		}
	}
	return last
}

func fleetMembers(box *sandbox.Sandbox) (members []member) {
	for _, instance := range box.AutoScaling().Groups()[0].Instances {
		members = append(members, member{instance.ID, instance.ImageID})
	}
	return members
}

func fleetSizes(box *sandbox.Sandbox) [3]int {
	g := box.AutoScaling().Groups()[0]
	return [3]int{g.Document.Int("MinSize"), g.Desired(), g.Document.Int("MaxSize")}
}

func spotMembers(instances []spot.Instance) (members []member) {
	for _, instance := range instances {
		members = append(members, member{instance.ID, instance.Image})
	}
	return members
}

func groupMembers(box *sandbox.Sandbox) []member {
	return spotMembers(box.Spot().Groups()[0].Instances)
}

func groupSizes(box *sandbox.Sandbox) [3]int {
	g := box.Spot().Groups()[0]
	return [3]int{g.Minimum, g.Target, g.Maximum}
}

// googleUpdates stands for a deployment by the number of updates in the log, as it has no instances.
func googleUpdates(operation string) func(*sandbox.Sandbox) []member {
	return func(box *sandbox.Sandbox) []member {
		count := 0
		for _, call := range box.Writes() {
			if call.Operation == operation && call.Status < 300 {
				count++
			}
		}
		return []member{{id: fmt.Sprint(count)}}
	}
}
