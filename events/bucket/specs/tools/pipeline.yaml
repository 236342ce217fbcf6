description: The pipeline that the samples of a release are about.

pipeline:
  values: [image]
  stages:
    - {name: dev, specs: [tools/dev.yaml]}
    - {name: staging, specs: [tools/staging.yaml], approval: true}
    - {name: prod, specs: [tools/prod.yaml]}

triggers:
  baked: {topic: images, match: {family: tools}, action: set, values: {image: "${message.imageId}"}}
