config:
  aws:region: eu-west-1
  image: {default: ami-1}
resources:
  template:
    type: aws-native:ec2:LaunchTemplate
    properties:
      launchTemplateName: api
      launchTemplateData: {imageId: "${image}", instanceType: t3.small}
  fleet:
    type: aws-native:autoscaling:AutoScalingGroup
    properties:
      autoScalingGroupName: api
      launchTemplate: {launchTemplateId: "${template.id}", version: "${template.latestVersionNumber}"}
      vpcZoneIdentifier: [subnet-1]
      minSize: 1
      maxSize: 2
      instanceRefresh: {}
