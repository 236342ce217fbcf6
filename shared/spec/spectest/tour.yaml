name: shop
runtime: yaml
description: Läden und 店 🛒
config:
  aws:region: eu-west-1
  gcp:project: {value: shop-prod}
  image: {type: string, default: ami-1}
  size: {type: integer, default: "2"}
  zones: {type: List<String>, default: [a, b]}
  password: {secret: true, default: hunter2}
variables:
  common: &common
    region: ${aws:region}
    monitored: yes
  script:
    fn::invoke:
      function: std:file
      arguments: {input: ./files/boot.sh}
      return: result
resources:
  app:
    type: toy:deploy/app:App
    name: storefront
    properties: {name: shop}
    options: {protect: true, retainOnDelete: "true", import: app-1}
  canary:
    type: TOY:compute:fleet
    properties:
      <<: *common
      imageId: ${image}
      minSize: ${size}
      maxSize: "4"
      price: 0.50
      tier: 3
      market: spot
      apps: [shop]
      zones: ${zones}
      userData: {fn::toBase64: "${script}"}
      labels: {"$ref": "$${HOME}", "${image}": 1.10}
      tags:
        - {tagKey: port, value: "port-${app.port}"}
        - key: zone
          value: {fn::select: [0, {fn::split: [":", "${app.arn}"]}]}
      agent: {server: "agent:${password}@host", password: swordfish}
      extra: {list: [1, true, null], json: {fn::toJSON: {id: "${app.id}"}}}
      name: null
    options:
      rollout: {bake: 600s}
  fleet:
    type: toy:compute:Fleet
    properties: ${common}
    options:
      dependsOn: ["${canary}"]
      ignoreChanges: [minSize, agent.server]
      customTimeouts: {create: 1h, update: 90m, delete: 30s}
outputs:
  canaryId: ${canary.id}
  token: ${app.token}
policy:
  approval: always
