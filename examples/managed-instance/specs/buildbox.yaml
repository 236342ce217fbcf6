name: buildbox
description: One build machine on spot capacity that keeps its disks, and sleeps at weekends.

config:
  aws:region: eu-west-1
  image: {type: string, default: ami-0b11c0de00000a001}

resources:
  box:
    type: spotinst:aws:ManagedInstance
    properties:
      name: buildbox
      product: Linux/UNIX
      imageId: ${image}
      instanceTypes: [m6i.xlarge, m6a.xlarge, m5.xlarge]
      preferredType: m6i.xlarge
      fallbackToOndemand: true
      vpcId: vpc-0b11c0de00000f001
      subnetIds: [subnet-0b11c0de00000c001]
      securityGroupIds: [sg-0b11c0de00000b001]
      metadataOptions: {httpTokens: required}
      persistBlockDevices: true
      persistPrivateIp: true
      blockDevicesMode: reattach
      blockDeviceMappings:
        - deviceName: /dev/xvdb
          ebs: {volumeType: gp3, volumeSize: 200, throughput: 250, encrypted: true}
      # A new image replaces the instance, which keeps its data volume and address.
      managedInstanceAction: {type: recycle}
      scheduledTasks:
        - {taskType: pause, cronExpression: 0 20 * * 5}
        - {taskType: resume, cronExpression: 0 6 * * 1}

outputs:
  boxId: ${box.id}
