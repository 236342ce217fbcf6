resources:
  fleet:
    type: spotinst:aws:Elastigroup
    properties:
      name: shop-web
      region: eu-west-1
      product: Linux/UNIX
      imageId: ami-00000001
      instanceTypesOndemand: t3.small
      instanceTypesSpots: [t3.small]
      securityGroups: [sg-00000001]
      subnetIds: [subnet-00000001]
      orientation: balanced
      fallbackToOndemand: true
      spotPercentage: 100
      minSize: 1
      desiredCapacity: 2
      maxSize: 4
      updatePolicy:
        shouldRoll: true
        rollConfig: {batchSizePercentage: 50, gracePeriod: 120}
outputs:
  fleetId: ${fleet.id}
