resource "aws_launch_template" "web" {
  name                   = "web"
  image_id               = var.changed ? "ami-2" : "ami-1"
  instance_type          = "m5.large"
  user_data              = base64encode("#!/bin/sh\necho '<up> & running'\n")
  vpc_security_group_ids = ["sg-1", "sg-2"]
  update_default_version = true
  tags                   = var.changed ? { team = "checkout" } : { team = "web", trial = "yes" }

  block_device_mappings {
    device_name = "/dev/xvda"
    ebs {
      volume_size = 20
      volume_type = "gp3"
      encrypted   = true
    }
  }

  metadata_options {
    http_tokens = "required"
  }

  tag_specifications {
    resource_type = "instance"
    tags          = { role = "web" }
  }
}

resource "aws_autoscaling_group" "web" {
  name                    = "web"
  min_size                = var.changed ? 3 : 2
  max_size                = 6
  vpc_zone_identifier     = ["subnet-1", "subnet-2"]
  target_group_arns       = ["arn:aws:elasticloadbalancing:eu-west-1:123456789012:targetgroup/${var.changed ? "front" : "web"}/1"]
  enabled_metrics         = var.changed ? ["GroupMaxSize"] : ["GroupMinSize"]
  suspended_processes     = var.changed ? [] : ["AZRebalance"]
  termination_policies    = var.changed ? [] : ["OldestInstance"]
  max_instance_lifetime   = var.changed ? 0 : 86400
  default_instance_warmup = 30

  # Waiting would ask Elastic Load Balancing, which the sandbox lacks, about the target group.
  wait_for_capacity_timeout = "0"

  launch_template {
    id      = aws_launch_template.web.id
    version = aws_launch_template.web.latest_version
  }

  dynamic "instance_maintenance_policy" {
    for_each = var.changed ? [] : [120]
    content {
      min_healthy_percentage = 90
      max_healthy_percentage = instance_maintenance_policy.value
    }
  }

  instance_refresh {
    strategy = "Rolling"
    preferences {
      min_healthy_percentage = 50
    }
  }

  warm_pool {
    min_size = var.changed ? 2 : 1
  }

  tag {
    key                 = var.changed ? "owner" : "team"
    value               = "web"
    propagate_at_launch = true
  }
}

resource "aws_autoscaling_group" "mixed" {
  name               = "mixed"
  min_size           = 1
  max_size           = 2
  availability_zones = ["eu-west-1a"]
  force_delete       = true

  mixed_instances_policy {
    instances_distribution {
      on_demand_percentage_above_base_capacity = var.changed ? 20 : 50
      spot_allocation_strategy                 = "price-capacity-optimized"
    }
    launch_template {
      launch_template_specification {
        launch_template_id = aws_launch_template.web.id
      }
      override {
        instance_requirements {
          cpu_manufacturers = ["amd", "intel"]
          memory_mib {
            min = 4096
          }
          vcpu_count {
            min = var.changed ? 4 : 2
          }
        }
      }
    }
  }
}

resource "aws_autoscaling_lifecycle_hook" "drain" {
  name                   = "drain"
  autoscaling_group_name = aws_autoscaling_group.web.name
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  heartbeat_timeout      = var.changed ? 120 : 60
}

resource "aws_autoscaling_policy" "cpu" {
  name                   = "cpu"
  autoscaling_group_name = aws_autoscaling_group.web.name
  policy_type            = "TargetTrackingScaling"

  target_tracking_configuration {
    target_value = var.changed ? 62.5 : 50
    predefined_metric_specification {
      predefined_metric_type = "ASGAverageCPUUtilization"
    }
  }
}

resource "aws_autoscaling_schedule" "night" {
  scheduled_action_name  = "night"
  autoscaling_group_name = aws_autoscaling_group.web.name
  recurrence             = var.changed ? "0 23 * * *" : "0 22 * * *"
  time_zone              = "Europe/Berlin"
  min_size               = 1
  max_size               = 6
  desired_capacity       = 2
}

resource "aws_autoscaling_notification" "errors" {
  group_names   = [aws_autoscaling_group.web.name]
  topic_arn     = "arn:aws:sns:eu-west-1:123456789012:fleet"
  notifications = [var.changed ? "autoscaling:EC2_INSTANCE_TERMINATE_ERROR" : "autoscaling:EC2_INSTANCE_LAUNCH_ERROR"]
}
