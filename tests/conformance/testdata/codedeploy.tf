resource "aws_codedeploy_app" "shop" {
  name = "shop"
  tags = var.changed ? { team = "checkout" } : { team = "web", trial = "yes" }
}

resource "aws_codedeploy_deployment_config" "careful" {
  deployment_config_name = var.changed ? "careful-90" : "careful-75"

  minimum_healthy_hosts {
    type  = "FLEET_PERCENT"
    value = var.changed ? 90 : 75
  }

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_codedeploy_deployment_group" "web" {
  app_name               = aws_codedeploy_app.shop.name
  deployment_group_name  = "web"
  deployment_config_name = aws_codedeploy_deployment_config.careful.id
  service_role_arn       = "arn:aws:iam::123456789012:role/deploy"
  autoscaling_groups     = [aws_autoscaling_group.web.name]
  tags                   = { stage = var.changed ? "live" : "trial" }

  ec2_tag_filter {
    type  = "KEY_AND_VALUE"
    key   = "role"
    value = var.changed ? "front" : "web"
  }

  auto_rollback_configuration {
    enabled = true
    events  = var.changed ? ["DEPLOYMENT_FAILURE"] : ["DEPLOYMENT_FAILURE", "DEPLOYMENT_STOP_ON_ALARM"]
  }

  dynamic "alarm_configuration" {
    for_each = var.changed ? [] : ["errors"]
    content {
      enabled = true
      alarms  = [alarm_configuration.value]
    }
  }

  dynamic "trigger_configuration" {
    for_each = var.changed ? ["failures"] : []
    content {
      trigger_name       = trigger_configuration.value
      trigger_events     = ["DeploymentFailure"]
      trigger_target_arn = "arn:aws:sns:eu-west-1:123456789012:deploys"
    }
  }
}
