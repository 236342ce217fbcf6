packages: {platform: ../../lib/platform.yaml}
config:
  build: {type: string, default: "37"}
  stage: {type: object}
  region: {type: object}
resources:
  worker:
    type: platform:index:Service
    properties: {build: "${build}", stage: "${stage}", region: "${region}", instanceType: c6i.large}
