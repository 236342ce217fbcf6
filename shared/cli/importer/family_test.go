package importer_test

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/specdrop/specdrop/shared/cli/importer"
	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/provider"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

const (
	groupType    = "aws-native:autoscaling:AutoScalingGroup"
	templateType = "aws-native:ec2:LaunchTemplate"
	policyType   = "aws-native:autoscaling:ScalingPolicy"

	// shop is one service, with all that an Auto Scaling group can have.
	shop = `config: {aws:region: eu-west-1}
resources:
  template:
    type: aws-native:ec2:LaunchTemplate
    properties:
      launchTemplateName: web
      launchTemplateData: {imageId: ami-1, instanceType: t3.small, userData: {fn::toBase64: "#!/bin/sh\necho $${HOME}\n"}}
  web:
    type: aws-native:autoscaling:AutoScalingGroup
    properties:
      autoScalingGroupName: web
      minSize: 1
      maxSize: 4
      vpcZoneIdentifier: [subnet-1]
      launchTemplate: {launchTemplateId: "${template.id}", version: "${template.latestVersionNumber}"}
      tags: [{key: service, value: shop, propagateAtLaunch: true}, {key: stage, value: "prod*", propagateAtLaunch: false}]
  drain: {type: "aws-native:autoscaling:LifecycleHook", properties: {autoScalingGroupName: web, lifecycleHookName: drain, lifecycleTransition: "autoscaling:EC2_INSTANCE_TERMINATING", heartbeatTimeout: 30}}
  out: {type: "aws-native:autoscaling:ScalingPolicy", properties: {autoScalingGroupName: web, policyName: scale-out, adjustmentType: ChangeInCapacity, scalingAdjustment: 1}}
  cpu:
    type: aws-native:autoscaling:ScalingPolicy
    properties:
      autoScalingGroupName: web
      policyName: cpu
      policyType: TargetTrackingScaling
      targetTrackingConfiguration: {targetValue: 50, predefinedMetricSpecification: {predefinedMetricType: ASGAverageCPUUtilization}}
  night: {type: "aws-native:autoscaling:ScheduledAction", properties: {autoScalingGroupName: web, scheduledActionName: night, recurrence: "0 22 * * *", maxSize: 4}}
  pool: {type: "aws-native:autoscaling:WarmPool", properties: {autoScalingGroupName: web}}
  app: {type: "aws:codedeploy:Application", properties: {name: shop}}
  careful: {type: "aws:codedeploy:DeploymentConfig", properties: {deploymentConfigName: careful, minimumHealthyHosts: {type: HOST_COUNT, value: 1}}}
  prod:
    type: aws:codedeploy:DeploymentGroup
    properties: {appName: shop, deploymentGroupName: prod, serviceRoleArn: "arn:aws:iam::123456789012:role/deploy", deploymentConfigName: careful, autoscalingGroups: ["${web.id}"]}
`
	// staging shares the shop's template and application.
	staging = `  spare:
    type: aws-native:autoscaling:AutoScalingGroup
    properties:
      autoScalingGroupName: spare
      minSize: 1
      maxSize: 1
      vpcZoneIdentifier: [subnet-1]
      launchTemplate: {launchTemplateName: web, version: "1"}
      tags: [{key: service, value: shop, propagateAtLaunch: true}, {key: stage, value: prod2, propagateAtLaunch: false}]
  staging:
    type: aws:codedeploy:DeploymentGroup
    properties: {appName: shop, deploymentGroupName: staging, serviceRoleArn: "arn:aws:iam::123456789012:role/deploy", autoscalingGroups: ["${spare.id}"]}
`
	otherClouds = `  workers:
    type: spotinst:aws:Elastigroup
    properties:
      {name: workers, product: Linux/UNIX, imageId: ami-1, instanceTypesOndemand: t3.small, instanceTypesSpots: [t3.small], securityGroups: [sg-1],
       subnetIds: [subnet-1], orientation: balanced, fallbackToOndemand: true, spotPercentage: 100, maxSize: 2, tags: [{key: team, value: data}],
       userData: "#cloud-config\npackages: [jq]\n", shutdownScript: H4sIAAAAAAAAAwMAAAAAAAAAAAA=}
  jobs: {type: "aws:codedeploy:Application", properties: {name: jobs}}
  all:
    type: aws:codedeploy:DeploymentGroup
    properties: {appName: jobs, deploymentGroupName: all, serviceRoleArn: "arn:aws:iam::123456789012:role/deploy", tags: {team: data}}
  nodes: {type: "spotinst:aws:Ocean", properties: {name: nodes, controllerId: nodes, imageId: ami-1, subnetIds: [subnet-1], securityGroups: [sg-1]}}
  batch: {type: "spotinst:aws:OceanLaunchSpec", properties: {name: batch, oceanId: "${nodes.id}", tags: [{key: team, value: data}]}}
  gpu: {type: "spotinst:aws:OceanLaunchSpec", properties: {name: gpu, oceanId: "${nodes.id}"}}
  buckets:
    type: gcp:deploymentmanager:Deployment
    properties:
      name: buckets
      labels: [{key: team, value: data}]
      target:
        config: {content: "imports: [{path: parts/b.jinja}]\nresources: [{name: b, type: parts/b.jinja}]\n"}
        imports: [{name: parts/b.jinja, content: "resources: [{name: b-eu, type: storage.v1.bucket}]\n"}]
  network:
    type: specdrop:inframanager:Deployment
    properties: {name: network, location: europe-west1, serviceAccount: projects/sandbox/serviceAccounts/a@sandbox.iam.gserviceaccount.com, terraformBlueprint: {gcsSource: "gs://m/net.zip#1"}}
  lake:
    type: specdrop:inframanager:Deployment
    properties:
      name: lake
      location: europe-west1
      labels: {team: data}
      serviceAccount: projects/sandbox/serviceAccounts/a@sandbox.iam.gserviceaccount.com
      terraformBlueprint: {gcsSource: "gs://m/lake.zip#1", externalValues: {net: {deployment: "${network.fullName}", outputName: source}}}
`
)

