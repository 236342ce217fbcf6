package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// releaseSpec is a fleet with a CodeDeploy release. A build with "unhealthy" in it fails.
const releaseSpec = `config:
  aws:region: eu-west-1
  build: {type: string, default: "101"}
  image: {type: string, default: ami-0a11c0de00000a001}
  token: {type: string, secret: true, default: hunter2-token}
resources:
  template:
    type: aws-native:ec2:LaunchTemplate
    properties:
      launchTemplateData: {imageId: "${image}", instanceType: m7i.large, userData: {fn::toBase64: "TOKEN=${token} BUILD=${image}"}}
  fleet:
    type: aws-native:autoscaling:AutoScalingGroup
    properties:
      launchTemplate: {launchTemplateId: "${template.id}", version: "${template.latestVersionNumber}"}
      minSize: 2
      maxSize: 4
      vpcZoneIdentifier: [subnet-0a11c0de00000c001]
      instanceRefresh: {strategy: Rolling}
  app: {type: "aws:codedeploy:Application"}
  group:
    type: aws:codedeploy:DeploymentGroup
    properties:
      appName: ${app.name}
      deploymentGroupName: web
      serviceRoleArn: arn:aws:iam::123456789012:role/codedeploy
      autoscalingGroups: ["${fleet.id}"]
  release:
    type: specdrop:codedeploy:Deployment
    properties:
      appName: ${app.name}
      deploymentGroupName: ${group.deploymentGroupName}
      revision: {s3Location: {bucket: builds, key: "shop/${build}.zip", bundleType: zip}}
`

func TestTheTablePutsProblemsFirstAndADamagedStatusHidesNoOther(t *testing.T) {
	inFolder(t, func(f *folder) {
		ready, now := status.Condition{Phase: status.Ready}, time.Now()
		f.putStatus(status.Status{Spec: "a.yaml", Condition: ready, UpdatedAt: now.Add(-3 * time.Hour), Resources: map[string]status.Resource{
			"fleet": {Running: "ami-1", Health: &status.Health{State: status.Healthy, Healthy: 4, Desired: 4}},
		}})
		f.putStatus(status.Status{Spec: "prod/eu/b.yaml", Condition: ready, UpdatedAt: now, Paused: &status.Pause{}, Resources: map[string]status.Resource{
			"fleet": {Running: "ami-\x1b[2J", Drift: []status.PropertyChange{{Name: "maxSize", Old: "9", New: "4"}}},
		}})
		f.putStatus(status.Status{Spec: "prod/c.yaml", Condition: status.Condition{Phase: status.Failed, Message: "no room"}})
		r := f.run("status").exits(1).omits("\x1b").prints(
			"prod/c.yaml: failed: no room", "prod/eu/b.yaml: paused", "prod/eu/b.yaml: drift in fleet: maxSize is 9, and the spec says 4",
			"3 specs: 2 ready, 1 failed. 4 of 4 instances healthy. 2 with problems.", "specdrop why", "prod/c.yaml")
		var rows []string
		for _, line := range strings.Split(r.out, "\n")[:4] {
			rows = append(rows, strings.Join(strings.Fields(line), " "))
		}
		expect.Same(t, "rows", []string{
			"SPEC PHASE RUNNING HEALTHY DRIFT PAUSED AGE", "prod/c.yaml failed - - - - -", `prod/eu/b.yaml ready ami-\u001b[2J - 1 yes 0s`, "a.yaml ready ami-1 4/4 - - 3h",
		}, rows)

		f.run("status", "--problems").exits(1).prints("prod/c.yaml", "prod/eu/b.yaml", "3 specs").omits("a.yaml")
		f.run("status", "prod/*").exits(1).prints("1 of 3 specs").omits("b.yaml")
		f.run("status", "specs/prod/**").exits(1).prints("2 of 3 specs")
		f.run("status", "**/b.yaml").exits(0).prints("1 of 3 specs")
		f.run("status", "--all").exits(1).prints("\n3 specs")
		f.run("status", "dev/**").exits(1).complains(`no spec matches "dev/**"`)
		expect.Same(t, "problems as JSON", 2, len(decode[[]status.Status](f.run("status", "--problems", "--json"))))

		expect.NoError(t, os.WriteFile(filepath.Join(f.dir, "status", "prod", "c.yaml.json"), []byte("{"), 0o600))
		f.run("status").exits(1).prints("prod/c.yaml", "unreadable", "prod/eu/b.yaml", "a.yaml", "1 unreadable").complains("is damaged")
	})
}

