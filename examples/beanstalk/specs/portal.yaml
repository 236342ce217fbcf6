name: portal
description: The instances of an existing Elastic Beanstalk environment, on spot capacity.

config:
  aws:region: eu-west-1

resources:
  portal:
    type: spotinst:aws:Beanstalk
    properties:
      name: portal
      beanstalkEnvironmentName: portal-live
      product: Linux/UNIX
      instanceTypesSpots: [t3.medium, t3a.medium]
      minSize: 2
      desiredCapacity: 2
      maxSize: 6
      deploymentPreferences: {automaticRoll: true, batchSizePercentage: 50, gracePeriod: 180}
