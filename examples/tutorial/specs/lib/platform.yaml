# A library: the service is written once, here, and each environment uses it.
components:
  Service:
    inputs:
      image: {type: string}
      size: {type: integer, default: 1}
      checks: {type: object, default: {}}
    resources:
      template:
        type: aws-native:ec2:LaunchTemplate
        properties:
          launchTemplateData: {imageId: "${image}", instanceType: t3.micro}
      fleet:
        type: aws-native:autoscaling:AutoScalingGroup
        properties:
          launchTemplate: {launchTemplateId: "${template.id}", version: "${template.latestVersionNumber}"}
          vpcZoneIdentifier: [subnet-0a11c0de00000c001]
          minSize: ${size}
          maxSize: 8
          instanceRefresh: {minHealthyPercentage: 50}
        options:
          rollout: {checks: "${checks}"}
