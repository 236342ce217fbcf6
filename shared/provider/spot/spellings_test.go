package spot_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/tests/expect"
)

// everythingAtOnce has the shape of the vendor's main example, which sets both ways to choose
// each kind of instance type, and has policies without an action type.
const everythingAtOnce = `{name: tour, product: Linux/UNIX, minSize: 0, maxSize: 0, desiredCapacity: 0, capacityUnit: weight,
	subnetIds: [subnet-1], imageId: ami-1, securityGroups: [sg-1], placementTenancy: default, cpuOptions: {threadsPerCore: 2},
	metadataOptions: {httpTokens: required, instanceMetadataTags: disabled},
	instanceTypesOndemand: m6i.large, onDemandTypes: [c6i.large], instanceTypesSpots: [m6i.large, m6a.large], instanceTypesPreferredSpots: [m6a.large],
	instanceTypesWeights: [{instanceType: m6i.large, weight: 2}],
	resourceRequirements: [{excludedInstanceGenerations: ["3"], requiredMemoryMinimum: 4, requiredMemoryMaximum: 32, requiredVcpuMinimum: 2, requiredVcpuMaximum: 8}],
	minimumInstanceLifetime: 6, maxReplacementsPercentage: 20, waitForCapacity: 2, waitForCapacityTimeout: 60,
	scalingUpPolicies: [{policyName: busy, metricName: Backlog, namespace: shop, statistic: average, unit: none, adjustment: 2, threshold: 50}],
	resourceTagSpecifications: [{shouldTagVolumes: true, shouldTagAmis: false}], logging: {export: {s3s: [{id: di-1}]}}}`

func TestSpecsAsRealFilesWriteThemApplyWithoutDrift(t *testing.T) {
	for name, tc := range map[string]struct{ typeName, properties string }{
		"everything at once": {groupSample.typeName, everythingAtOnce},
		"newer properties": {groupSample.typeName, encodeJSON(group(
			"cpuOptions: {threadsPerCore: 1}, minimumInstanceLifetime: 3, resourceTagSpecifications: [{shouldTagVolumes: true}]"))},
		"another case": {groupSample.typeName, encodeJSON(group(`healthCheckType: ec2,
			scalingTargetPolicies: [{policyName: p, metricName: m, namespace: n, target: 1, statistic: Average, unit: Percent, source: cloudwatch}],
			ebsBlockDevices: [{deviceName: a, dynamicVolumeSize: {baseSize: 1, resource: memory, sizePerResourceUnit: 1}}]`))},
		"an environment by id and by name": {beanstalkSample.typeName, encodeJSON(beanstalkSample.with("beanstalkEnvironmentName: portal"))},
	} {
		t.Run(name, func(t *testing.T) {
			c := open(t)
			catalog := catalogOver(c.Client().Transport)
			text := encodeJSON(parse(`{config: {"aws:region": eu-west-1}, resources: {it: {type: "` + tc.typeName + `", properties: ` + tc.properties + "}}}"))
			s, err := spec.Read(spec.Input{Spec: spec.Source{Name: "it.yaml", Text: []byte(text)}, Catalog: catalog})
			succeed(t, err)
			kind, _ := catalog.Kind(tc.typeName)
			applyThrough(t, kind, resource.Ref{}, expect.Must(s.Resolve("it", kind.Declaration(), nil)))
		})
	}
}

// read takes the sample through the spec's reader.
func (s sample) read(entries string) (resource.Values, error) {
	catalog := catalogOver(&script{})
	text := `{"resources": {"it": {"type": "` + s.typeName + `", "properties": ` + encodeJSON(s.with(entries)) + "}}}"
	checked, err := spec.Read(spec.Input{Spec: spec.Source{Name: "it.yaml", Text: []byte(text)}, Catalog: catalog})
	if err != nil {
		return nil, err
	}
	return checked.Resolve("it", s.kind(nil).Declaration(), nil)
}