var (
	inIreland = importer.At{"region": "eu-west-1"}
	shopKeys  = []string{
		"application", "autoScalingGroup", "cpuScalingPolicy", "deploymentConfig", "deploymentGroup",
		"launchTemplate", "scaleOutScalingPolicy", "scheduledAction", "warmPool",
	}
)

// estate is clouds with objects that no spec owns.
type estate struct {
	*enginetest.World
	// made has the objects by the keys that they were made under.
	made map[string]status.Resource
}

func inEstate(t *testing.T, text string, test func(estate)) {
	t.Helper()
	enginetest.Run(t, sandbox.Options{}, func(w *enginetest.World) {
		e := estate{w, w.Apply(text).Resources}
		w.Remove(w.Spec)
		w.Do(command.Command{Action: command.Forget, Spec: w.Spec})
		w.Clouds.ResetCalls()
		test(e)
	})
}

func (e estate) related(typeName, id string, at importer.At) importer.Draft {
	e.T.Helper()
	kind, _ := e.Engine.Catalog.Kind(typeName)
	return e.draft(importer.Related(e.T.Context(), e.Engine.Catalog, kind, id, at))
}

func (e estate) tagged(tags resource.Tags, at importer.At) importer.Draft {
	e.T.Helper()
	return e.draft(importer.Tagged(e.T.Context(), e.Engine.Catalog, nil, tags, at))
}

func (e estate) draft(selected importer.Selection, err error) importer.Draft {
	e.T.Helper()
	expect.NoError(e.T, err)
	draft := expect.Must(selected.Draft("new"))
	e.T.Logf("the spec:\n%s", draft.YAML)
	return draft
}

