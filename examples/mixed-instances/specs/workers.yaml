name: workers
description: An Auto Scaling group, mostly on Spot, that picks instance types by their attributes. Edit the image to roll it.

config:
  aws-native:region: eu-west-1
  image: {type: string, default: ami-0a11c0de00000a001}

resources:
  template:
    type: aws-native:ec2:LaunchTemplate
    properties:
      launchTemplateName: workers
      launchTemplateData:
        imageId: ${image}
        iamInstanceProfile: {name: workers}
        securityGroupIds: [sg-0a11c0de00000b001]
        metadataOptions: {httpTokens: required}
        blockDeviceMappings:
          - deviceName: /dev/xvda
            ebs: {volumeSize: 30, volumeType: gp3, encrypted: true}
        userData:
          fn::toBase64: |
            #!/bin/sh
            systemctl enable --now worker

  fleet:
    type: aws-native:autoscaling:AutoScalingGroup
    properties:
      autoScalingGroupName: workers
      minSize: 2
      desiredCapacity: 4
      maxSize: 20
      vpcZoneIdentifier: [subnet-0a11c0de00000c001, subnet-0a11c0de00000c002]
      capacityRebalance: true
      mixedInstancesPolicy:
        instancesDistribution:
          onDemandBaseCapacity: 1
          onDemandPercentageAboveBaseCapacity: 20
          spotAllocationStrategy: price-capacity-optimized
        launchTemplate:
          launchTemplateSpecification:
            launchTemplateId: ${template.id}
            version: ${template.latestVersionNumber}
          overrides:
            - instanceRequirements:
                vCpuCount: {min: 2, max: 8}
                memoryMiB: {min: 4096}
                cpuManufacturers: [intel, amd]
      tags:
        - {key: service, value: workers, propagateAtLaunch: true}
      instanceRefresh:
        minHealthyPercentage: 100
        maxHealthyPercentage: 150
        skipMatching: true
        autoRollback: true
        alarmSpecification: {alarms: [workers-errors]}

  cpu:
    type: aws-native:autoscaling:ScalingPolicy
    properties:
      autoScalingGroupName: ${fleet.id}
      policyType: TargetTrackingScaling
      targetTrackingConfiguration:
        targetValue: 60
        predefinedMetricSpecification: {predefinedMetricType: ASGAverageCPUUtilization}

  monday:
    type: aws-native:autoscaling:ScheduledAction
    properties:
      autoScalingGroupName: ${fleet.id}
      recurrence: 0 7 * * MON
      timeZone: Europe/Berlin
      desiredCapacity: 10

outputs:
  group: ${fleet.id}
  version: ${template.latestVersionNumber}
