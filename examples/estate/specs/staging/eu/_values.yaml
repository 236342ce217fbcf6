aws:region: eu-west-1
region:
  image: ami-0a11c0de00000a001
  subnets: [subnet-0a11c0de00000c201, subnet-0a11c0de00000c202]
  securityGroups: [sg-0a11c0de00000b201]
  timeZone: Europe/Berlin