// plans expects an adoption with no change for each of the keys, and nothing else.
func (e estate) plans(draft importer.Draft, keys ...string) {
	e.T.Helper()
	expect.Equivalent(e.T, "faults", nil, draft.Faults)
	readFile := func(name string) ([]byte, error) {
		if content, found := draft.Files[name]; found {
			return content, nil
		}
		return nil, fs.ErrNotExist
	}
	const name = "planned.yaml"
	preview, err := e.Engine.Preview(e.T.Context(), name, spec.Input{Spec: spec.Source{Name: name, Text: draft.YAML}, Catalog: e.Engine.Catalog, ReadFile: readFile})
	expect.NoError(e.T, err)
	var adopted []string
	for _, c := range preview.Changes {
		if adopted = append(adopted, c.Resource); c.Action != status.Adopt || len(c.Properties) > 0 || c.Rolls || preview.NeedsApproval {
			e.T.Errorf("the plan has %+v", c)
		}
	}
	expect.Same(e.T, "adopted", slices.Sorted(slices.Values(keys)), slices.Sorted(slices.Values(adopted)))
}

// adopts also drops the spec, and judges by the clouds.
func (e estate) adopts(name string, draft importer.Draft, keys ...string) {
	e.T.Helper()
	e.plans(draft, keys...)
	for file, content := range draft.Files {
		e.Put(layout.SpecKey(path.Join(path.Dir(name), file)), string(content))
	}
	e.DropAndSettle(name, string(draft.YAML))
	e.Sweep()
	for key, adopted := range e.Expect(name, status.Ready, "").Resources {
		expect.Equivalent(e.T, "drift of "+key, nil, adopted.Drift)
	}
	e.ExpectWrites()
}

func (e estate) holds(draft importer.Draft, texts ...string) {
	e.T.Helper()
	unwrapped := strings.Join(strings.Fields(strings.ReplaceAll(string(draft.YAML), "#  ", "")), " ")
	for _, text := range texts {
		if !strings.Contains(unwrapped, text) {
			e.T.Errorf("the spec lacks %q", text)
		}
	}
}

func TestAServiceIsFoundFromAnyOfItsObjects(t *testing.T) {
	inEstate(t, shop, func(e estate) {
		inGroup, inApp := importer.At{"region": "eu-west-1", "autoScalingGroupName": "web"}, importer.At{"region": "eu-west-1", "appName": "shop"}
		e.plans(e.related(templateType, e.made["template"].ID, inIreland), shopKeys...)
		e.plans(e.related(policyType, "cpu", inGroup), shopKeys...)
		e.plans(e.related("aws-native:autoscaling:LifecycleHook", "drain", inGroup), shopKeys...)
		e.plans(e.related("aws:codedeploy:Application", "shop", inIreland), shopKeys...)
		e.plans(e.related("aws:codedeploy:DeploymentConfig", "careful", inIreland), shopKeys...)
		e.plans(e.related("aws:codedeploy:DeploymentGroup", "prod", inApp), shopKeys...)

		draft := e.related(groupType, "web", inIreland)
		e.holds(draft, "launchTemplateId: ${launchTemplate.id} version: ${launchTemplate.latestVersionNumber}", "autoScalingGroupName: ${autoScalingGroup.id}",
			"appName: ${application.name}", "deploymentConfigName: ${deploymentConfig.deploymentConfigName}", "autoscalingGroups: - ${autoScalingGroup.id}",
			"userData: fn::toBase64: fn::readFile: files/new/launchTemplate-user-data.sh", "lifecycleHookName: drain")
		equal(e.T, draft.Files, map[string][]byte{"files/new/launchTemplate-user-data.sh": []byte("#!/bin/sh\necho ${HOME}\n")})
		e.adopts("new.yaml", draft, shopKeys...)

		e.Put(layout.SpecKey("files/new/launchTemplate-user-data.sh"), "#!/bin/sh\n")
		e.Settle()
		e.ExpectWrites("CreateLaunchTemplateVersion", "UpdateAutoScalingGroup")
	})
}

