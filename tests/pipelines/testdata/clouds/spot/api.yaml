config:
  aws:region: eu-west-1
  image: {default: ami-1}
resources:
  fleet:
    type: spotinst:aws:Elastigroup
    options: {rollout: {alarms: [spot]}}
    properties:
      name: spot
      product: Linux/UNIX
      imageId: ${image}
      instanceTypesOndemand: t3.small
      instanceTypesSpots: [t3.small]
      securityGroups: [sg-1]
      subnetIds: [subnet-1]
      orientation: balanced
      fallbackToOndemand: true
      spotPercentage: 100
      minSize: 0
      desiredCapacity: 2
      maxSize: 8
      updatePolicy: {shouldRoll: true, rollConfig: {batchSizePercentage: 50}}
