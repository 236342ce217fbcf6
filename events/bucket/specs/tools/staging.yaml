config:
  aws:region: us-east-1
  image: {default: ami-0a11c0de00000e001}

resources:
  template:
    type: aws-native:ec2:LaunchTemplate
    properties:
      launchTemplateName: tools-staging
      launchTemplateData: {imageId: "${image}", instanceType: t3.small}
