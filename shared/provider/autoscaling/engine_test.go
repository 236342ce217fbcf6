package autoscaling_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/sandbox"
	simulated "github.com/specdrop/specdrop/shared/sandbox/autoscaling"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

const fleetSpec = `
policy: {approval: never, onFailure: halt}
resources:
  template:
    type: aws-native:ec2:LaunchTemplate
    properties:
      launchTemplateData: {imageId: ami-1, instanceType: t3.small}
  fleet:
    type: aws-native:autoscaling:AutoScalingGroup
    properties:
      autoScalingGroupName: web
      minSize: "3"
      maxSize: "8"
      vpcZoneIdentifier: [subnet-1]
      launchTemplate: {launchTemplateId: "${template.id}", version: "${template.latestVersionNumber}"}
      instanceRefresh: {autoRollback: true}
`

// site is the real engine, with one spec.
type site struct {
	cloud
	world *enginetest.World
	text  string
}

// deploy brings the spec, with pairs of old and new text replaced, to ready, and then runs the test.
func deploy(t *testing.T, text string, edits []string, test func(s *site)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		c := open(t)
		s := &site{c, enginetest.New(t, c.Sandbox), text}
		s.world.Spec = "web.yaml"
		s.world.UseRegion(region)
		s.apply(edits...)
		test(s)
	})
}

// drop edits the spec, and waits until it is at rest. Only this drop's calls are kept.
func (s *site) drop(edits ...string) status.Status {
	s.t.Helper()
	s.ResetCalls()
	s.text = strings.NewReplacer(edits...).Replace(s.text)
	return s.world.DropAndSettle(s.world.Spec, s.text)
}

func (s *site) apply(edits ...string) status.Status {
	s.t.Helper()
	reported := s.drop(edits...)
	if reported.Phase != status.Ready {
		s.t.Fatalf("the spec is %s: %s %v", reported.Phase, reported.Message, reported.Errors)
	}
	return reported
}

// touch makes a revision that changes no resource.
func (s *site) touch() status.Status {
	s.t.Helper()
	s.text += "outputs: {note: edited}\n"
	return s.apply()
}

func TestEditingAnImageRollsTheFleetOnce(t *testing.T) {
	deploy(t, fleetSpec, nil, func(s *site) {
		s.apply("ami-1", "ami-2")
		equal(t, "writes", s.writes(), []string{"CreateLaunchTemplateVersion", "StartInstanceRefresh"})
		equal(t, "images", s.images(), map[string]int{"ami-2": 3})
		equal(t, "version", s.savedVersion(), "2")
		s.touch()
		equal(t, "writes of the next revision", s.writes(), nil)
	})
}

func TestLostRepliesMakeOneVersionAndOneRefresh(t *testing.T) {
	deploy(t, fleetSpec, nil, func(s *site) {
		s.SetReadLag(10 * time.Second)
		for _, operation := range []string{"CreateLaunchTemplateVersion", "StartInstanceRefresh"} {
			s.Inject(sandbox.Fault{Operation: operation, Kind: sandbox.LostReply})
		}
		s.apply("ami-1", "ami-2")
		equal(t, "versions", len(s.AutoScaling().LaunchTemplates()[0].Versions), 2)
		equal(t, "refreshes", len(s.group().Refreshes), 1)
		equal(t, "images", s.images(), map[string]int{"ami-2": 3})
	})
}

func TestUnhealthyTemplateLeavesTheGroupOnTheOldOneAndSaysWhy(t *testing.T) {
	deploy(t, fleetSpec, nil, func(s *site) {
		reported := s.drop("ami-1", "ami-unhealthy")
		equal(t, "phase", reported.Phase, status.Failed)
		why := s.group().Refreshes[0].RollbackDetails.Text("RollbackReason")
		if why == "" || !strings.Contains(reported.Message, "rolled back: "+why) {
			t.Errorf("the status says %q, and the service %q", reported.Message, why)
		}
		equal(t, "version", s.savedVersion(), "1")
		equal(t, "images", s.images(), map[string]int{"ami-1": 3})

		s.apply("ami-unhealthy", "ami-1")
		equal(t, "writes of the way back", s.writes(), []string{"CreateLaunchTemplateVersion", "UpdateAutoScalingGroup"})
		s.apply("ami-1", "ami-2")
		equal(t, "images after the fix", s.images(), map[string]int{"ami-2": 3})
	})
}

