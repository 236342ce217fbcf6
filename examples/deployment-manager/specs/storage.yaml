name: storage
description: Two buckets through Deployment Manager, which shuts down after 2027-06-30.

config:
  gcp:project: shop-example
  location: {default: EU}

resources:
  storage:
    type: gcp:deploymentmanager:Deployment
    properties:
      name: shop-storage
      labels:
        - {key: team, value: shop}
      deletePolicy: ABANDON # The buckets outlive the deployment.
      target:
        config:
          # The template and its schema are read from files/.
          content: |
            imports:
              - path: bucket.jinja
            resources:
              - name: shop-example-assets
                type: storage.v1.bucket
                properties: {location: ${location}}
              - name: shop-example-logs
                type: bucket.jinja
                properties: {location: ${location}, keepDays: 30}
            outputs:
              - name: assets
                value: $(ref.shop-example-assets.selfLink)

outputs:
  assets: ${storage.outputs.assets}