func TestWhatServicesShareIsLeftToNeither(t *testing.T) {
	inEstate(t, shop+staging+alarm("both", "AutoScalingGroupName", "spare", `alarmActions: ["${out.arn}"],`), func(e estate) {
		first, second := e.related(groupType, "web", inIreland), e.related(groupType, "spare", inIreland)
		e.holds(first, `Left out the LaunchTemplate "web", as the AutoScalingGroup "spare" uses it too.`, `Left out the Application "shop", as the DeploymentGroup "staging"`)
		e.holds(second, `Left out the Alarm "both", as the ScalingPolicy "scale-out" uses it too.`)
		e.adopts("first.yaml", first, slices.DeleteFunc(slices.Clone(shopKeys), func(key string) bool { return key == "application" || key == "launchTemplate" })...)
		e.adopts("second.yaml", second, "autoScalingGroup", "deploymentGroup")
	})
}

func TestTagsMustAllMatchExactly(t *testing.T) {
	inEstate(t, shop+staging, func(e estate) {
		e.plans(e.tagged(resource.Tags{"service": "shop", "stage": "prod2"}, inIreland), "autoScalingGroup", "deploymentGroup")
		e.holds(e.tagged(resource.Tags{"stage": "prod*"}, inIreland), `as the AutoScalingGroup "spare" uses it too`)
		e.adopts("new.yaml", e.tagged(resource.Tags{"service": "shop"}, inIreland),
			"application", "deploymentConfig", "prodDeploymentGroup", "stagingDeploymentGroup", "launchTemplate", "webAutoScalingGroup", "spareAutoScalingGroup",
			"cpuScalingPolicy", "scaleOutScalingPolicy", "scheduledAction", "warmPool")

		_, err := importer.Tagged(e.T.Context(), e.Engine.Catalog, nil, resource.Tags{"service": ""}, inIreland)
		equal(e.T, strings.Split(err.Error(), "\n")[0], "nothing in eu-west-1 has those tags")
	})
}

func TestATagIsFoundInEveryCloud(t *testing.T) {
	inEstate(t, shop+otherClouds, func(e estate) {
		e.plans(e.related("spotinst:aws:Elastigroup", e.made["workers"].ID, inIreland), "elastigroup")
		e.plans(e.related("spotinst:aws:Ocean", e.made["nodes"].ID, inIreland), "ocean", "batchOceanLaunchSpec", "gpuOceanLaunchSpec")
		e.plans(e.related("specdrop:inframanager:Deployment", "network", importer.At{"location": "europe-west1"}), "lakeDeployment", "networkDeployment")
		e.holds(e.tagged(resource.Tags{"team": "data"}, inIreland), "Did not search for specdrop:inframanager:Deployment: a specdrop:inframanager:Deployment needs --at location=VALUE")

		draft := e.tagged(resource.Tags{"team": "data"}, importer.At{"region": "eu-west-1", "location": "europe-west1"})
		e.holds(draft, "oceanId: ${ocean.id}", "appName: ${application.name}", "deployment: ${networkDeployment.fullName}")
		equal(e.T, slices.Sorted(maps.Keys(draft.Files)), []string{
			"files/new/bucketsDeployment-config.yaml", "files/new/bucketsDeployment-parts-b.jinja", "files/new/elastigroup-shutdown.gz", "files/new/elastigroup-user-data.yaml",
		})
		e.adopts("new.yaml", draft, "elastigroup", "application", "deploymentGroup", "ocean", "batchOceanLaunchSpec", "gpuOceanLaunchSpec",
			"bucketsDeployment", "lakeDeployment", "networkDeployment")
	})
}

func TestAGroupKeepsTheTemplateVersionThatItHas(t *testing.T) {
	for version, advice := range map[string]string{
		"1": "It stays on version 1 of launchTemplate", "$Default": "write version: ${launchTemplate.latestVersionNumber}", "$Latest": "The cloud follows $Latest by itself",
	} {
		t.Run(version, func(t *testing.T) {
			inEstate(t, shop, func(e estate) {
				kind, _ := e.Engine.Catalog.Kind(templateType)
				id, data := e.made["template"].ID, map[string]any{"imageId": "ami-2", "instanceType": "t3.small"}
				expect.Must(kind.Update(e.T.Context(), resource.Update{
					Ref:     resource.Ref{Place: resource.Place{Cloud: "aws", Region: "eu-west-1"}, ID: id, Properties: resource.Values{"launchTemplateData": data}},
					Changes: []resource.Change{{Name: "launchTemplateData", New: data}},
				}))
				config := expect.Must(provider.Simulated(e.Clouds.Client()).AWS(e.T.Context()))
				config.Region = "eu-west-1"
				expect.Must(autoscaling.NewFromConfig(config).UpdateAutoScalingGroup(e.T.Context(), &autoscaling.UpdateAutoScalingGroupInput{
					AutoScalingGroupName: new("web"), LaunchTemplate: &types.LaunchTemplateSpecification{LaunchTemplateId: &id, Version: &version},
				}))
				e.Clouds.ResetCalls()
				draft := e.related(groupType, "web", inIreland)
				e.holds(draft, advice)
				e.adopts("new.yaml", draft, shopKeys...)
			})
		})
	}
}

