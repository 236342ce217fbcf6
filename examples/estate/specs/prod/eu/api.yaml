packages: {platform: ../../lib/platform.yaml}
config:
  build: {type: string, default: "101"}
  stage: {type: object}
  region: {type: object}
resources:
  api:
    type: platform:index:Service
    properties: {build: "${build}", stage: "${stage}", region: "${region}", instanceType: t3.medium}
