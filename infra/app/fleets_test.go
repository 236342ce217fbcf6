package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/infra/internal/fleetpolicy"
	"github.com/specdrop/specdrop/shared/provider"
	"github.com/specdrop/specdrop/shared/resource"
)

// elsewhere is the middle of an ARN in the stack's account, and in a region that a spec chose.
const elsewhere = ":ap-south-1:" + ownAccount + ":"

const (
	anInstance = "arn:aws:ec2" + elsewhere + "instance/i-0a11"
	aGroup     = "arn:aws:autoscaling" + elsewhere + "autoScalingGroup:0a11:autoScalingGroupName/web"
	aTemplate  = "arn:aws:ec2" + elsewhere + "launch-template/lt-0a11"
	anAlarm    = "arn:aws:cloudwatch" + elsewhere + "alarm:errors"

	aDataset     = "arn:aws:cloudwatch" + elsewhere + "dataset/default"
	aTargetGroup = "arn:aws:elasticloadbalancing" + elsewhere + "targetgroup/web/0a11"

	callOf, inOwnAccount = "lambda:InvokeFunction arn:aws:lambda" + elsewhere + "function:", " aws:ResourceAccount=" + ownAccount
)

// called has one of each kind of thing that the providers' calls act on.
var called = []string{
	"arn:aws:codedeploy" + elsewhere + "application:shop",
	"arn:aws:codedeploy" + elsewhere + "deploymentgroup:shop/web",
	"arn:aws:codedeploy" + elsewhere + "deploymentconfig:CodeDeployDefault.OneAtATime",
	"arn:aws:autoscaling" + elsewhere + "launchConfiguration:0a11:launchConfigurationName/web",
	"arn:aws:iam::" + ownAccount + ":role/teams/web",
	"arn:aws:iam::" + ownAccount + ":instance-profile/teams/web",
	"arn:aws:sns" + elsewhere + "pager",
	aGroup, aTemplate, anAlarm, aTargetGroup,
}

// named has one of each kind of thing that properties name, with roles and a parameter that the stack's settings allow.
var named = []string{
	"arn:aws:codedeploy" + elsewhere + "application:shop",
	"arn:aws:codedeploy" + elsewhere + "deploymentgroup:shop/web",
	"arn:aws:codedeploy" + elsewhere + "deploymentconfig:careful",
	"arn:aws:ec2:ap-south-1::image/ami-0a11",
	"arn:aws:ec2:ap-south-1::snapshot/snap-0a11",
	"arn:aws:ec2" + elsewhere + "subnet/subnet-0a11",
	"arn:aws:ec2" + elsewhere + "volume/vol-0a11",
	"arn:aws:vpc-lattice" + elsewhere + "targetgroup/tg-0a11",
	"arn:aws:ssm" + here + "parameter/shop/image",
	"arn:aws:iam::" + ownAccount + ":role/team/web",
	deployRole, anInstance, aTemplate, anAlarm,
}

// onlyFor are resources that one action acts on, and that others of its service must not be tried on.
var onlyFor = map[string][]string{
	"cloudwatch:GetMetricData":  {aDataset},
	"cloudwatch:PutMetricAlarm": {aDataset},
	"ec2:DescribeVpcAttribute":  {"arn:aws:ec2" + elsewhere + "vpc/vpc-0a11"},
}

// notSimulated are actions that the simulator knows only for Classic Load Balancers. They act on target groups here.
var notSimulated = []string{"elasticloadbalancing:AddTags", "elasticloadbalancing:RemoveTags"}

func scopeRole(t *testing.T, choices map[string]string) system {
	t.Helper()
	parameters := map[string]string{"WorkerRoleArn": roleARN(worker)}
	maps.Copy(parameters, choices)
	return describe(readYAML(t, roleTemplate), parameters)
}

// byEachFleetRole is a request by the worker of each stack and by a scope's role, all with the same choices.
func byEachFleetRole(t *testing.T) func(r request, allowed bool) []trial {
	t.Helper()
	sam, scoped := fullSAM(t), scopeRole(t, choices)
	return func(r request, allowed bool) []trial {
		return []trial{{full.system, worker, r, allowed}, {sam, worker, r, allowed}, {scoped, "Role", r, allowed}}
	}
}

