components:
  Service:
    inputs:
      build: {type: string}
      size: {type: integer}
    resources:
      template:
        type: aws-native:ec2:LaunchTemplate
        properties:
          launchTemplateData: {imageId: ami-0a11c0de00000a001, instanceType: t3.small}
      fleet:
        type: aws-native:autoscaling:AutoScalingGroup
        properties:
          launchTemplate: {launchTemplateId: "${template.id}", version: "${template.latestVersionNumber}"}
          vpcZoneIdentifier: [subnet-0a11c0de00000c001]
          minSize: ${size}
          maxSize: 12
      app:
        type: aws:codedeploy:Application
      group:
        type: aws:codedeploy:DeploymentGroup
        properties:
          appName: ${app.name}
          serviceRoleArn: arn:aws:iam::111122223333:role/codedeploy
          autoscalingGroups: ["${fleet.id}"]
      release:
        type: specdrop:codedeploy:Deployment
        properties:
          appName: ${app.name}
          deploymentGroupName: ${group.deploymentGroupName}
          revision:
            s3Location: {bucket: shop-builds, key: "${spec.name}/${build}.zip", bundleType: zip}
        options:
          rollout:
            bake: 12m
            checks:
              errors:
                metric: {namespace: Shop, name: Errors, dimensions: {Build: "${build}"}}
                per: {namespace: Shop, name: Requests}
                max: 0.01
