# A member of ../pipeline.yaml, which sets the image.
config:
  aws:region: eu-west-1
  image: {type: string, default: ami-0a11c0de00000a001}
resources:
  fleet:
    type: spotinst:aws:Elastigroup
    properties:
      name: api-staging
      product: Linux/UNIX
      imageId: ${image}
      instanceTypesOndemand: m5.large
      instanceTypesSpots: [m5.large, m6i.large]
      securityGroups: [sg-0a11c0de00000b001]
      subnetIds: [subnet-0a11c0de00000c001]
      orientation: balanced
      fallbackToOndemand: true
      spotPercentage: 100
      minSize: 2
      desiredCapacity: 2
      maxSize: 4
      updatePolicy: {shouldRoll: true, rollConfig: {batchSizePercentage: 50}}
    options:
      rollout: {alarms: [api-staging-5xx]}
