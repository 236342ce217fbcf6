packages: {platform: ../../lib/platform.yaml}
config:
  build: {type: string, default: "204"}
  stage: {type: object}
  region: {type: object}
resources:
  web:
    type: platform:index:Service
    properties: {build: "${build}", stage: "${stage}", region: "${region}"}