func TestEveryVerbTakesASpecWithOrWithoutItsFolder(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("web.yaml", appSpec)
		f.write("eu/api.yaml", "resources: {}")
		f.apply().exits(0)
		for _, verb := range []string{"status", "history", "show", "why", "pause", "resume", "sync"} {
			f.run(verb, "specs/web.yaml").exits(0).prints("web.yaml").omits("specs/web.yaml")
		}
		f.run("chat", "./specs/web.yaml").exits(0)
		f.run("diff", "specs/web.yaml", "1", "1").exits(0).prints("Nothing that can be shown differs")
		f.run("pause", "*").exits(0).prints("Matched 1 of 2 specs.").omits("api.yaml")
		f.run("pause", "--all").exits(0).prints("Matched 2 of 2 specs.", "eu/api.yaml: pause", "web.yaml: pause")
		f.run("resume", "--all", "web.yaml").exits(2).complains("--all stands for every spec")
		f.run("resume", "specs/**", "--json").exits(0).omits("Matched")

		f.write("specs/web.yaml", "resources: {}") // Before it has a status, too, the name is this one's.
		f.run("destroy", "specs/web.yaml").exits(0).prints("removed specs/specs/web.yaml")
		f.run("destroy", "specs/eu/api.yaml").exits(0).prints("removed specs/eu/api.yaml")
	})
}

func TestAReleaseCanBeFollowedFromWhoSentItToWhatRuns(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("_values.yaml", "image: ami-0a11c0de00000a002")
		f.apply().exits(0)
		f.env = map[string]string{"USER": "ana"}
		f.run("push", f.write("../draft.yaml", releaseSpec), "--as", "web.yaml", "--annotate", "commit=0a11c0de", "--wait").exits(0)
		s := f.status("web.yaml")
		expect.Same(t, "running", "shop/101.zip ami-0a11c0de00000a002", s.Resources["release"].Running+" "+s.Resources["fleet"].Running)

		f.run("plan", f.write("../draft.yaml", strings.Replace(releaseSpec, `"101"`, `"102"`, 1)), "--as", "web.yaml").
			prints(`revision.s3Location.key: "shop/101.zip" -> "shop/102.zip"`)

		f.env["SPECDROP_ACTOR"] = "ci"
		set := []string{"set", "web.yaml", "build=102", "token=hunter3-token", "--id", "release-102", "--wait"}
		f.run(append(set, "--annotate", "run=7")...).exits(0)
		f.run(append(set, "--annotate", "run=8")...).exits(0).prints("has been seen before")
		f.run("set", "web.yaml", "build=103", "--annotate", "run").exits(2).complains("KEY=VALUE")
		expect.Same(t, "values", map[string]status.Value{
			"aws:region": {Value: `"eu-west-1"`, From: status.FromSpec}, "build": {Value: `"102"`, From: status.FromSet},
			"image": {Value: `"ami-0a11c0de00000a002"`, From: status.FromFile, File: "_values.yaml"}, "token": {Value: "[secret]", From: status.FromSet},
		}, f.status("web.yaml").Values)

		f.run("history", "web.yaml").prints("revision 1: ", "by ana, commit=0a11c0de", "set done", "by ci, run=7").omits("run=8")
		f.run("show", "web.yaml").exits(0).prints("revision 2 (in force)", "by ci, run=7", `"102"`, "from set", "${template.id}", "key: shop/102.zip", "[secret]")
		f.run("show", "web.yaml", "--revision", "1").exits(0).prints("(in force is revision 2)", "by ana", "key: shop/101.zip")
		f.run("show", "web.yaml", "--revision", "9").exits(1).complains("has no revision 9: its newest is 2")
		f.run("diff", "web.yaml", "1", "2").exits(0).prints(`build: "101" -> "102"`, "~ release", `"shop/101.zip" -> "shop/102.zip"`).omits("template")
		f.run("diff", "web.yaml", "1", "two").exits(2)
		for _, args := range [][]string{{"status"}, {"show"}, {"show", "--revision=1"}, {"why"}, {"history"}} {
			f.run(append(args, "web.yaml")...).exits(0).omits("hunter").omits("VE9LRU4") // That is TOKEN in base64.
			f.run(append(args, "web.yaml", "--json")...).exits(0).omits("hunter").omits("VE9LRU4")
		}

		f.run("rollback", "web.yaml", "--wait").exits(0)
		f.apply()
		s = f.status("web.yaml")
		expect.Same(t, "after a rollback", `shop/101.zip "101"`, s.Resources["release"].Running+" "+s.Values["build"].Value)
	})
}