func TestRollStaysOwedAfterAFailureEvenWithoutItsPolicy(t *testing.T) {
	deploy(t, fleetSpec, nil, func(s *site) {
		s.Inject(sandbox.Fault{Operation: "StartInstanceRefresh", Kind: sandbox.Refuse, Message: "not today"})
		equal(t, "phase", s.drop("ami-1", "ami-2").Phase, status.Failed)
		s.apply("instanceRefresh: {autoRollback: true}", "")
		equal(t, "writes", s.writes(), []string{"StartInstanceRefresh"})
		equal(t, "images", s.images(), map[string]int{"ami-2": 3})
	})
}

func TestWithoutAPolicyOnlyNewInstancesGetTheImage(t *testing.T) {
	deploy(t, fleetSpec, []string{"instanceRefresh: {autoRollback: true}", ""}, func(s *site) {
		s.apply("ami-1", "ami-2", `minSize: "3"`, "minSize: 4")
		equal(t, "images", s.images(), map[string]int{"ami-1": 3, "ami-2": 1})
	})
}

func TestRaisingTheMinimumAboveTheLiveSizeSucceeds(t *testing.T) {
	deploy(t, fleetSpec, nil, func(s *site) {
		equal(t, "before", s.images(), map[string]int{"ami-1": 3})
		s.apply(`minSize: "3"`, "minSize: 6")
		equal(t, "after", s.images(), map[string]int{"ami-1": 6})
	})
}

func TestEmptyGroupGrowsWithTheNewImageAndNoRefresh(t *testing.T) {
	deploy(t, fleetSpec, []string{`minSize: "3"`, "minSize: 0"}, func(s *site) {
		s.apply("ami-1", "ami-2")
		equal(t, "version", s.savedVersion(), "2")
		s.apply("ami-2", "ami-3", "minSize: 0", "minSize: 2")
		equal(t, "images", s.images(), map[string]int{"ami-3": 2})
		equal(t, "refreshes", len(s.group().Refreshes), 0)
	})
}

func TestDefaultIsSentAsANumberAndIsNeitherDriftNorARoll(t *testing.T) {
	deploy(t, fleetSpec, nil, func(s *site) {
		s.apply("${template.latestVersionNumber}", "$Default")
		equal(t, "writes for the same version", s.writes(), nil)
		s.apply("ami-1", "ami-2")
		equal(t, "drift", len(s.touch().Resources["fleet"].Drift), 0)
		equal(t, "writes", s.writes(), nil)
		equal(t, "version", s.savedVersion(), "1")
	})
}

func TestChangedLaunchConfigurationIsReplacedAndRolled(t *testing.T) {
	deploy(t, fleetSpec, []string{
		"ec2:LaunchTemplate", "autoscaling:LaunchConfiguration",
		"launchTemplateData: {imageId: ami-1, instanceType: t3.small}", "{imageId: ami-1, instanceType: t3.small}",
		`launchTemplate: {launchTemplateId: "${template.id}", version: "${template.latestVersionNumber}"}`, "launchConfigurationName: ${template.id}",
		"{autoRollback: true}", "{}",
	}, func(s *site) {
		s.apply("ami-1", "ami-2")
		equal(t, "writes", s.writes(), []string{"CreateLaunchConfiguration", "UpdateAutoScalingGroup", "StartInstanceRefresh", "DeleteLaunchConfiguration"})
		equal(t, "images", s.images(), map[string]int{"ami-2": 3})
	})
}

func TestMixedInstancesExampleRollsForItsImageButNotForItsSpotShare(t *testing.T) {
	example := string(expect.Must(os.ReadFile("../../../examples/mixed-instances/specs/workers.yaml")))
	deploy(t, example, []string{"resources:", "policy: {approval: never}\nresources:"}, func(s *site) {
		s.apply("onDemandPercentageAboveBaseCapacity: 20", "onDemandPercentageAboveBaseCapacity: 50")
		equal(t, "writes", s.writes(), []string{"UpdateAutoScalingGroup"})
		s.apply("ami-0a11c0de00000a001", "ami-2")
		equal(t, "writes", s.writes(), []string{"CreateLaunchTemplateVersion", "StartInstanceRefresh"})
		equal(t, "images", s.images(), map[string]int{"ami-2": 4})

		s.text = "policy: {approval: never}\nresources: {}\n"
		s.apply()
		equal(t, "what is left", len(s.AutoScaling().Groups())+len(s.AutoScaling().LaunchTemplates()), 0)
	})
}

