package autoscaling_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/resource/resourcetest"
	"github.com/specdrop/specdrop/tests/expect"
)

func lacks(fields []resource.Property, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return resource.Field(fields, name) != nil })
}

// hasBlock looks, at any depth, for a block with all of the names.
func hasBlock(fields []resource.Property, names []string) bool {
	return slices.ContainsFunc(fields, func(p resource.Property) bool {
		if p.Item != nil {
			p = *p.Item
		}
		return len(lacks(p.Fields, names)) == 0 || hasBlock(p.Fields, names)
	})
}

func TestEveryPulumiNameIsAccepted(t *testing.T) {
	listed, kinds := values(string(expect.Must(os.ReadFile("testdata/properties.yaml")))), open(t).kinds
	equal(t, "types", len(listed.Block("types")), 6)
	for name := range listed.Block("types") {
		kind, names := strings.Split(name, ":")[2], listed.Block("types").Block(name)
		d := kinds[kind].Declaration()
		equal(t, name+" lacks", slices.Concat(lacks(d.Properties, names.Strings("properties")), lacks(d.Outputs, names.Strings("outputs"))), nil)
	}
	for block := range listed.Block("nested") {
		found := false
		for kind := range kinds {
			found = found || strings.HasPrefix(block, kind) && hasBlock(kinds[kind].Declaration().Properties, listed.Block("nested").Strings(block))
		}
		if !found {
			t.Errorf("no block has the names of %s", block)
		}
	}
}

func TestNativeRegionWins(t *testing.T) {
	for _, kind := range open(t).kinds {
		for want, config := range map[string]resource.Config{
			"us-east-2": {"aws:region": "us-west-2", "aws-native:region": "us-east-2"},
			"us-west-2": {"aws:region": "us-west-2"},
			region:      nil,
		} {
			equal(t, "region", expect.Must(kind.Locate(t.Context(), config, nil)).Region, want)
		}
	}
}

func TestMistakesAreFoundBeforeAnyCall(t *testing.T) {
	const (
		configured = "launchTemplate: null, launchConfigurationName: old"
		topic      = "{topicArn: ['arn:aws:sns:eu-west-1:123456789012:a']}"
		steps      = "policyType: StepScaling, adjustmentType: ChangeInCapacity, stepAdjustments: "
	)
	kinds := open(t).kinds
	for _, c := range []struct {
		kind       string
		properties resource.Values
		want       string
	}{
		{groups, web("{minSize: 9}"), "maxSize must not be less than minSize"},
		{groups, web("{launchTemplate: null}"), "launchTemplate is required, or else mixedInstancesPolicy"},
		{groups, web("{launchConfigurationName: old}"), "launchConfigurationName cannot be used together with launchTemplate"},
		{groups, web("{availabilityZones: null}"), "vpcZoneIdentifier is required"},
		{groups, web("{launchTemplate: {launchTemplateName: web, version: latest}}"), "must be a version number"},
		{groups, web("{maxInstanceLifetime: 3600}"), "must be 0, or at least 86400"},
		{groups, web("{tags: [{key: 'aws:x', value: a, propagateAtLaunch: true}]}"), "must not start with aws:"},
		{groups, web("{tags: [&a {key: a, value: a, propagateAtLaunch: true}, *a]}"), "tags.1 repeats"},
		{groups, web("{notificationConfiguration: " + topic + ", notificationConfigurations: []}"), "cannot be used together"},
		{groups, web("{instanceRefresh: {checkpointPercentages: [20, 50]}}"), "must end with 100"},
		{groups, web("{instanceRefresh: {checkpointPercentages: [50, 20, 100]}}"), "must rise"},
		{groups, web("{instanceRefresh: {maxHealthyPercentage: 110}}"), "minHealthyPercentage is required"},
		{groups, web("{instanceRefresh: {minHealthyPercentage: 50, maxHealthyPercentage: 200}}"), "at most 100 above"},
		{groups, web("{" + configured + ", instanceRefresh: {autoRollback: true}}"), "autoRollback needs launchTemplate"},
		{templates, values("{launchTemplateData: {}}"), "needs at least one setting"},
		{templates, values("{launchTemplateData: {userData: '#!/bin/sh'}}"), "fn::toBase64"},
		{hooks, inWeb("{lifecycleHookName: CodeDeploy-managed-x, lifecycleTransition: 'autoscaling:EC2_INSTANCE_LAUNCHING'}"), "must not start with"},
		{policies, inWeb("{policyType: TargetTrackingScaling}"), "targetTrackingConfiguration is required"},
		{policies, inWeb("{" + steps + "[{metricIntervalUpperBound: 0, scalingAdjustment: 1}, {metricIntervalLowerBound: 5, scalingAdjustment: 2}]}"), "no gap"},
		{policies, inWeb("{" + steps + "[{metricIntervalLowerBound: 0, metricIntervalUpperBound: 5, scalingAdjustment: 1}]}"), "outermost bound open"},
		{actions, inWeb("{minSize: 1, startTime: tomorrow}"), "must be a time"},
		{actions, inWeb("{minSize: 1, startTime: '1999-01-01T00:00:00Z'}"), "will not run"},
		{actions, inWeb("{minSize: 1}"), "recurrence is required"},
	} {
		problems := kinds[c.kind].Declaration().Check(c.properties)
		if len(problems) != 1 || !strings.Contains(problems[0].String(), c.want) {
			t.Errorf("%v gave %v, want only %q", c.properties, problems, c.want)
		}
	}
}

func TestValuesThatAreNotKnownYetPassTheChecks(t *testing.T) {
	for _, kind := range open(t).kinds {
		d := kind.Declaration()
		for seed := range 20 {
			properties := expect.Must(resourcetest.Generator{Declaration: d}.Draw(resourcetest.Rand(seed)))
			for name := range properties {
				if strings.HasPrefix(name, "notificationConfiguration") && properties.Has("notificationConfiguration") && properties.Has("notificationConfigurations") {
					continue // Both may stand only where they are known to agree.
				}
				for _, problem := range d.Check(properties.With(resource.Values{name: resource.Unknown{}})) {
					if !problem.Warning {
						t.Errorf("%s with an unknown %s: %v", d.Type, name, problem)
					}
				}
			}
		}
	}
}

func TestLaunchConfigurationDeclaresAllThatAWSChecksOnItsCreator(t *testing.T) {
	var declared []string
	for _, p := range open(t).kinds[configurations].Declaration().Properties {
		for _, permission := range p.Permissions {
			declared = append(declared, permission.Actions...)
		}
	}
	equal(t, "actions", slices.Compact(slices.Sorted(slices.Values(declared))), []string{
		"ec2:DescribeImages", "ec2:DescribeInstanceAttribute", "ec2:DescribeInstances", "ec2:DescribeKeyPairs",
		"ec2:DescribeSecurityGroups", "ec2:DescribeSpotInstanceRequests", "ec2:DescribeVpcClassicLink", "iam:PassRole", "ssm:GetParameters",
	})
}
