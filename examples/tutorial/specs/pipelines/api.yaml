pipeline:
  values: [image]
  stages:
    - {name: dev,     specs: [dev/api.yaml]}
    - {name: staging, specs: [staging/api.yaml], soak: 5s}
    - {name: prod,    specs: [prod/api.yaml], approval: true}
