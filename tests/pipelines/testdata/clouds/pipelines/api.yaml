# One release across all four services, over five days.
pipeline:
  values: [image]
  stages:
    - {name: spot, specs: [spot/api.yaml], soak: 24h}
    - {name: autoscaling, specs: [autoscaling/api.yaml], soak: 24h}
    - {name: codedeploy, specs: [codedeploy/api.yaml], soak: 48h, approval: true}
    - {name: google, specs: [google/api.yaml], soak: 24h}
triggers:
  baked: {topic: images, match: {family: shop}, action: set, values: {image: "${message.imageId}"}}
