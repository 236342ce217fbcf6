config:
  gcp:project: shop-test
  image: {default: ami-1}
resources:
  assets:
    type: gcp:deploymentmanager:Deployment
    properties:
      name: api
      target:
        config:
          content: "resources: [{name: vm, type: compute.v1.instance, properties: {image: ${image}}}]"