// need is an action that the fleet roles must have, and what needs it.
type need struct {
	action, cause string
	context       map[string]string
}

// checkNeeds tries each action on every one of the resources that IAM checks it on, or on * if it takes none.
func checkNeeds(t *testing.T, needs []need, resources []string) {
	t.Helper()
	byEach := byEachFleetRole(t)
	var trials []trial
	causes, seen := map[string]string{}, map[string]bool{}
	for _, n := range needs {
		if slices.Contains(notSimulated, n.action) {
			equal(t, n.cause, []string{"Allow " + n.action + " arn:aws:elasticloadbalancing:*:" + ownAccount + ":targetgroup/*"}, full.grants("AuxiliaryPolicy", n.action))
			continue
		}
		key := fmt.Sprint(n.action, n.context)
		if seen[key] {
			continue
		}
		causes[n.action], seen[key] = n.cause, true
		if linked := n.context["iam:AWSServiceName"]; linked != "" { // IAM names that role itself.
			trials = append(trials, byEach(request{n.action, "arn:aws:iam::" + ownAccount + ":role/aws-service-role/" + linked + "/AWSServiceRole", n.context}, true)...)
			continue
		}
		service, _, _ := strings.Cut(n.action, ":")
		for _, arn := range slices.Concat([]string{"*"}, resources, onlyFor[n.action]) {
			if arn == "*" || strings.HasPrefix(arn, "arn:aws:"+service+":") {
				trials = append(trials, byEach(request{n.action, arn, n.context}, true)...)
			}
		}
	}
	untried, unused := maps.Clone(causes), slices.Clone(resources)
	for i, v := range simulate(t, trials) {
		if tr := trials[i]; !v.misfit() {
			delete(untried, tr.action)
			unused = slices.DeleteFunc(unused, func(arn string) bool { return arn == tr.resource })
			if !v.check(t, tr) {
				t.Logf("%s needs it: see infra/internal/fleetpolicy", causes[tr.action])
			}
		}
	}
	equal(t, "actions that fit none of the test's resources", nil, untried)
	equal(t, "resources that fit none of the actions", nil, unused)
}

func declaredNeeds(path string, p *resource.Property) (needs []need) {
	for _, permission := range p.Permissions {
		for _, action := range permission.Actions {
			needs = append(needs, need{action, path, permission.Context})
		}
	}
	if p.Item != nil {
		needs = append(needs, declaredNeeds(path, p.Item)...)
	}
	for i := range p.Fields {
		needs = append(needs, declaredNeeds(path+"."+p.Fields[i].Name, &p.Fields[i])...)
	}
	return needs
}

func TestFleetRolesHoldWhatAWSChecksForEachProperty(t *testing.T) {
	t.Parallel()
	var needs []need
	for _, d := range (provider.Clouds{}).Catalog().Declarations() {
		needs = append(needs, declaredNeeds(d.Type, &resource.Property{Fields: d.Properties})...)
	}
	declared := map[string]bool{}
	for _, n := range needs {
		declared[n.action] = true
	}
	for _, action := range []string{
		"iam:PassRole", "ec2:RunInstances", "ec2:CreateTags", "ec2:DescribeImages", "ssm:GetParameters", "vpc-lattice:RegisterTargets",
		"cloudwatch:GetMetricData", "elasticloadbalancing:DescribeTargetGroups", "codedeploy:RegisterApplicationRevision",
	} {
		equal(t, "a property declares "+action, true, declared[action])
	}
	checkNeeds(t, needs, named)
}

