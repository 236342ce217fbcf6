name: checkout
description: A Lambda canary. A fifth of the calls go to the new version for ten minutes, under an alarm.

config:
  aws:region: eu-west-1
  # Change the two together: currentVersion is where the alias points before the deployment.
  currentVersion: {type: string, default: "11"}
  targetVersion: {type: string, default: "12"}

resources:
  app:
    type: aws:codedeploy:Application
    properties:
      name: shop-checkout
      computePlatform: Lambda

  # It has no name, so that a change can make a new config beside the one in use.
  canary:
    type: aws:codedeploy:DeploymentConfig
    properties:
      computePlatform: Lambda
      trafficRoutingConfig:
        type: TimeBasedCanary
        timeBasedCanary: {percentage: 20, interval: 10}

  group:
    type: aws:codedeploy:DeploymentGroup
    properties:
      appName: ${app.name}
      deploymentGroupName: live
      serviceRoleArn: arn:aws:iam::111122223333:role/codedeploy-lambda
      deploymentConfigName: ${canary.deploymentConfigName}
      alarmConfiguration: {enabled: true, alarms: [shop-checkout-errors]}
      autoRollbackConfiguration:
        enabled: true
        events: [DEPLOYMENT_FAILURE, DEPLOYMENT_STOP_ON_ALARM, DEPLOYMENT_STOP_ON_REQUEST]

  release:
    type: specdrop:codedeploy:Deployment
    properties:
      appName: ${app.name}
      deploymentGroupName: ${group.deploymentGroupName}
      revision:
        appSpecContent:
          content: |
            version: 0.0
            Resources:
              - checkout:
                  Type: AWS::Lambda::Function
                  Properties:
                    Name: shop-checkout
                    Alias: live
                    CurrentVersion: "${currentVersion}"
                    TargetVersion: "${targetVersion}"

outputs:
  deploymentId: ${release.deploymentId}
