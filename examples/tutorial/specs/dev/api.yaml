packages: {platform: ../lib/platform.yaml}
config:
  aws:region: eu-west-1
  image: {type: string, default: ami-100}
resources:
  api:
    type: platform:index:Service
    properties: {image: "${image}"}
