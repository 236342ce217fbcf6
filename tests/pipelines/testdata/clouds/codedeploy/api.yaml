config:
  aws:region: eu-west-1
  image: {default: ami-1}
resources:
  app:
    type: aws:codedeploy:Application
    properties: {name: api}
  group:
    type: aws:codedeploy:DeploymentGroup
    properties:
      appName: ${app.id}
      deploymentGroupName: api
      serviceRoleArn: arn:aws:iam::123456789012:role/deploy
      ec2TagFilters: [{key: service, type: KEY_AND_VALUE, value: api}]
  release:
    type: specdrop:codedeploy:Deployment
    properties:
      appName: ${app.id}
      deploymentGroupName: ${group.id}
      revision: {s3Location: {bucket: builds, key: "${image}", bundleType: zip}}
