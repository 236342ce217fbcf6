description: What every service is made of. An edit here reaches each spec that uses it.

components:
  Service:
    description: An Auto Scaling group that runs one build. The spec's file name is the service's name.
    inputs:
      build: {type: string}
      stage: {type: object, description: "name, minSize, maxSize and officeHours"}
      region: {type: object, description: "image, subnets, securityGroups and timeZone"}
      instanceType: {type: string, default: t3.small}

    # No resource has a name of its own, so each gets one that is derived from the spec's path.
    resources:
      template:
        type: aws-native:ec2:LaunchTemplate
        properties:
          launchTemplateData:
            imageId: ${region.image}
            instanceType: ${instanceType}
            iamInstanceProfile: {name: "shop-${spec.name}"}
            securityGroupIds: ${region.securityGroups}
            metadataOptions: {httpTokens: required}

      fleet:
        type: aws-native:autoscaling:AutoScalingGroup
        properties:
          launchTemplate:
            launchTemplateId: ${template.id}
            version: ${template.latestVersionNumber}
          vpcZoneIdentifier: ${region.subnets}
          minSize: ${stage.minSize}
          maxSize: ${stage.maxSize}
          instanceRefresh: {minHealthyPercentage: 100, maxHealthyPercentage: 200}
          tags:
            - {key: service, value: "${spec.name}", propagateAtLaunch: true}
            - {key: stage, value: "${stage.name}", propagateAtLaunch: true}

      cpu:
        type: aws-native:autoscaling:ScalingPolicy
        properties:
          autoScalingGroupName: ${fleet.id}
          policyType: TargetTrackingScaling
          targetTrackingConfiguration:
            targetValue: 60
            predefinedMetricSpecification: {predefinedMetricType: ASGAverageCPUUtilization}

      app:
        type: aws:codedeploy:Application

      group:
        type: aws:codedeploy:DeploymentGroup
        properties:
          appName: ${app.name}
          serviceRoleArn: arn:aws:iam::111122223333:role/codedeploy
          autoscalingGroups: ["${fleet.id}"]
          autoRollbackConfiguration:
            enabled: true
            events: [DEPLOYMENT_FAILURE, DEPLOYMENT_STOP_ON_REQUEST]

      release:
        type: specdrop:codedeploy:Deployment
        properties:
          appName: ${app.name}
          deploymentGroupName: ${group.deploymentGroupName}
          revision:
            s3Location:
              bucket: shop-example-builds-${aws:region}
              key: ${spec.name}/${build}.zip
              bundleType: zip

    schedules:
      open:
        enabled: ${stage.officeHours}
        cron: 0 7 * * MON-FRI
        timeZone: ${region.timeZone}
        action: scale
        resource: fleet
        reset: true
      close:
        enabled: ${stage.officeHours}
        cron: 0 20 * * MON-FRI
        timeZone: ${region.timeZone}
        action: scale
        resource: fleet
        min: 0
        max: 0

    outputs:
      fleet: ${fleet.id}