func TestNoFailedReadMakesASpecSmallerInSilence(t *testing.T) {
	inEstate(t, shop, func(e estate) {
		whole := e.related(groupType, "web", inIreland)
		kind, _ := e.Engine.Catalog.Kind(groupType)
		answers := []enginetest.Answer{enginetest.Forbidden, enginetest.Empty, {Status: 429}}
		for spoilt := range len(e.Clouds.Calls()) {
			answer := answers[spoilt%len(answers)]
			calls := 0
			stop := e.Intercept(func(sandbox.Call) *enginetest.Answer {
				if calls++; calls-1 == spoilt {
					return &answer
				}
				return nil
			})
			selected, err := importer.Related(e.T.Context(), e.Engine.Catalog, kind, "web", inIreland)
			stop()
			var draft importer.Draft
			if err == nil {
				draft = expect.Must(selected.Draft("new"))
			}
			if told := err != nil || len(draft.Faults) > 0; string(draft.YAML) != string(whole.YAML) && (!told || answer.Status == 429) {
				e.T.Fatalf("a %d for call %d gave %v and:\n%s", answer.Status, spoilt, err, draft.YAML)
			}
		}
	})
}

func TestABlueGreenServiceIsImportedAsItsCopyAndGoesOn(t *testing.T) {
	release := func(app, group, build string) string {
		return "  release:\n    type: specdrop:codedeploy:Deployment\n    properties: {appName: '${" + app + ".name}', deploymentGroupName: '${" + group +
			".deploymentGroupName}', revision: {s3Location: {bucket: builds, key: " + build + ".zip, bundleType: zip}}}\n"
	}
	copying := strings.Replace(shop, `autoscalingGroups: ["${web.id}"]`, `autoscalingGroups: ["${web.id}"], deploymentStyle: {deploymentType: BLUE_GREEN},
      blueGreenDeploymentConfig: {deploymentReadyOption: {actionOnTimeout: CONTINUE_DEPLOYMENT}, greenFleetProvisioningOption: {action: COPY_AUTO_SCALING_GROUP},
        terminateBlueInstancesOnDeploymentSuccess: {action: TERMINATE}}`, 1)
	inEstate(t, copying+release("app", "prod", "v1"), func(e estate) {
		draft := e.related("aws:codedeploy:Application", "shop", inIreland)
		e.holds(draft, "import: CodeDeploy_prod_")
		e.adopts("new.yaml", draft, shopKeys...)

		e.DropAndSettle("new.yaml", string(draft.YAML)+release("application", "deploymentGroup", "v2"))
		e.Expect("new.yaml", status.Ready, "")
		e.Do(command.Command{Action: command.Scale, Spec: "new.yaml", Resource: "autoScalingGroup", Desired: new(3)})
		groups, deployments := e.Clouds.AutoScaling().Groups(), e.Clouds.CodeDeploy().Deployments()
		equal(e.T, []any{len(groups), groups[0].Name, groups[0].Desired()}, []any{1, deployments[len(deployments)-1].Copy, 3})
	})
}

