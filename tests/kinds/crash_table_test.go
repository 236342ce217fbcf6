package kinds_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// edit holds pairs of text in a resource's properties, and what takes its place.
type edit []string

// changes says how to update and to replace a kind.
type changes struct {
	// with are more properties than its row has, so that a create or an update takes every call that it can.
	with            string
	update, replace edit
}

const (
	awsTags     = "tags: {team: shop, stale: x}"
	fleetExtras = `tags: [{key: team, value: shop, propagateAtLaunch: true}, {key: stale, value: x, propagateAtLaunch: false}],
    metricsCollection: [{granularity: 1Minute, metrics: [GroupMinSize]}], loadBalancerNames: [stale],
    lifecycleHookSpecificationList: [{lifecycleHookName: stale, lifecycleTransition: "autoscaling:EC2_INSTANCE_TERMINATING", heartbeatTimeout: 30}],
    notificationConfigurations: [{topicArn: ["arn:aws:sns:eu-west-1:123456789012:stale"], notificationTypes: ["autoscaling:EC2_INSTANCE_LAUNCH"]}]`
)

var (
	refreshed  = edit{"stale", "fresh"}
	resized    = edit{"maxSize: 6", "maxSize: 9"}
	forWindows = edit{"Linux/UNIX", "Windows"}
)

var crashTable = map[string]changes{
	"aws:codedeploy:Application":      {awsTags, refreshed, edit{"name: shop", "name: shop, computePlatform: Lambda"}},
	"aws:codedeploy:DeploymentConfig": {replace: edit{"careful", "bold", "75", "25"}},
	"aws:codedeploy:DeploymentGroup":  {awsTags, edit{"stale", "fresh", "role/deploy", "role/ship"}, edit{"Name: web", "Name: api"}},
	"specdrop:codedeploy:Deployment":  {with: "description: stale", update: refreshed},

	"aws-native:ec2:LaunchTemplate": {
		"tagSpecifications: [{resourceType: launch-template, tags: [{key: stale, value: x}]}]",
		edit{"stale", "fresh", "t3.small", "t3.large"},
		edit{"Name: web", "Name: api"},
	},
	"aws-native:autoscaling:LaunchConfiguration": {replace: edit{"Name: web", "Name: api", "t3.small", "t3.large"}},
	"aws-native:autoscaling:AutoScalingGroup":    {fleetExtras, slices.Concat(refreshed, resized, edit{"GroupMinSize", "GroupMaxSize"}), edit{"Name: web", "Name: api"}},
	"aws-native:autoscaling:ScalingPolicy":       {update: edit{"60", "45"}, replace: edit{"Name: cpu", "Name: load", "CPUUtilization", "NetworkIn"}},
	"aws-native:autoscaling:LifecycleHook":       {update: edit{"90", "120"}, replace: edit{"drain", "flush"}},
	"aws-native:autoscaling:ScheduledAction":     {update: edit{"0 7", "0 8"}, replace: edit{"monday", "weekly", "0 7", "0 8"}},
	"aws-native:autoscaling:WarmPool":            {update: edit{"minSize: 1", "minSize: 2"}},

	alarm.typeName: {"tags: [{key: stale, value: x}]", edit{"stale", "fresh", "70", "80"}, edit{"busy", "loaded"}},
	targets.typeName: {
		"tags: [{key: stale, value: x}], targets: [{id: i-stale}], targetGroupAttributes: [{key: slow_start.duration_seconds, value: '30'}]",
		edit{"stale", "fresh", "/up", "/ready", "'30'", "'60'"},
		edit{"port: 80", "port: 8080"},
	},

	"spotinst:aws:Elastigroup":     {"tags: [{key: stale, value: x}]", slices.Concat(refreshed, resized, edit{"name: web", "name: api"}), forWindows},
	"spotinst:aws:Beanstalk":       {update: slices.Concat(resized, edit{"t3.medium", "t3.large"}), replace: forWindows},
	"spotinst:aws:ManagedInstance": {"description: stale", refreshed, forWindows},
	"spotinst:aws:MrScalar":        {"description: stale", edit{"stale", "fresh", "taskMaxSize: 6", "taskMaxSize: 9"}, edit{"emr-7.1.0", "emr-7.2.0"}},
	"spotinst:aws:Ocean":           {"tags: [{key: stale, value: x}]", slices.Concat(refreshed, resized), edit{"controllerId: nodes", "controllerId: others"}},
	"spotinst:aws:OceanLaunchSpec": {with: "tags: [{key: stale, value: x}], deleteOptions: {forceDelete: true, deleteNodes: true}", update: refreshed},

	"gcp:deploymentmanager:Deployment": {
		"labels: [{key: stale, value: x}]",
		edit{"stale", "fresh", "bucket}", "bucket, properties: {storageClass: NEARLINE}}"},
		edit{"name: storage,", "name: depot,", "assets", "goods"},
	},
	"specdrop:inframanager:Deployment": {"labels: {stale: x}", refreshed, edit{"name: network", "name: backbone"}},
}

