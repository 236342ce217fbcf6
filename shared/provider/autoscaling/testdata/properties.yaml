# The names in Pulumi's aws-native provider that a spec may use: by type, and by nested block.
types:
  aws-native:autoscaling:AutoScalingGroup:
    properties: [availabilityZoneDistribution, availabilityZoneImpairmentPolicy, availabilityZones, capacityRebalance, capacityReservationSpecification,
      context, cooldown, defaultInstanceWarmup, desiredCapacity, desiredCapacityType, healthCheckGracePeriod, healthCheckType, instanceMaintenancePolicy,
      launchConfigurationName, launchTemplate, lifecycleHookSpecificationList, loadBalancerNames, maxInstanceLifetime, maxSize, metricsCollection,
      minSize, mixedInstancesPolicy, newInstancesProtectedFromScaleIn, notificationConfiguration, notificationConfigurations, placementGroup,
      serviceLinkedRoleArn, tags, targetGroupArns, terminationPolicies, trafficSources, vpcZoneIdentifier]
    outputs: [autoScalingGroupArn]
  aws-native:autoscaling:LifecycleHook:
    properties: [defaultResult, heartbeatTimeout, lifecycleTransition, notificationMetadata, notificationTargetArn, roleArn]
  aws-native:autoscaling:ScalingPolicy:
    properties: [adjustmentType, cooldown, estimatedInstanceWarmup, metricAggregationType, minAdjustmentMagnitude, policyName, policyType, predictiveScalingConfiguration,
      scalingAdjustment, stepAdjustments, targetTrackingConfiguration]
    outputs: [arn]
  aws-native:autoscaling:ScheduledAction:
    properties: [desiredCapacity, endTime, maxSize, minSize, recurrence, scheduledActionName, startTime, timeZone]
  aws-native:autoscaling:WarmPool:
    properties: [instanceReusePolicy, maxGroupPreparedCapacity, minSize, poolState]
  aws-native:autoscaling:LaunchConfiguration:
    properties: [blockDeviceMappings, metadataOptions]
