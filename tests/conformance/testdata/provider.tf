terraform {
  required_providers {
    aws = {
      source  = "registry.terraform.io/hashicorp/aws"
      version = "6.46.0"
    }
  }
}

variable "endpoint" {
  type = string
}

# Each configuration is applied as it is, and then with this set.
variable "changed" {
  type = bool
}

provider "aws" {
  region      = "eu-west-1"
  access_key  = "test"
  secret_key  = "test"
  max_retries = 1

  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_region_validation      = true
  skip_requesting_account_id  = true

  endpoints {
    autoscaling = var.endpoint
    codedeploy  = var.endpoint
    ec2         = var.endpoint
    iam         = var.endpoint
    sts         = var.endpoint
  }
}
