package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/specdrop/specdrop/tests/rig"
)

func deploymentGroups(app string, count int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "resources:\n  app: {type: aws:codedeploy:Application, properties: {name: %s}}\n", app)
	for i := range count {
		fmt.Fprintf(&text, `  web-%[1]d:
    type: aws:codedeploy:DeploymentGroup
    properties:
      appName: ${app.name}
      deploymentGroupName: web-%[1]d
      serviceRoleArn: arn:aws:iam::123456789012:role/deploy
      ec2TagFilters: [{key: shard, type: KEY_AND_VALUE, value: "%[1]d"}]
      autoRollbackConfiguration: {enabled: true, events: [DEPLOYMENT_FAILURE]}
`, i)
	}
	return text.String()
}

const tofuConfiguration = `
terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}
provider "aws" {
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_region_validation      = true
  skip_requesting_account_id  = true
}
resource "aws_codedeploy_app" "app" { name = "shop" }
resource "aws_codedeploy_deployment_group" "web" {
  count                 = %d
  app_name              = aws_codedeploy_app.app.name
  deployment_group_name = "web-${count.index}"
  service_role_arn      = "arn:aws:iam::123456789012:role/deploy"
  ec2_tag_filter {
    key   = "shard"
    type  = "KEY_AND_VALUE"
    value = count.index
  }
  auto_rollback_configuration {
    enabled = true
    events  = ["DEPLOYMENT_FAILURE"]
  }
}
`

// runOpenTofu leaves `tofu init` out of what it measures, and gives OpenTofu as many calls at once as specdrop makes.
func (b *bench) runOpenTofu(groups int) (first, again cost) {
	installed := filepath.Join(must(rig.ModuleRoot()), ".tools", "tofu")
	s := b.newSite(0)
	write(s.dir, "main.tf", fmt.Sprintf(tofuConfiguration, groups))
	write(s.dir, "mirror.tfrc", fmt.Sprintf("provider_installation {\nfilesystem_mirror {\npath = %q\n}\n}\n", filepath.Join(installed, "plugins")))
	s.env = append(s.env, "HOME="+s.dir, "TF_CLI_CONFIG_FILE=mirror.tfrc", "TF_INPUT=0", "TF_IN_AUTOMATION=1", "CHECKPOINT_DISABLE=1")
	tofu, parallelism := filepath.Join(installed, "bin", "tofu"), fmt.Sprint("-parallelism=", concurrentCalls)
	b.measure(s, tofu, "init")
	first, _ = b.measure(s, tofu, "apply", "-auto-approve", parallelism)
	s.expectDeploymentGroups(groups)
	again, _ = b.measure(s, tofu, "plan", "-detailed-exitcode", parallelism)
	s.expectOnlyReads()
	return first, again
}

func (s *site) expectDeploymentGroups(want int) {
	if got := len(s.clouds.CodeDeploy().Groups()); got != want {
		check(fmt.Errorf("there are %d deployment groups, and not %d", got, want))
	}
}

func (b *bench) besideOpenTofu() {
	type run struct {
		tool, work string
		groups     int
	}
	const many, first, again = 100, "First apply", "No change"
	costs, sites := map[run][]cost{}, map[*site]int{}
	note := func(r run, c cost) { costs[r] = append(costs[r], c) }
	for range repeats {
		for _, groups := range []int{1, many} {
			s := b.newSite(0)
			write(s.dir, "specs/shop.yaml", deploymentGroups("shop", groups))
			note(run{"specdrop", first, groups}, b.apply(s))
			s.expectDeploymentGroups(groups)
			sites[s] = groups
			applied, planned := b.runOpenTofu(groups)
			note(run{"OpenTofu", first, groups}, applied)
			note(run{"OpenTofu", again, groups}, planned)
		}
	}
	letWritesAge()
	for s, groups := range sites {
		note(run{"specdrop", again, groups}, b.checkDrift(s))
	}

	table("100 CodeDeploy groups", "Work", "Tool", "Time", "Fixed", "Each group", "Memory", "Calls")
	for _, work := range []string{first, again} {
		var totals [2]cost
		var each, fixed [2]float64
		for i, tool := range []string{"OpenTofu", "specdrop"} {
			one := medianCost(costs[run{tool, work, 1}])
			totals[i] = medianCost(costs[run{tool, work, many}])
			each[i] = (totals[i].seconds - one.seconds) / (many - 1)
			fixed[i] = one.seconds - each[i]
			row(work, tool, duration(totals[i].seconds), duration(fixed[i]), duration(each[i]), megabytes(totals[i].memory), fmt.Sprint(totals[i].calls))
		}
		faster, smaller := totals[0].seconds/totals[1].seconds, totals[0].memory/totals[1].memory
		row(work, "Ratio", times(faster)+", "+verdict(faster >= 30), times(fixed[0]/fixed[1]), times(each[0]/each[1]), times(smaller)+", "+verdict(smaller > 10), "")
	}
}
