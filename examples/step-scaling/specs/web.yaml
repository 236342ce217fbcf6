name: web
description: An Auto Scaling group in its own target group, which two alarms scale in steps. A third alarm watches its rolls.

config:
  aws:region: eu-west-1
  image: {type: string, default: ami-0a11c0de00000a001}
  # The end of the ARN of the load balancer whose listener forwards to the output `targetGroup`.
  loadBalancer: {type: string, default: app/shop/50dc6c495c0c9188}

resources:
  targets:
    type: aws-native:elasticloadbalancingv2:TargetGroup
    properties:
      protocol: HTTP
      port: 8080
      vpcId: vpc-0a11c0de
      healthCheckPath: /health
      targetGroupAttributes:
        - {key: deregistration_delay.timeout_seconds, value: "30"}

  template:
    type: aws-native:ec2:LaunchTemplate
    properties:
      launchTemplateData:
        imageId: ${image}
        instanceType: t3.small
        monitoring: {enabled: true}  # A value each minute, for the alarms.

  fleet:
    type: aws-native:autoscaling:AutoScalingGroup
    properties:
      minSize: 2
      maxSize: 12
      vpcZoneIdentifier: [subnet-0a11c0de00000c001, subnet-0a11c0de00000c002]
      launchTemplate: {launchTemplateId: "${template.id}", version: $Latest}
      targetGroupArns: ["${targets.targetGroupArn}"]
      healthCheckType: ELB
      healthCheckGracePeriod: 120
      instanceRefresh: {}
    options:
      rollout: {alarms: [web-5xx]}

  scaleOut:
    type: aws-native:autoscaling:ScalingPolicy
    properties:
      autoScalingGroupName: ${fleet.id}
      policyType: StepScaling
      adjustmentType: ChangeInCapacity
      stepAdjustments:  # The bounds count from the alarm's threshold.
        - {metricIntervalLowerBound: 0, metricIntervalUpperBound: 20, scalingAdjustment: 1}
        - {metricIntervalLowerBound: 20, scalingAdjustment: 3}

  scaleIn:
    type: aws-native:autoscaling:ScalingPolicy
    properties:
      autoScalingGroupName: ${fleet.id}
      policyType: StepScaling
      adjustmentType: ChangeInCapacity
      stepAdjustments:
        - {metricIntervalUpperBound: 0, scalingAdjustment: -1}

  busy:
    type: aws-native:cloudwatch:Alarm
    properties:
      namespace: AWS/EC2
      metricName: CPUUtilization
      dimensions: [{name: AutoScalingGroupName, value: "${fleet.id}"}]
      statistic: Average
      period: 60
      evaluationPeriods: 3
      comparisonOperator: GreaterThanThreshold
      threshold: 60
      alarmActions: ["${scaleOut.arn}"]
    options:
      dependsOn: ["${fleet}"]  # In a replacement, stay with the old group until the new one serves.

  idle:
    type: aws-native:cloudwatch:Alarm
    properties:
      namespace: AWS/EC2
      metricName: CPUUtilization
      dimensions: [{name: AutoScalingGroupName, value: "${fleet.id}"}]
      statistic: Average
      period: 300
      evaluationPeriods: 3
      comparisonOperator: LessThanThreshold
      threshold: 20
      alarmActions: ["${scaleIn.arn}"]
    options:
      dependsOn: ["${fleet}"]

  errors:
    type: aws-native:cloudwatch:Alarm
    properties:
      alarmName: web-5xx
      namespace: AWS/ApplicationELB
      metricName: HTTPCode_Target_5XX_Count
      dimensions:
        - {name: LoadBalancer, value: "${loadBalancer}"}
        - {name: TargetGroup, value: "${targets.targetGroupFullName}"}
      statistic: Sum
      period: 60
      evaluationPeriods: 2
      comparisonOperator: GreaterThanThreshold
      threshold: 10
      treatMissingData: notBreaching

outputs:
  group: ${fleet.id}
  targetGroup: ${targets.targetGroupArn}
