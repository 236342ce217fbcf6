aws:region: eu-west-1
region:
  image: ami-0a11c0de00000a001
  subnets: [subnet-0a11c0de00000c101, subnet-0a11c0de00000c102]
  securityGroups: [sg-0a11c0de00000b101]
  timeZone: Europe/Berlin
