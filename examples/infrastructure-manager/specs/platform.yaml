name: platform
description: Two Terraform modules that Infrastructure Manager applies, one after the other.

config:
  gcp:project: shop-example

variables:
  account: projects/shop-example/serviceAccounts/infra@shop-example.iam.gserviceaccount.com

resources:
  network:
    type: specdrop:inframanager:Deployment
    properties:
      name: shop-network
      location: europe-west1
      serviceAccount: ${account}
      terraformBlueprint:
        gitSource:
          repo: https://git.example.com/shop/modules.git
          directory: network
          ref: 3f2a9c1e5b7d4068a1c3e5f7092b4d6f8a0c2e41 # A commit id pins the source.
        inputValues:
          network_name: shop
          regions: [europe-west1, europe-west4]

  database:
    type: specdrop:inframanager:Deployment
    properties:
      name: shop-database
      location: europe-west1
      serviceAccount: ${account}
      labels: {team: shop}
      deletePolicy: ABANDON # The database outlives the deployment.
      terraformBlueprint:
        gcsSource: gs://shop-example-modules/database.zip#1766620800000000
        inputValues:
          network: ${network.outputs.network_name}
          disk_gb: 100

outputs:
  databaseRevision: ${database.latestRevision}
