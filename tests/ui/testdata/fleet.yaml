config:
  aws:region: eu-west-1
  image: {type: string, default: ami-0a11c0de00000a001}
resources:
  fleet:
    type: spotinst:aws:Elastigroup
    properties:
      product: Linux/UNIX
      imageId: ${image}
      instanceTypesOndemand: t3.small
      instanceTypesSpots: [t3.small]
      securityGroups: [sg-0a11c0de00000b001]
      subnetIds: [subnet-0a11c0de00000c001]
      orientation: balanced
      fallbackToOndemand: true
      spotPercentage: 100
      minSize: 2
      desiredCapacity: 8
      maxSize: 16
      updatePolicy: {shouldRoll: true, rollConfig: {batchSizePercentage: 10}}
