name: etl
description: An EMR cluster whose task nodes run on spot capacity.

config:
  aws:region: eu-west-1

resources:
  cluster:
    type: spotinst:aws:MrScalar
    properties:
      name: etl
      strategy: new
      releaseLabel: emr-7.1.0
      applications: [{name: Spark}]
      availabilityZones: ["eu-west-1a:subnet-0e11c0de00000c001"]
      jobFlowRole: EMR_EC2_DefaultRole
      serviceRole: EMR_DefaultRole
      keepJobFlowAlive: true
      masterInstanceTypes: [m5.xlarge]
      masterLifecycle: ON_DEMAND
      coreInstanceTypes: [r5.xlarge]
      coreLifecycle: ON_DEMAND
      coreDesiredCapacity: 2
      taskInstanceTypes: [r5.xlarge, r5a.xlarge]
      taskLifecycle: SPOT
      taskDesiredCapacity: 4
      taskMaxSize: 20

outputs:
  clusterId: ${cluster.outputClusterId}
