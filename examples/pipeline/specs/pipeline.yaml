# Start a release with: specdrop set pipeline.yaml image=ami-0a11c0de00000a002 --wait
pipeline:
  values: [image]
  stages:
    - {name: staging, specs: ["staging/*"], soak: 3s} # Short, for the demo. A real soak takes minutes or hours.
    - {name: prod, specs: ["prod/*"], approval: true, atOnce: 1}
triggers:
  baked: {topic: images, match: {family: api}, action: set, values: {image: "${message.imageId}"}}
