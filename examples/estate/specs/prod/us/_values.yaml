aws:region: us-east-1
region:
  image: ami-0a11c0de00000a002
  subnets: [subnet-0a11c0de00000c401, subnet-0a11c0de00000c402]
  securityGroups: [sg-0a11c0de00000b401]
  timeZone: America/New_York
