name: shop
description: A web tier on Spot, with its CodeDeploy group and a bucket on Google Cloud.

config:
  aws:region: eu-west-1
  gcp:project: shop-example
  image: {type: string, default: ami-0a11c0de00000a001}

resources:
  app:
    type: aws:codedeploy:Application
    properties:
      name: shop

  web:
    type: aws:codedeploy:DeploymentGroup
    properties:
      appName: ${app.name}
      deploymentGroupName: web
      serviceRoleArn: arn:aws:iam::111122223333:role/codedeploy
      deploymentConfigName: CodeDeployDefault.HalfAtATime
      ec2TagFilters:
        - {key: service, type: KEY_AND_VALUE, value: shop}

  fleet:
    type: spotinst:aws:Elastigroup
    properties:
      name: shop-web
      product: Linux/UNIX
      imageId: ${image}
      instanceTypesOndemand: t3.small
      instanceTypesSpots: [t3.small, t3a.small]
      securityGroups: [sg-0a11c0de00000b001]
      subnetIds: [subnet-0a11c0de00000c001]
      orientation: balanced
      fallbackToOndemand: true
      spotPercentage: 100
      minSize: 2
      desiredCapacity: 4
      maxSize: 8
      tags:
        - {key: service, value: shop}
      updatePolicy:
        shouldRoll: true
        rollConfig: {batchSizePercentage: 25, gracePeriod: 120}

  assets:
    type: gcp:deploymentmanager:Deployment
    properties:
      name: shop-assets
      target:
        config:
          content: |
            resources:
              - name: shop-example-assets
                type: storage.v1.bucket
                properties: {location: EU}

outputs:
  fleetId: ${fleet.id}
