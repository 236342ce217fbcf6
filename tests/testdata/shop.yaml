config:
  aws:region: eu-west-1
  gcp:project: shop-test
resources:
  app:
    type: aws:codedeploy:Application
    properties: {name: shop}
  web:
    type: aws:codedeploy:DeploymentGroup
    properties:
      appName: ${app.name}
      deploymentGroupName: web
      serviceRoleArn: arn:aws:iam::111122223333:role/codedeploy
      deploymentConfigName: CodeDeployDefault.HalfAtATime
  assets:
    type: gcp:deploymentmanager:Deployment
    properties:
      name: shop-assets
      target:
        config:
          content: |
            resources:
              - name: shop-test-assets
                type: storage.v1.bucket
                properties: {storageClass: STANDARD}
