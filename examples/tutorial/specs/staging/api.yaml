packages: {platform: ../lib/platform.yaml}
config:
  aws:region: eu-west-1
  image: {type: string, default: ami-100}
resources:
  api:
    type: platform:index:Service
    properties:
      image: ${image}
      size: 2
      checks:
        # A Lambda function that tests the new instances. A real one has a fixed name.
        # In the sandbox, a function with "failing" in its name fails, so the image decides.
        smoke: {function: "smoke-${image}"}