func TestRollbackGoesThroughTheRefreshsFiringAlarm(t *testing.T) {
	deploy(t, fleetSpec, []string{"autoRollback: true", "autoRollback: true, alarmSpecification: {alarms: [errors]}"}, func(s *site) {
		s.apply("ami-1", "ami-2")
		s.SetAlarm("errors", true)
		s.world.Submit(command.Command{Action: command.Rollback})
		equal(t, "phase", s.drop().Phase, status.RolledBack)
		equal(t, "images", s.images(), map[string]int{"ami-1": 3})
	})
}

const ownVersion = `{launchTemplateId: "${template.id}", version: "${template.latestVersionNumber}"}`

// asMixed makes fleetSpec's group a mixed one without overrides.
var asMixed = []string{"launchTemplate: " + ownVersion, "mixedInstancesPolicy: {launchTemplate: {launchTemplateSpecification: " + ownVersion + "}}"}

func TestDefaultStrategyFollowsRequirementsThatAreInTheTemplate(t *testing.T) {
	const byType, required = "instanceType: t3.small", "instanceRequirements: {vCpuCount: {min: 2}, memoryMiB: {min: 4096}}"
	for _, refresh := range []string{"instanceRefresh: {}", ""} {
		deploy(t, fleetSpec, append([]string{"instanceRefresh: {autoRollback: true}", refresh}, asMixed...), func(s *site) {
			strategy := func() string {
				return s.group().Document.Doc("MixedInstancesPolicy", "InstancesDistribution").Text("OnDemandAllocationStrategy")
			}
			s.apply(byType, required)
			equal(t, "by attributes", strategy(), "lowest-price")
			const chosen = "{instancesDistribution: {onDemandAllocationStrategy: lowest-price}, launchTemplate: {launchTemplateSpec"
			s.apply("{launchTemplate: {launchTemplateSpec", chosen)
			s.apply(chosen, "{launchTemplate: {launchTemplateSpec")
			equal(t, "after the strategy is removed", strategy(), "lowest-price")
			s.apply(required, byType)
			equal(t, "by type", strategy(), "prioritized")
		})
	}
}

func TestPlanOfARollShowsOnlyWhatTheSpecSets(t *testing.T) {
	byName := []string{`launchTemplateId: "${template.id}"`, `launchTemplateName: "${template.launchTemplateName}"`}
	for unset, edits := range map[string][]string{"launchTemplateName": nil, "launchTemplateId": byName, "instancesDistribution": asMixed} {
		deploy(t, fleetSpec, edits, func(s *site) {
			changes := s.drop("ami-1", "ami-2", "approval: never", "approval: always").Plan.Changes
			i := slices.IndexFunc(changes, func(c status.Change) bool { return c.Resource == "fleet" })
			if was := changes[i].Properties[0].Old; strings.Contains(was, unset) || !strings.Contains(was, `"version":"1"`) {
				t.Errorf("the plan shows the group's launch settings as %s, want them without %s", was, unset)
			}
		})
	}
}

func TestDeleteNamesAWarmInstanceThatIsRetained(t *testing.T) {
	for _, state := range []string{"Warmed:Pending:Retained", "Warmed:Terminating:Retained"} {
		deploy(t, fleetSpec, nil, func(s *site) {
			s.create(pools, inWeb("{minSize: 1}"))
			succeed(t, s.AutoScaling().RetainWarm(region, "web", simulated.Instance{ID: "i-0a11c0de", State: state}))
			s.world.Drop(s.world.Spec, "policy: {approval: never}\nresources: {}\n")
			s.world.Wait(5 * time.Minute)
			s.world.Expect(s.world.Spec, status.Applying, "someone to terminate i-0a11c0de, which is in the state "+state)

			succeed(t, s.AutoScaling().RetainWarm(region, "web"))
			s.world.Settle()
			equal(t, "groups", len(s.AutoScaling().Groups()), 0)
		})
	}
}
