name: platform
description: The nodes of an EKS cluster on Spot Ocean, with a separate group for batch jobs.

config:
  aws:region: eu-west-1
  image: {type: string, default: ami-0a11c0de00000a001}

resources:
  cluster:
    type: spotinst:aws:Ocean
    properties:
      name: platform
      controllerId: platform
      minSize: 2 # Ocean's autoscaler sets the size from here on, and no edit undoes that.
      maxSize: 40
      imageId: ${image}
      subnetIds: [subnet-0a11c0de00000c001, subnet-0a11c0de00000c002]
      securityGroups: [sg-0a11c0de00000b001]
      iamInstanceProfile: platform-node
      userData: |
        #!/bin/sh
        /etc/eks/bootstrap.sh platform
      instanceMetadataOptions: {httpTokens: required, httpPutResponseHopLimit: 2}
      blockDeviceMappings:
        - deviceName: /dev/xvda
          ebs: {volumeType: gp3, volumeSize: 80, throughput: 250, encrypted: true}
      filters: {architectures: [x86_64], minVcpu: 2, maxVcpu: 16, excludeMetal: true}
      autoscaler: {autoscaleIsEnabled: true, autoscaleIsAutoConfig: true}
      tags:
        - {key: team, value: platform}
      updatePolicy:
        shouldRoll: true
        autoApplyTags: true
        rollConfig: {batchSizePercentage: 25, respectPdb: true}

  # It takes the cluster's image, so the cluster's roll brings it a new one.
  batch:
    type: spotinst:aws:OceanLaunchSpec
    properties:
      oceanId: ${cluster.id}
      name: batch
      instanceTypes: [c6i.2xlarge, c6a.2xlarge, c5.2xlarge]
      userData: |
        #!/bin/sh
        /etc/eks/bootstrap.sh platform --kubelet-extra-args \
          '--node-labels=workload=batch --register-with-taints=workload=batch:NoSchedule'
      labels:
        - {key: workload, value: batch}
      taints:
        - {key: workload, value: batch, effect: NoSchedule}
      resourceLimits:
        - maxInstanceCount: 20
      createOptions: {initialNodes: 2}
      updatePolicy:
        shouldRoll: true
        rollConfig: {batchSizePercentage: 50, respectPdb: true}

outputs:
  clusterId: ${cluster.id}
  batchId: ${batch.id}
