package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/tests/expect"
)

const (
	groupType       = "aws:codedeploy:DeploymentGroup"
	elastigroupType = "spotinst:aws:Elastigroup"

	existingSpec = `config: {aws:region: eu-west-1, spotinst:account: act-0000aaaa}
resources:
  app: {type: "aws:codedeploy:Application", properties: {name: shop}}
  web:
    type: aws:codedeploy:DeploymentGroup
    properties: {appName: "${app.name}", deploymentGroupName: web, serviceRoleArn: "arn:aws:iam::123456789012:role/deploy"}
  fleet:
    type: spotinst:aws:Elastigroup
    properties:
      name: fleet
      description: "tab\there \e[2J \u202e $${HOME}\nline"
      product: Linux/UNIX
      imageId: ami-1
      instanceTypesOndemand: t3.small
      instanceTypesSpots: [t3.small]
      securityGroups: [sg-1]
      subnetIds: [subnet-1]
      orientation: balanced
      fallbackToOndemand: true
      spotPercentage: 100
      maxSize: 2
      integrationRancher: {masterHost: rancher, accessKey: hunter2, secretKey: hunter2}
`
)

// withUnownedObjects leaves existingSpec's objects in the sandbox, and no spec.
func withUnownedObjects(t *testing.T, test func(f *folder, fleetID string)) {
	t.Helper()
	inFolder(t, func(f *folder) {
		path := f.write("old.yaml", existingSpec)
		f.apply().exits(0)
		fleetID := f.status("old.yaml").Resources["fleet"].ID
		expect.NoError(f.t, os.Remove(path))
		f.run("forget", "old.yaml", "--wait").exits(0)
		test(f, fleetID)
	})
}

func TestImportedSpecAppliesWithNoWriteInEitherForm(t *testing.T) {
	for name, asJSON := range map[string]bool{"new.yaml": false, "new.json": true} {
		t.Run(name, func(t *testing.T) {
			withUnownedObjects(t, func(f *folder, fleetID string) {
				r := f.run("import", elastigroupType, fleetID, "--at", "region=eu-west-1", "--at", "account=act-0000aaaa", "--json="+strconv.FormatBool(asJSON))
				r.exits(0).prints("act-0000aaaa", "$${HOME}").omits("hunter2").omits("\x1b").omits("\u202e")
				r.require(strings.Contains(r.out+r.err, "Left out, as secret: integrationRancher.accessKey"), "a note on", "secrets")

				type change struct {
					Action     string
					Properties []any
				}
				planned := f.run("plan", f.write(name, r.out), "--json").exits(0)
				changes := decode[struct{ Changes []change }](planned).Changes
				planned.require(len(changes) == 1 && changes[0].Action == "adopt" && len(changes[0].Properties) == 0, "only", "adopt")
				f.apply().exits(0).prints(name + " revision 1: ready").omits("sandbox: ") // `run` prints each write.
			})
		})
	}
}

func TestImportSaysWhatPlacesTheObject(t *testing.T) {
	withUnownedObjects(t, func(f *folder, fleetID string) {
		f.run("import", groupType, "web").exits(2).complains("needs --at appName=VALUE")
		f.run("import", groupType, "web", "--at", "appName=shop").exits(1).complains(`there is no ` + groupType + ` "web" in aws/us-east-1/shop`)
		f.run("import", groupType, "web", "--at", "appName=shop", "--at", "regoin=eu-west-1").exits(2).complains(`did you mean "region"?`, "appName, region")
		f.run("import", groupType, "web", "--at", "appName=shop", "--at", "region=Ireland").exits(2).complains("--at region must be an AWS region")
		f.run("import", groupType, "web", "--at", "appName=shop", "--at", "region=eu-west-1").exits(0).prints("aws:region: eu-west-1", "appName: shop", "import: web")

		f.run("import", elastigroupType, fleetID).exits(1).complains("add --at region=VALUE")
		f.run("import", elastigroupType, fleetID, "--at", "account=act-0000aaaa", "--at", "region=us-east-2").exits(1).complains("add --at region=eu-west-1")
		f.run("import", "specdrop:inframanager:Deployment", "net").exits(2).complains("needs --at location=VALUE")
	})
}

