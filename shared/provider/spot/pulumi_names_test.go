package spot_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
)

// pulumiNames are the properties of Pulumi's spotinst provider in 2020.
var pulumiNames = map[string]string{
	"spotinst:aws:Beanstalk": `beanstalkEnvironmentId beanstalkEnvironmentName deploymentPreferences desiredCapacity instanceTypesSpots maintenance
		managedActions maxSize minSize name product region scheduledTasks`,
	"spotinst:aws:Elastigroup": `availabilityZones blockDevicesMode capacityUnit cpuCredits description desiredCapacity drainingTimeout ebsBlockDevices
		ebsOptimized elasticIps elasticLoadBalancers enableMonitoring ephemeralBlockDevices fallbackToOndemand healthCheckGracePeriod
		healthCheckType healthCheckUnhealthyDurationBeforeReplacement iamInstanceProfile imageId instanceTypesOndemand
		instanceTypesPreferredSpots instanceTypesSpots instanceTypesWeights integrationBeanstalk integrationCodedeploy
		integrationDockerSwarm integrationEcs integrationGitlab integrationKubernetes integrationMesosphere integrationMultaiRuntime
		integrationNomad integrationRancher integrationRoute53 keyName lifetimePeriod maxSize minSize multaiTargetSets name
		networkInterfaces ondemandCount orientation persistBlockDevices persistPrivateIp persistRootDevice placementTenancy
		preferredAvailabilityZones privateIps product region revertToSpot scalingDownPolicies scalingStrategies scalingTargetPolicies
		scalingUpPolicies scheduledTasks securityGroups shutdownScript signals spotPercentage statefulDeallocation subnetIds tags
		targetGroupArns updatePolicy userData utilizeReservedInstances waitForCapacity waitForCapacityTimeout`,
	"spotinst:aws:ManagedInstance": `autoHealing blockDevicesMode cpuCredits description drainingTimeout ebsOptimized elasticIp enableMonitoring fallBackToOd
		gracePeriod healthCheckType iamInstanceProfile imageId instanceTypes integrationRoute53 keyPair lifeCycle loadBalancers name
		networkInterfaces optimizationWindows orientation persistBlockDevices persistPrivateIp persistRootDevice placementTenancy
		preferredType privateIp product region revertToSpot scheduledTasks securityGroupIds shutdownScript subnetIds tags
		unhealthyDuration userData utilizeReservedInstances vpcId`,
	"spotinst:aws:MrScalar": `additionalInfo additionalPrimarySecurityGroups additionalReplicaSecurityGroups applications availabilityZones
		bootstrapActionsFiles clusterId configurationsFiles coreDesiredCapacity coreEbsBlockDevices coreEbsOptimized
		coreInstanceTypes coreLifecycle coreMaxSize coreMinSize coreScalingDownPolicies coreScalingUpPolicies coreUnit customAmiId
		description ebsRootVolumeSize ec2KeyName exposeClusterId instanceWeights jobFlowRole keepJobFlowAlive logUri
		managedPrimarySecurityGroup managedReplicaSecurityGroup masterEbsBlockDevices masterEbsOptimized masterInstanceTypes
		masterLifecycle name provisioningTimeout region releaseLabel repoUpgradeOnBoot retries scheduledTasks securityConfig
		serviceAccessSecurityGroup serviceRole stepsFiles strategy tags taskDesiredCapacity taskEbsBlockDevices taskEbsOptimized
		taskInstanceTypes taskLifecycle taskMaxSize taskMinSize taskScalingDownPolicies taskScalingUpPolicies taskUnit
		terminationPolicies terminationProtected visibleToAllUsers`,
	"spotinst:aws:Ocean": `associatePublicIpAddress autoscaler blacklists controllerId desiredCapacity drainingTimeout ebsOptimized fallbackToOndemand
		gracePeriod iamInstanceProfile imageId keyName loadBalancers maxSize minSize monitoring name region rootVolumeSize
		scheduledTasks securityGroups spotPercentage subnetIds tags updatePolicy userData utilizeReservedInstances whitelists`,
	"spotinst:aws:OceanLaunchSpec": `autoscaleHeadrooms elasticIpPools iamInstanceProfile imageId labels name oceanId rootVolumeSize securityGroups subnetIds tags
		taints userData`,
}

func TestEveryPulumiPropertyIsDeclaredAndOnlyMultaisAreRetired(t *testing.T) {
	equal(t, "kinds", len(pulumiNames), 6)
	for typeName, names := range pulumiNames {
		d := sample{typeName: typeName}.kind(nil).Declaration()
		for name := range strings.FieldsSeq(names) {
			if d.Property(name) == nil && resource.Field(d.Outputs, name) == nil {
				t.Errorf("%s lacks %s", typeName, name)
				continue
			}
			retired := slices.ContainsFunc(d.Check(resource.Values{name: "x"}), func(p resource.Problem) bool {
				return !p.Warning && strings.HasPrefix(p.String(), name+" is no longer available")
			})
			equal(t, typeName+" has retired "+name, retired, name == "integrationMultaiRuntime" || name == "multaiTargetSets")
		}
	}
}