// operation is something that can be asked of a kind, unless the kind's declaration gives the reason why not.
type operation struct {
	applies  func(subject) bool
	whyNot   string
	scenario func(variants) scenario
}

var operations = map[string]operation{
	"create": {applies: always, scenario: func(v variants) scenario { return editing(v.without, v.original, status.Ready) }},
	"update": {mutable, "every property is fixed", func(v variants) scenario {
		s := editing(v.original, v.updated, status.Ready)
		s.sparesClouds = v.Virtual
		return s
	}},
	"replace": {replaceable, "no property is fixed, so it is replaced only with its parent", func(v variants) scenario {
		return editing(v.original, v.replaced, status.Ready)
	}},
	"delete": {applies: always, scenario: func(v variants) scenario {
		s := editing(v.original, v.without, status.Ready)
		s.sparesClouds = v.Virtual
		return s
	}},
	"roll": {rollsOnChange, "no spec can ask for a roll of it", func(v variants) scenario {
		return editing(v.original, running(newImage, v.original), status.Ready)
	}},
	"roll on command": {is[resource.Roller], "it has nothing to roll", func(v variants) scenario {
		return scenario{prepare: applying(v.original), ask: commanding(command.Command{Action: command.Roll, Resource: v.key}), ends: status.Ready}
	}},
	"scale": {sized, "it has no size", func(v variants) scenario {
		return scenario{prepare: applying(v.original), ask: commanding(command.Command{Action: command.Scale, Resource: v.key, By: new(2)}), ends: status.Ready}
	}},
	"rollback": {applies: always, scenario: func(v variants) scenario {
		later := v.updated
		if rollsOnChange(v.subject) {
			later = running(newImage, later)
		} else if !mutable(v.subject) {
			later = v.replaced
		}
		return scenario{prepare: applying(v.original, later), ask: commanding(command.Command{Action: command.Rollback}), ends: status.RolledBack}
	}},
	"rollback of a failed roll": {rollsOnChange, "no spec can ask for a roll of it", func(v variants) scenario {
		return editing(v.original, running("ami-unhealthy", v.original), status.RolledBack)
	}},
}

func mutable(s subject) bool {
	return slices.ContainsFunc(s.Properties, func(p resource.Property) bool { return !p.Has(resource.Fixed) && !p.Has(resource.Placing) })
}

func replaceable(s subject) bool {
	return slices.ContainsFunc(s.Properties, func(p resource.Property) bool { return p.Has(resource.Fixed) })
}

// variants are the specs that a kind's scenarios move between.
type variants struct {
	subject
	without, original, updated, replaced string
}

func variantsOf(s subject, c changes) variants {
	if c.with != "" {
		s.properties += ", " + c.with
	}
	edited := func(e edit) string {
		changed := s.row
		changed.properties = strings.NewReplacer(e...).Replace(s.properties)
		return withoutApproval + changed.spec(oldImage)
	}
	independent := slices.DeleteFunc(slices.Clone(s.beside), func(e entry) bool { return strings.Contains(declared(e), "${"+s.key+".") })
	without := withoutApproval + specOf(oldImage, independent, declared)
	if len(independent) == 0 {
		without += "  {}\n"
	}
	return variants{s, without, edited(nil), edited(c.update), edited(c.replace)}
}

func kindScenarios(t *testing.T) map[string]scenario {
	t.Helper()
	scenarios := map[string]scenario{}
	for _, s := range subjects(t) {
		c, listed := crashTable[s.Type]
		if !listed || mutable(s) != (c.update != nil) || replaceable(s) != (c.replace != nil) {
			t.Errorf("%s needs a row in the crash table, with an update if it can have one, and a replacement if it can", s.Type)
			continue
		}
		for name, op := range operations {
			if op.applies(s) {
				scenarios[s.Type+"/"+name] = op.scenario(variantsOf(s, c))
			} else {
				t.Logf("%s has no %s: %s", s.Type, name, op.whyNot)
			}
		}
	}
	return scenarios
}

func running(image, spec string) string { return strings.Replace(spec, oldImage, image, 1) }

func applying(specs ...string) func(*world) {
	return func(w *world) {
		for _, text := range specs {
			w.Apply(text)
		}
	}
}

func editing(before, after string, ends status.Phase) scenario {
	return scenario{prepare: applying(before), ask: func(w *world) { w.Drop(w.Spec, after) }, ends: ends}
}

func commanding(c command.Command) func(*world) {
	return func(w *world) {
		sent := c
		sent.Spec = w.Spec
		_, err := w.Intake().Submit(w.T.Context(), sent, command.Approver)
		expect.NoError(w.T, err)
	}
}
