# A library that uses all that a component can have.
name: platform
description: Services, as the platform team runs them.
components:
  Service:
    description: An application and the fleet that serves it.
    inputs:
      image: {type: string}
      size: {type: integer, default: 2}
      zones: {type: array, items: {type: string}, default: [a]}
      watched: {type: boolean, default: false}
    variables:
      label: ${spec.name}-${image}
    resources:
      app:
        type: toy:deploy:App
        properties: {note: "${label}"}
      fleet:
        type: toy:compute:Fleet
        properties:
          image: ${image}
          capacity: ${size}
          zones: ${zones}
          apps: ["${app.name}"]
      watcher:
        type: toy:deploy:App
        enabled: ${watched}
        options: {dependsOn: ["${fleet}"]}
    schedules:
      night: {cron: "0 20 * * *", action: scale, resource: fleet, desired: 0}
    triggers:
      busy: {alarm: "${spec.name}-busy", action: scale, by: "${size}", reason: "${message.why}"}
    outputs:
      group: ${fleet.id}
      watcher: ${watcher.arn}
  Pair:
    inputs:
      image: {type: string}
    resources:
      side:
        type: Service
        forEach: {blue: 1, green: 3}
        properties: {image: "${image}", size: "${each.value}"}
    outputs:
      blue: ${side["blue"].group}