nested:
  AutoScalingGroupAcceleratorCountRequest: [max, min]
  AutoScalingGroupAcceleratorTotalMemoryMiBRequest: [max, min]
  AutoScalingGroupAvailabilityZoneDistribution: [capacityDistributionStrategy]
  AutoScalingGroupAvailabilityZoneImpairmentPolicy: [impairedZoneHealthCheckBehavior, zonalShiftEnabled]
  AutoScalingGroupBaselineEbsBandwidthMbpsRequest: [max, min]
  AutoScalingGroupBaselinePerformanceFactorsRequest: [cpu]
  AutoScalingGroupCapacityReservationSpecification: [capacityReservationPreference, capacityReservationTarget]
  AutoScalingGroupCapacityReservationTarget: [capacityReservationIds, capacityReservationResourceGroupArns]
  AutoScalingGroupCpuPerformanceFactorRequest: [references]
  AutoScalingGroupInstanceMaintenancePolicy: [maxHealthyPercentage, minHealthyPercentage]
  AutoScalingGroupInstanceRequirements: [acceleratorCount, acceleratorManufacturers, acceleratorNames, acceleratorTotalMemoryMiB, acceleratorTypes,
    allowedInstanceTypes, bareMetal, baselineEbsBandwidthMbps, baselinePerformanceFactors, burstablePerformance, cpuManufacturers, excludedInstanceTypes,
    instanceGenerations, localStorage, localStorageTypes, maxSpotPriceAsPercentageOfOptimalOnDemandPrice, memoryGiBPerVCpu, memoryMiB, networkBandwidthGbps,
    networkInterfaceCount, onDemandMaxPricePercentageOverLowestPrice, requireHibernateSupport, spotMaxPricePercentageOverLowestPrice, totalLocalStorageGb,
    vCpuCount]
  AutoScalingGroupInstancesDistribution: [onDemandAllocationStrategy, onDemandBaseCapacity, onDemandPercentageAboveBaseCapacity, spotAllocationStrategy,
    spotInstancePools, spotMaxPrice]
  AutoScalingGroupLaunchTemplate: [launchTemplateSpecification, overrides]
  AutoScalingGroupLaunchTemplateOverrides: [instanceRequirements, instanceType, launchTemplateSpecification, weightedCapacity]
  AutoScalingGroupLaunchTemplateSpecification: [launchTemplateId, launchTemplateName, version]
  AutoScalingGroupLifecycleHookSpecification: [defaultResult, heartbeatTimeout, lifecycleHookName, lifecycleTransition, notificationMetadata,
    notificationTargetArn, roleArn]
  AutoScalingGroupMemoryGiBPerVCpuRequest: [max, min]
  AutoScalingGroupMemoryMiBRequest: [max, min]
  AutoScalingGroupMetricsCollection: [granularity, metrics]
  AutoScalingGroupMixedInstancesPolicy: [instancesDistribution, launchTemplate]
  AutoScalingGroupNetworkBandwidthGbpsRequest: [max, min]
  AutoScalingGroupNetworkInterfaceCountRequest: [max, min]
  AutoScalingGroupNotificationConfiguration: [notificationTypes, topicArn]
  AutoScalingGroupPerformanceFactorReferenceRequest: [instanceFamily]
  AutoScalingGroupTagProperty: [key, propagateAtLaunch, value]
  AutoScalingGroupTotalLocalStorageGbRequest: [max, min]
  AutoScalingGroupTrafficSourceIdentifier: [identifier, type]
  AutoScalingGroupVCpuCountRequest: [max, min]
  LaunchConfigurationBlockDevice: [deleteOnTermination, encrypted, iops, snapshotId, throughput, volumeSize, volumeType]
  LaunchConfigurationBlockDeviceMapping: [deviceName, ebs, noDevice, virtualName]
  LaunchConfigurationMetadataOptions: [httpEndpoint, httpPutResponseHopLimit, httpTokens]
  ScalingPolicyCustomizedMetricSpecification: [dimensions, metricName, metrics, namespace, period, statistic, unit]
  ScalingPolicyMetric: [dimensions, metricName, namespace]
  ScalingPolicyMetricDataQuery: [expression, id, label, metricStat, returnData]
  ScalingPolicyMetricDimension: [name, value]
  ScalingPolicyMetricStat: [metric, stat, unit]
  ScalingPolicyPredefinedMetricSpecification: [predefinedMetricType, resourceLabel]
  ScalingPolicyPredictiveScalingConfiguration: [maxCapacityBreachBehavior, maxCapacityBuffer, metricSpecifications, mode, schedulingBufferTime]
  ScalingPolicyPredictiveScalingCustomizedCapacityMetric: [metricDataQueries]
  ScalingPolicyPredictiveScalingCustomizedLoadMetric: [metricDataQueries]
  ScalingPolicyPredictiveScalingCustomizedScalingMetric: [metricDataQueries]
  ScalingPolicyPredictiveScalingMetricSpecification: [customizedCapacityMetricSpecification, customizedLoadMetricSpecification, customizedScalingMetricSpecification,
    predefinedLoadMetricSpecification, predefinedMetricPairSpecification, predefinedScalingMetricSpecification, targetValue]
  ScalingPolicyPredictiveScalingPredefinedLoadMetric: [predefinedMetricType, resourceLabel]
  ScalingPolicyPredictiveScalingPredefinedMetricPair: [predefinedMetricType, resourceLabel]
  ScalingPolicyPredictiveScalingPredefinedScalingMetric: [predefinedMetricType, resourceLabel]
  ScalingPolicyStepAdjustment: [metricIntervalLowerBound, metricIntervalUpperBound, scalingAdjustment]
  ScalingPolicyTargetTrackingConfiguration: [customizedMetricSpecification, disableScaleIn, predefinedMetricSpecification, targetValue]
  ScalingPolicyTargetTrackingMetricDataQuery: [expression, id, label, metricStat, period, returnData]
  ScalingPolicyTargetTrackingMetricStat: [metric, period, stat, unit]
