aws:region: eu-west-1
region:
  image: ami-0a11c0de00000a001
  subnets: [subnet-0a11c0de00000c301, subnet-0a11c0de00000c302]
  securityGroups: [sg-0a11c0de00000b301]
  timeZone: Europe/Berlin