func TestImportRefusesBadArgumentsBeforeAnyCall(t *testing.T) {
	f := newFolder(t)
	f.runWithoutDir("import", groupType).exits(2)
	f.runWithoutDir("import", groupType, "").exits(2).complains("the id is empty")
	f.runWithoutDir("import", groupType, "web", "--at", "shop").exits(2).complains("NAME=VALUE")
	f.runWithoutDir("import", groupType, "web", "--at", "appName=a", "--at", "appName=b").exits(2).complains("twice")
	f.runWithoutDir("import", "aws:codedeploy:DeploymentGrup", "web").exits(1).complains(`did you mean "` + groupType + `"?`)
	f.runWithoutDir("import", "specdrop:codedeploy:Deployment", "shop/web").exits(1).complains("cannot be imported", "keeps no object")
	f.runWithoutDir("import", "gcp:deploymentmanager:Deployment", "web").exits(1).complains("add --at project=VALUE")
	f.runWithoutDir("import", elastigroupType, "sig-1", "--at", "region=eu-west-1").exits(1).complains("set SPOTINST_TOKEN").omits("--at")
	f.runWithoutDir("import", groupType, "web", "--dir", filepath.Join(f.dir, "absent")).exits(1).complains("has no specs folder")
}

func TestTypesAreCompleted(t *testing.T) {
	newFolder(t).runWithoutDir("__complete", "import", "").exits(0).prints(groupType + "\n")
}

func TestImportFromTheSandboxLooksInTheRegionOfTheSettings(t *testing.T) {
	withUnownedObjects(t, func(f *folder, _ string) {
		args := []string{"import", "aws:codedeploy:Application", "shop"}
		f.run(args...).exits(1).complains("us-east-1")
		for _, setting := range []string{"AWS_REGION", "AWS_DEFAULT_REGION"} {
			f.env = map[string]string{setting: "eu-west-1"}
			f.run(args...).exits(0).prints("eu-west-1")
			f.run(append(args, "--at", "region=eu-north-1")...).exits(1).complains("eu-north-1")
		}
	})
}

const scriptedSpec = `resources:
  template:
    type: aws-native:ec2:LaunchTemplate
    properties: {launchTemplateName: web, launchTemplateData: {imageId: ami-1, instanceType: t3.small, userData: {fn::toBase64: "#!/bin/sh\nserve\n"}}}
  fleet:
    type: aws-native:autoscaling:AutoScalingGroup
    properties:
      {autoScalingGroupName: web, minSize: 1, maxSize: 1, vpcZoneIdentifier: [subnet-1], launchTemplate: {launchTemplateName: web, version: $Latest},
       tags: [{key: service, value: "a=b", propagateAtLaunch: true}]}
`

func TestImportWritesASpecAndItsFilesOverNothing(t *testing.T) {
	inFolder(t, func(f *folder) {
		old := f.write("old.yaml", scriptedSpec)
		f.apply().exits(0)
		expect.NoError(f.t, os.Remove(old))
		f.run("forget", "old.yaml", "--wait").exits(0)
		related := []string{"import", "aws-native:autoscaling:AutoScalingGroup", "web", "--related"}
		printed := f.run(related...).exits(0).prints("fn::toBase64: |", "serve", "${launchTemplate.id}")
		_, belowHeading, hasConfig := strings.Cut(printed.out, "config:")
		expect.Same(t, "it has a config", true, hasConfig)
		f.run("import", "--tag", "service=a=b").exits(0).prints(belowHeading)
		f.run("import", elastigroupType, "--tag", "service=a=b").exits(1).complains("has those tags")

		const script = "files/new/launchTemplate-user-data.sh"
		mine, out := f.write(script, "mine"), slices.Concat(related, []string{"--out", f.path("new.yaml")})
		f.run(out...).exits(1).complains(mine + " exists already")
		expect.Same(f.t, "the file", "mine", string(expect.Must(os.ReadFile(mine))))
		expect.NoError(f.t, os.Remove(mine))
		f.run(out...).exits(0).prints("Wrote "+mine, "Wrote "+f.path("new.yaml"))
		expect.Same(f.t, "the script", "#!/bin/sh\nserve\n", string(expect.Must(os.ReadFile(mine))))
		f.run(out...).exits(1).complains("new.yaml exists already")
		f.apply().exits(0).prints("new.yaml revision 1: ready").omits("sandbox: ")
	})
}

func TestImportRefusesBadSearches(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.apply()
		for want, args := range map[string][]string{
			"KEY=VALUE":             {"--tag", "shop"},
			"twice":                 {"--tag", "a=", "--tag", "a=b"},
			"one or the other":      {groupType, "web", "--tag", "a=b"},
			"has no tags":           {"aws:codedeploy:DeploymentConfig", "--tag", "a=b"},
			`did you mean "region"`: {"--tag", "a=b", "--at", "regoin=eu-west-1"},
			"must be an AWS region": {"--tag", "a=b", "--at", "region=Ireland"},
			"a spec's file":         {"--tag", "a=b", "--out", "specs/"},
			"--json":                {"--tag", "a=b", "--out", "a.yaml", "--json"},
			"2 arg":                 {"--related"},
		} {
			f.run(append([]string{"import"}, args...)...).exits(2).complains(want)
		}
	})
}
