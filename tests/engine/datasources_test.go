package engine_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/sandbox/ec2"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

const searchedRegion = "eu-west-1"

// searching is a fleet on the newest image whose name starts with the config value `build`.
func searching(changes ...edits) string {
	return `config: {aws:region: eu-west-1, build: shop}
variables:
  image:
    fn::invoke:
      function: aws:ec2:getAmi
      arguments: {owners: [self], mostRecent: true, filters: [{name: name, values: ["${build}-*"]}]}
  subnets: {fn::invoke: {function: aws:ec2:getSubnets, arguments: {tags: {Tier: private}}, return: ids}}
` + specOf(fleet("fleet", append([]edits{{"imageId": "${image.id}", "subnetIds": "${subnets}"}}, changes...)...))
}

func (w *world) addImage(name string) []string {
	return []string{w.Clouds.EC2(searchedRegion).AddImage(ec2.Image{Name: name})}
}

func (w *world) imageSearches() int {
	return len(slices.DeleteFunc(w.Clouds.Calls(), func(call sandbox.Call) bool { return call.Operation != "DescribeImages" }))
}

func settingBuild(name string) command.Command {
	return command.Command{Action: command.Set, Spec: web, Values: map[string]json.RawMessage{"build": expect.Must(json.Marshal(name))}}
}

func TestADataSourceCarriesOverUntilSyncOrNewArguments(t *testing.T) {
	inWorld(t, func(w *world) {
		first := w.addImage("shop-200")
		w.Apply(searching())
		second, other := w.addImage("shop-201"), w.addImage("api-1")
		w.Clouds.ResetCalls()
		w.Restart()
		w.Apply(searching(edits{"description": "x"}))
		w.Send(scale("fleet", command.Command{Desired: new(5)}), status.Done, "")
		w.Sweep()
		expect.Same(w.T, "searches", 0, w.imageSearches())
		expect.Same(w.T, "images", first, images(w.group()))

		w.Send(syncing, status.Done, "revision 3")
		expect.Same(w.T, "images after sync", second, images(w.group()))
		w.Send(syncing, status.Done, "revision 3")

		w.Send(rollingBack, status.Done, "")
		w.Do(syncing)
		w.DropAndSettle(web, searching(edits{"description": "y"}))
		expect.Same(w.T, "reason", status.Rejected, w.Expect(web, status.Waiting, "").Reason)
		expect.Same(w.T, "images, since a rolled-back one does not return", first, images(w.group()))

		w.Do(settingBuild("api"))
		expect.Same(w.T, "images for new arguments", other, images(w.group()))
	})
}

func TestASearchThatFindsNothingChangesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(searching())
		w.Clouds.ResetCalls()
		w.Send(settingBuild("api"), status.Refused, `nothing in eu-west-1 matches`)
		w.DropAndSettle(web, strings.Replace(searching(), "build: shop", "build: api", 1))
		w.Expect(web, status.Invalid, "cannot look up the image")
		w.ExpectWrites()

		made := w.addImage("api-1")
		w.Sweep()
		w.Expect(web, status.Ready, "")
		expect.Same(w.T, "images", made, images(w.group()))
	})
}

func TestASearchThatIsNotAnsweredFailsNothing(t *testing.T) {
	for name, answer := range map[string]enginetest.Answer{
		"empty":  {Status: 200},
		"denied": {Status: 403, Body: "<Response><Errors><Error><Code>UnauthorizedOperation</Code></Error></Errors></Response>"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.Apply(searching())
				newer, other := w.addImage("shop-201"), w.addImage("api-1")
				w.Clouds.ResetCalls()
				stop := w.AnswerNext("DescribeImages", 1000, answer)
				w.Submit(syncing)
				w.Work(20 * time.Minute)
				expect.Same(w.T, "reason", status.ForLookUp, w.Expect(web, status.Waiting, "aws:ec2:getAmi").Reason)
				w.ExpectWrites()
				stop()
				w.Work(20 * time.Minute)
				w.Expect(web, status.Ready, "")
				expect.Same(w.T, "images", newer, images(w.group()))

				stop = w.AnswerNext("DescribeImages", 1000, answer)
				w.Send(settingBuild("api"), status.Refused, "aws:ec2:getAmi") // In the end.
				receipt := w.Submit(settingBuild("api"))
				w.Work(2 * time.Minute)
				stop()
				w.Settle()
				expect.Same(w.T, "a set that outlasts the fault", status.Done, w.Outcome(receipt).Command.Outcome)
				expect.Same(w.T, "images", other, images(w.group()))
			})
		})
	}
}

func TestADataSourceStaysInItsScope(t *testing.T) {
	t.Parallel()
	imageIn := func(region string) string {
		return specOf() + "outputs: {image: {fn::invoke: {function: 'aws:ec2:getAmi', return: name, arguments: {owners: [self], mostRecent: true, region: " + region + "}}}}\n"
	}
	inScopes(t, func(w *world) {
		w.Scopes[0].Role = foreignRole
		w.addImage("the-stacks-900")
		w.Accounts[foreignRole].EC2(searchedRegion).AddImage(ec2.Image{Name: "the-teams-800"})

		w.DropAndSettle(web, imageIn("us-west-2"))
		w.Expect(web, status.Invalid, `does not allow the region "us-west-2"`)
		expect.Same(w.T, "calls in the team's account", 0, len(w.Accounts[foreignRole].Calls()))
		expect.Same(w.T, "image", "the-teams-800", w.Apply(imageIn(searchedRegion)).Outputs.Text("image"))
		expect.Same(w.T, "searches in the stack's account", 0, w.imageSearches())

		w.Scopes[0].Regions = []string{"us-east-1"}
		w.Sweep()
		w.Expect(web, status.Invalid, `does not allow the region "eu-west-1"`)
	})
}

func TestALibrarysLookUpIsMadeInItsUsersRegionAndScope(t *testing.T) {
	t.Parallel()
	const library = `components:
  Network:
    variables: {vpc: {fn::invoke: {function: "aws:ec2:getVpc", arguments: {default: true}}}}
    resources: {app: {type: "aws:codedeploy:Application", properties: {tags: {vpc: "${vpc.id}"}}}}
    outputs: {id: "${vpc.id}"}
`
	user := func(region string) string {
		return "packages: {lib: lib.yaml}\nconfig: {aws:region: " + region + "}\nresources: {net: {type: 'lib:index:Network'}}\noutputs: {vpc: '${net.id}'}\n"
	}
	inScopes(t, func(w *world) {
		w.Drop("shop/lib.yaml", library)
		w.Settle()
		expect.Same(w.T, "VPC", ec2.DefaultVPCID("eu-north-1"), w.Apply(user("eu-north-1")).Outputs.Text("vpc"))
		w.Drop("shop/lib.yaml", strings.Replace(library, "default: true", "default: true, region: us-west-2", 1))
		w.Settle()
		w.Expect(web, status.Invalid, `does not allow the region "us-west-2"`)
		expect.Same(w.T, "calls", 0, len(w.Clouds.Calls()))
	})
}

func TestForEachTakesALookedUpList(t *testing.T) {
	inWorld(t, func(w *world) {
		s := w.Apply(`config: {aws:region: eu-west-1}
variables: {zones: {fn::invoke: {function: "aws:getAvailabilityZones", return: names}}}
resources: {app: {type: "aws:codedeploy:Application", forEach: "${zones}", properties: {name: "in-${each.value}"}}}
`)
		expect.Same(w.T, "the last zone's", "in-eu-west-1c", s.Resources["app-eu-west-1c"].ID)
	})
}