func TestAnyOptionalChoiceMayBeBlankAndNoRequiredOne(t *testing.T) {
	for _, s := range []sample{groupSample, beanstalkSample, managedSample, emrSample, oceanSample} {
		for _, p := range s.kind(nil).Declaration().Properties {
			if len(p.Enum) == 0 || p.Retired != "" {
				continue
			}
			blank, err := s.read(p.Name + ": ''")
			omitted, omittedErr := s.read(p.Name + ": null")
			equal(t, fmt.Sprint(p.Name, " is valid: ", err), err == nil, omittedErr == nil)
			equal(t, "the properties with a blank "+p.Name, blank, omitted)
		}
	}
}

func TestTheChoicesInAnErrorAreOnlyTheRealOnes(t *testing.T) {
	_, err := groupSample.read("scheduledTasks: [{taskType: backup_ami, frequency: fortnight}]")
	if want := "must be one of hourly, daily, weekly, continuous"; !strings.HasSuffix(fmt.Sprint(err), want) {
		t.Errorf("got %q, want it to end with %q", err, want)
	}
}

// The vendor's examples write "" for what is not set, and its provider then sends nothing.
func TestEmptyTextIsTheSameAsLeavingAPropertyOut(t *testing.T) {
	const policy = "policyName: p, metricName: m, namespace: n, threshold: 1"
	for _, tc := range []struct {
		sample
		entry, set, blank string
	}{
		{groupSample, "scalingUpPolicies", policy + ", adjustment: '1'", "source: '', unit: '', actionType: ''"},
		{groupSample, "scalingUpPolicies", policy, "statistic: '', operator: ''"},
		{groupSample, "ebsBlockDevices", "deviceName: a, volumeSize: 8", "volumeType: ''"},
		{groupSample, "scheduledTasks", "taskType: backup_ami, frequency: hourly", "cronExpression: '', startTime: ''"},
		{groupSample, "scheduledTasks", "taskType: backup_ami, cronExpression: '0 1 * * *'", "frequency: ''"},
		{groupSample, "scheduledTasks", "taskType: backup_ami, startTime: '1999-01-01T00:00:00Z'", "cronExpression: '', frequency: ''"},
		{groupSample, "scheduledTasks", "taskType: backup_ami", "cronExpression: '', frequency: '', startTime: ''"},
		{groupSample, "ebsBlockDevices", "deviceName: a, volumeSize: 8", "snapshotId: '', kmsKeyId: ''"},
		{groupSample, "networkInterfaces", "deviceIndex: 0, associatePublicIpAddress: true", "networkInterfaceId: '', privateIpAddress: ''"},
		{beanstalkSample, "scheduledTasks", "taskType: backup_ami, frequency: hourly", "cronExpression: ''"},
		{emrSample, "taskScalingDownPolicies", policy + ", adjustment: '1'", "unit: '', actionType: ''"},
	} {
		d := tc.kind(nil).Declaration()
		omitted, omittedErr := tc.read(tc.entry + ": [{" + tc.set + "}]")
		blank, blankErr := tc.read(tc.entry + ": [{" + tc.set + ", " + tc.blank + "}]")
		if equal(t, fmt.Sprint("is valid with ", tc.blank, ": ", blankErr), blankErr == nil, omittedErr == nil); blankErr != nil {
			continue
		}
		equal(t, "problems with "+tc.blank, d.Check(blank), d.Check(omitted))
		equal(t, "the request with "+tc.blank, d.Encode(blank), d.Encode(omitted))
		live, _ := d.Decode(d.Encode(omitted))
		equal(t, "changes with "+tc.blank, d.Diff(blank, []resource.Values{omitted}, live), nil)
	}
}

func TestAnEnvironmentsIDWinsOverItsName(t *testing.T) {
	c := beanstalkSample.open(t)
	c.create(beanstalkSample.with("beanstalkEnvironmentName: portal"))
	query := c.Calls()[0].Query
	equal(t, "id and name", []string{query.Get("environmentId"), query.Get("environmentName")}, []string{"e-1", ""})
}
