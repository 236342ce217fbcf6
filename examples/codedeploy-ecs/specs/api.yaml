name: api
description: Blue/green on ECS. Traffic moves to each new task definition a tenth at a time.

config:
  aws:region: eu-west-1
  taskDefinition: {type: string, default: "arn:aws:ecs:eu-west-1:111122223333:task-definition/shop-api:7"}

resources:
  app:
    type: aws:codedeploy:Application
    properties:
      name: shop-api
      computePlatform: ECS

  group:
    type: aws:codedeploy:DeploymentGroup
    properties:
      appName: ${app.name}
      deploymentGroupName: production
      serviceRoleArn: arn:aws:iam::111122223333:role/codedeploy-ecs
      deploymentConfigName: CodeDeployDefault.ECSLinear10PercentEvery1Minutes
      ecsService: {clusterName: shop, serviceName: api}
      loadBalancerInfo:
        targetGroupPairInfo:
          targetGroups: [{name: shop-api-blue}, {name: shop-api-green}]
          prodTrafficRoute:
            listenerArns:
              - arn:aws:elasticloadbalancing:eu-west-1:111122223333:listener/app/shop/50dc6c495c0c9188/f2f7dc8efc522ab2
      blueGreenDeploymentConfig:
        deploymentReadyOption: {actionOnTimeout: CONTINUE_DEPLOYMENT}
        terminateBlueInstancesOnDeploymentSuccess: {action: TERMINATE, terminationWaitTimeInMinutes: 5}
      autoRollbackConfiguration:
        enabled: true
        events: [DEPLOYMENT_FAILURE, DEPLOYMENT_STOP_ON_REQUEST]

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
              - TargetService:
                  Type: AWS::ECS::Service
                  Properties:
                    TaskDefinition: "${taskDefinition}"
                    LoadBalancerInfo: {ContainerName: api, ContainerPort: 8080}

outputs:
  deploymentId: ${release.deploymentId}
