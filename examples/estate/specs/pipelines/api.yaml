description: Takes a build of the API to production. Start a release with `specdrop set pipelines/api.yaml build=102`.

pipeline:
  values: [build]
  stages:
    - {name: dev, specs: ["dev/**/api.yaml"]}
    - {name: staging, specs: ["staging/**/api.yaml"], soak: 30m}
    - {name: prod, specs: ["prod/**/api.yaml"], approval: true, atOnce: 1, soak: 2h}

triggers:
  built: {topic: builds, match: {service: api}, action: set, values: {build: "${message.build}"}}