func TestFleetRolesKeepToTheOperatorsChoices(t *testing.T) {
	t.Parallel()
	const (
		launch      = "ec2:RunInstances " + anInstance
		withProfile = launch + " ec2:InstanceProfile=arn:aws:iam::" + ownAccount + ":instance-profile/"
		linkedRole  = "iam:CreateServiceLinkedRole arn:aws:iam::" + ownAccount + ":role/aws-service-role/"
		putAlarm    = "cloudwatch:PutMetricAlarm " + anAlarm
		ownAlarm    = " aws:ResourceTag/" + fleetpolicy.OwnAlarmTag + "=true"
	)
	byEach := byEachFleetRole(t)
	var trials []trial
	for text, allowed := range map[string]bool{
		launch:                           true,
		withProfile + "web":              true,
		withProfile + "shop-api":         true,
		withProfile + "teams/a/shop-api": true,
		withProfile + "admin":            false,
		withProfile + "web2":             false,
		withProfile + "not-web":          false,
		withProfile + "web/admin":        false,

		"iam:PassRole " + deployRole + " iam:PassedToService=ec2.amazonaws.com.cn":    true,
		"iam:PassRole " + deployRole + " iam:PassedToService=lambda.amazonaws.com":    false,
		"iam:PassRole " + roleARN("Admin") + " iam:PassedToService=ec2.amazonaws.com": false,

		linkedRole + "autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling iam:AWSServiceName=autoscaling.amazonaws.com": true,
		linkedRole + "ecs.amazonaws.com/AWSServiceRoleForECS iam:AWSServiceName=ecs.amazonaws.com":                         false,

		linkedRole + "elasticloadbalancing.amazonaws.com/AWSServiceRoleForElasticLoadBalancing iam:AWSServiceName=elasticloadbalancing.amazonaws.com": true,
		linkedRole + "events.amazonaws.com/AWSServiceRoleForCloudWatchEvents iam:AWSServiceName=events.amazonaws.com":                                 false,

		callOf + "smoke" + inOwnAccount:                   true,
		callOf + "smoke:live" + inOwnAccount:              true,
		callOf + "probe-eu:7" + inOwnAccount:              true,
		callOf + "smoke2" + inOwnAccount:                  false,
		callOf + "payroll:smoke" + inOwnAccount:           false,
		callOf + "smoke aws:ResourceAccount=444455556666": false,

		putAlarm + " cloudwatch:AlarmActions=arn:aws:sns" + here + "pager":                                      true,
		putAlarm + " cloudwatch:AlarmActions=arn:aws:automate:ap-south-1:ec2:terminate":                         false,
		putAlarm + " cloudwatch:AlarmActions=arn:aws:swf" + here + "action/actions/AWS_EC2.InstanceId.Stop/1.0": false,
		putAlarm + ownAlarm:                              false,
		"cloudwatch:DeleteAlarms " + anAlarm:             true,
		"cloudwatch:DeleteAlarms " + anAlarm + ownAlarm:  false,
		"cloudwatch:UntagResource " + anAlarm + ownAlarm: false,
		"cloudwatch:SetAlarmState " + anAlarm:            false,

		"elasticloadbalancing:DeleteLoadBalancer arn:aws:elasticloadbalancing" + elsewhere + "loadbalancer/app/web/0a11": false,
		"iam:UpdateAssumeRolePolicy " + deployRole: false,

		"ssm:GetParameters arn:aws:ssm" + here + "parameter/bank/image":                                false,
		"ec2:CreateTags " + anInstance:                                                                 false,
		"ec2:TerminateInstances " + anInstance:                                                         false,
		"ec2:ModifyLaunchTemplate " + aTemplate:                                                        false,
		"autoscaling:UpdateAutoScalingGroup " + strings.Replace(aGroup, ownAccount, "444455556666", 1): false,
	} {
		trials = append(trials, byEach(ask(text), allowed)...)
	}
	for text, allowed := range map[string]bool{
		withProfile + "admin":                                                   true,
		callOf + "smoke" + inOwnAccount:                                         false,
		"ssm:GetParameters arn:aws:ssm" + here + "parameter/shop/image":         false,
		"iam:PassRole " + deployRole + " iam:PassedToService=ec2.amazonaws.com": false,
	} {
		trials = append(trials, trial{plain.system, worker, ask(text), allowed}, trial{scopeRole(t, nil), "Role", ask(text), allowed})
	}
	checkTrials(t, trials)
	// The simulator takes no parameter whose ARN lacks an account, as the public ones do.
	equal(t, "parameters by default", []string{"Allow ssm:GetParameters " + publicParameters}, plain.grants("FleetPolicy", " ssm:"))
}