func TestWhyShowsAFailedHooksLogWhichNoEventHas(t *testing.T) {
	inFolder(t, func(f *folder) {
		// The secret is a part of what the sandbox's script prints.
		f.write("web.yaml", strings.Replace(releaseSpec, "hunter2-token", "service is", 1)+"policy: {onFailure: halt}")
		f.apply().exits(0)
		f.run("why", "web.yaml").exits(0).prints("Nothing has failed, and nothing waits.")
		f.run("set", "web.yaml", "build=unhealthy", "--wait").exits(1)
		f.run("why", "web.yaml").exits(1).prints("revision 2: failed", "Failed targets of release", "failed at ValidateService, in scripts/validate.sh",
			"| the [secret] unhealthy", "specdrop retry", "specdrop rollback")
		f.run("why", "web.yaml", "--json").exits(1).prints(`"logTail": "the [secret] unhealthy"`, `"command": "specdrop retry`)
		for _, verb := range []string{"status", "history"} {
			f.run(verb, "web.yaml", "--json").omits("] unhealthy").omits("is unhealthy")
		}
		expect.Same(t, "what runs", "shop/101.zip", f.status("web.yaml").Resources["release"].Running)

		f.run("set", "web.yaml", "build=103", "--wait").exits(0)
		f.run("why", "web.yaml").exits(0).omits("validate.sh")
	})
}

func TestWhyFollowsAPipelineToTheMemberThatFailed(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("dev/web.yaml", "config: {build: {type: string, default: '101'}}\nresources: {}\noutputs: {build: '${build}'}")
		f.write("prod/web.yaml", releaseSpec)
		f.write("pipeline.yaml", "pipeline: {values: [build], stages: [{name: dev, specs: [dev/*]}, {name: prod, specs: [prod/*], approval: true}]}")
		f.apply().exits(0)
		f.run("set", "pipeline.yaml", "build=unhealthy", "--wait").exits(3)
		plan := f.status("pipeline.yaml").Plan.ID
		f.run("why", "pipeline.yaml").exits(3).prints("release 1: waiting (approval)", "specdrop approve", plan)
		f.run("approve", "pipeline.yaml", plan, "--wait").exits(1)
		f.run("why", "pipeline.yaml").exits(1).prints("release 1: ", "\nprod/web.yaml revision", "| the service is unhealthy", "specdrop rollback", "specdrop retry").
			prints("  rolled back: still in dev\n", "  rolled back: under pipeline.yaml\n")
	})
}

func TestAValueThatBecomesSecretTakesTheRevisionsThatShowedItAway(t *testing.T) {
	inFolder(t, func(f *folder) {
		const text = "config: {key: {type: string, secret: %t}}\nresources: {}\noutputs: {key: '${key}'}"
		f.write("_values.yaml", "key: hunter22")
		f.write("web.yaml", fmt.Sprintf(text, false))
		f.apply().exits(0)
		f.run("show", "web.yaml").exits(0).prints("hunter22")
		f.write("web.yaml", fmt.Sprintf(text, true))
		f.apply().exits(0)
		f.run("show", "web.yaml").exits(0).omits("hunter22")
		f.run("diff", "web.yaml", "1", "2").exits(1).complains("revision 1 of web.yaml is not kept").omits("hunter22")
	})
}
