config:
  aws:region: eu-west-1
  image:
    type: string
    default: {fn::invoke: {function: aws:ssm:getParameter, arguments: {name: /image}, return: value}}
  version: {default: "1"}
  sleeps: {default: false}
variables:
  token:
    fn::invoke:
      function: aws:secretsmanager/getSecretVersion:getSecretVersion
      arguments: {secretId: token, versionStage: AWSCURRENT, region: us-east-2}
resources:
  app:
    type: toy:deploy:App
    get: {id: app-1}
  route:
    type: toy:deploy:Route
    get: {id: route-1, state: {app: "${app.name}"}}
    options: {dependsOn: ["${fleet}"]}
  fleet:
    type: toy:compute:Fleet
    properties:
      image: ${image}
      userData: TOKEN=${token.secretString}
    options:
      rollout: {bake: 10m, alarms: [shop-5xx, latency, shop-5xx]}
policy:
  drift: correct
  onFailure: halt
  freeze: [{cron: "0 16 * * FRI", duration: 64h, timeZone: Europe/Berlin}]
schedules:
  night: {cron: "0 20 * * MON-FRI", timeZone: Europe/Berlin, enabled: "${sleeps}", action: scale, resource: fleet, min: 0, max: 0}
  morning: {cron: "0  7 * * MON-FRI", timeZone: UTC, action: scale, resource: fleet, reset: true}
  sale: {every: 90m, action: scale, resource: "*", byPercent: 12.5, reason: <sale>}
  repair: {every: 24h, action: sync, correct: yes}
  launch: {at: "2027-07-01T09:00", timeZone: Europe/Berlin, action: set, values: {version: 1.10, image: null}}
triggers:
  busy: {alarm: shop-backlog, state: ALARM, cooldown: 5m, action: scale, resource: fleet, by: 2}
  calm: {alarm: shop-backlog, state: OK, enabled: false, action: roll, resource: fleet}
  baked: {topic: images, match: {family: shop}, action: set, values: {image: "${message.imageId}", version: 1.10}}
  sized: {topic: sizes, action: scale, resource: fleet, min: 1, desired: "${message.size.steps[0]}", reason: "from ${message.family}"}