// watched is the shop behind a target group, with alarms, of which the last two are another service's.
var watched = strings.NewReplacer(
	"      maxSize: 4\n", "      maxSize: 4\n      targetGroupArns: ['${targets.targetGroupArn}']\n",
	"deploymentConfigName: careful, autoscalingGroups", `loadBalancerInfo: {targetGroupInfos: [{name: "${targets.name}"}]},
      alarmConfiguration: {enabled: true, alarms: ["${orders.alarmName}"]}, deploymentConfigName: careful, autoscalingGroups`,
).Replace(shop) + `  targets:
    type: aws-native:elasticloadbalancingv2:TargetGroup
    properties: {name: web, protocol: HTTP, port: 80, vpcId: vpc-1, healthCheckPath: /up, tags: [{key: tier, value: front}]}
` + alarm("busy", "AutoScalingGroupName", "${web.id}", "") + alarm("backlog", "QueueName", "web", `alarmActions: ["${out.arn}"], tags: [{key: pages, value: shop}],`) +
	alarm("errors", "TargetGroup", "${targets.targetGroupFullName}", "") + alarm("orders", "Shop", "eu", "") +
	alarm("namesake", "Service", "web", "") + alarm("stranger", "AutoScalingGroupName", "other", "")

func alarm(name, dimension, value, more string) string {
	return fmt.Sprintf(`  %[1]s:
    type: aws-native:cloudwatch:Alarm
    properties: {%[4]s alarmName: %[1]s, namespace: Shop, metricName: Load, dimensions: [{name: %[2]s, value: %[3]q}],
      statistic: Sum, period: 60, evaluationPeriods: 1, comparisonOperator: GreaterThanThreshold, threshold: 5}
`, name, dimension, value, more)
}

func TestAlarmsAndTargetGroupsComeWithTheirService(t *testing.T) {
	keys := append([]string{"targetGroup", "busyAlarm", "backlogAlarm", "errorsAlarm", "ordersAlarm"}, shopKeys...)
	inEstate(t, watched, func(e estate) {
		e.plans(e.related("aws-native:elasticloadbalancingv2:TargetGroup", e.made["targets"].ID, inIreland), keys...)
		e.plans(e.related("aws-native:cloudwatch:Alarm", "orders", inIreland), keys...)
		e.plans(e.tagged(resource.Tags{"pages": "shop"}, inIreland), keys...)
		e.plans(e.tagged(resource.Tags{"tier": "front"}, inIreland), "targetGroup", "alarm")

		draft := e.related(groupType, "web", inIreland)
		e.holds(draft, "targetGroupArns: - ${targetGroup.targetGroupArn}", "name: ${targetGroup.name}", "value: ${targetGroup.targetGroupFullName}",
			"alarmActions: - ${scaleOutScalingPolicy.arn}", "value: ${autoScalingGroup.id}", "alarms: - ${ordersAlarm.alarmName}",
			"name: QueueName value: web", "Left out trafficSources: it follows from targetGroupArns")
		e.adopts("new.yaml", draft, keys...)
	})
}

func TestASpotFleetBringsItsTargetGroup(t *testing.T) {
	text := watched + strings.Replace(otherClouds, "maxSize: 2,", `maxSize: 2, targetGroupArns: ["${own.targetGroupArn}", "${targets.targetGroupArn}"],`, 1) +
		"  own: {type: 'aws-native:elasticloadbalancingv2:TargetGroup', properties: {name: own, protocol: TCP, port: 9000, vpcId: vpc-1}}\n"
	inEstate(t, text, func(e estate) {
		e.holds(e.related(groupType, "web", inIreland), `Left out the TargetGroup "web", as the Elastigroup "workers" uses it too.`)
		draft := e.related("spotinst:aws:Elastigroup", e.made["workers"].ID, inIreland)
		e.holds(draft, "- ${targetGroup.targetGroupArn}", "- "+e.made["targets"].ID)
		e.adopts("new.yaml", draft, "elastigroup", "targetGroup")
	})
}

func TestAListWithoutItsMemberIsNotAnEmptyOne(t *testing.T) {
	inEstate(t, shop, func(e estate) {
		e.AnswerNext("ListApplications", 1, enginetest.Answer{Status: 200, Body: `{"message": "ok"}`})
		e.holds(e.related(groupType, "web", inIreland), "To fix: the spec may lack objects, as a search failed for aws:codedeploy:Application")
	})
}
