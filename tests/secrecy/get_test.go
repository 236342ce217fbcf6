package secrecy_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// holder is an object with ${password} in it, and how to read that and something public from it as ${it}.
type holder struct {
	name, declared           string
	get                      func(id string) string
	secret, public, isPublic string
}

func getter(typeName, state string) func(string) string {
	return func(id string) string { return get("it", typeName, id, state) }
}

var holders = []holder{
	{"user data", group("held", `userData: "join ${password}"`), getter(groupType, "region: eu-west-1"), "userData", "imageId", "ami-1"},
	{"description", group("held", `description: "${password}"`), getter(groupType, "region: eu-west-1"), "description", "imageId", "ami-1"},
	{"template", template("held", "ami-1", `"join ${password}"`), getter(templateType, ""), "launchTemplateData.userData", "launchTemplateData.imageId", "ami-1"},
	{"configuration", configuration("held", "held", `"join ${password}"`), getter(configurationType, ""), "userData", "imageId", "ami-1"},
	{"tag", app("held", `token: "${password}", team: shop`), getter(appType, ""), "tags.token", "tags.team", "shop"},
	{"Google config", google("held", "${password}"), getter(googleType, ""), "target.config.content", "name", "held"},
	{"Google output", google("held", "${password}"), getter(googleType, ""), "outputs.note", "name", "held"},
}

// reading passes the secret on through a function and two resources.
func (h holder) reading(id, image string) string {
	return h.get(id) + group("user", fmt.Sprintf(`imageId: %s, userData: "use ${it.%s}"`, image, h.secret)) +
		group("next", `userData: {fn::toJSON: ["${user.userData}"]}`) +
		fmt.Sprintf(`outputs: {direct: "${it.%s}", passed: {fn::toBase64: "${next.userData}"}, public: "${it.%s}"}`, h.secret, h.public)
}

func (w *world) expectOutputs(name, public string) {
	w.T.Helper()
	want := map[string]any{"direct": spec.Mask, "passed": spec.Mask, "public": public}
	expect.Same(w.T, "outputs", want, map[string]any(w.Status(name).Outputs))
}

func (w *world) expectQuiet(name string) {
	w.T.Helper()
	w.Clouds.ResetCalls()
	w.Sweep()
	w.Do(command.Command{Action: command.Sync, Spec: name, Correct: true})
	w.ExpectWrites()
	for key, r := range w.Expect(name, status.Ready, "").Resources {
		expect.Equivalent(w.T, "drift of "+key, nil, r.Drift)
	}
}

func TestASecretThatGetReadsIsUsedButNeverStoredOrShown(t *testing.T) {
	for i, h := range holders {
		for _, from := range []origin{lookedUp, origins[1+i%2]} {
			t.Run(h.name+" from "+from.name, func(t *testing.T) {
				inWorld(t, func(w *world) {
					from.give(w, secret)
					w.apply(owner, from.declaration+specOf(h.declared))
					id := w.Status(owner).Resources["held"].ID
					if from.name != lookedUp.name { // The owner's own state has these, as its spec or its command does.
						w.startTrail()
					}
					w.preview(reader, specOf(h.reading(id, "ami-1")))
					w.apply(reader, specOf(h.reading(id, "ami-1")))
					w.expectOutputs(reader, h.isPublic)
					if !strings.Contains(h.declared, "toBase64") {
						expect.Same(w.T, "the secret is used", true, w.groupHas("user", secret) && w.groupHas("next", secret))
					}
					expect.Same(w.T, "no change is previewed", true, strings.Contains(w.preview(reader, specOf(h.reading(id, "ami-1"))), `"changes":[]`))

					w.Drop(reader, specOf(h.reading(id, "ami-2")))
					w.Settle()
					w.ExpectWrites("UpdateGroup", "StartRoll")
					w.Do(command.Command{Action: command.Rollback})
					w.ExpectWrites("UpdateGroup", "StartRoll")
					w.apply(reader, specOf(h.reading(id, "ami-1")))
					w.Do(command.Command{Action: command.Sync, Correct: true})
					w.ExpectWrites()
					w.expectNoTrace(secret)
				})
			})
		}
	}
}

func TestTheOwnerReadsItsOwnSecretUnderAnotherKey(t *testing.T) {
	inWorld(t, func(w *world) {
		h := holders[1]
		lookedUp.give(w, secret)
		w.apply(owner, lookedUp.declaration+specOf(h.declared))
		w.apply(owner, lookedUp.declaration+specOf(h.declared, h.reading(firstGroup, "ami-1")))
		w.expectOutputs(owner, "ami-1")
		w.expectQuiet(owner)
		w.expectNoTrace(secret)
	})
}

func TestAnExportOfAConfigIsSecretIfItHasASecretInIt(t *testing.T) {
	inWorld(t, func(w *world) {
		lookedUp.give(w, secret)
		site := strings.Replace(google("site", "${password}"), "outputs: [", "outputs: [{name: zone, value: europe}, ", 1)
		text := lookedUp.declaration + specOf(site, app("user", `token: "${site.outputs.note}", zone: "${site.outputs.zone}"`))
		outputs := `outputs: {direct: "${site.outputs.note}", passed: "${user.tags.token}", public: "${user.tags.zone}"}`
		w.apply(owner, text+outputs)
		w.expectOutputs(owner, "europe")
		changes, uncompared := w.changes(text + outputs)
		expect.Same(w.T, "the preview", "[] 0", fmt.Sprint(changes, uncompared))
		w.preview(owner, strings.Replace(text, "outputs.zone", "outputs.note", 1))
		w.expectQuiet(owner)
		w.expectNoTrace(secret)
	})
}

func TestAReaderKeepsItsValueUntilItsNextRevision(t *testing.T) {
	t.Run("upload", func(t *testing.T) {
		readerKeepsItsValueUntil(t, func(w *world, text string) { w.DropAndSettle(reader, "description: again\n"+text) })
	})
	t.Run("sync", func(t *testing.T) {
		readerKeepsItsValueUntil(t, func(w *world, _ string) { w.Do(command.Command{Action: command.Sync, Spec: reader}) })
	})
}

func readerKeepsItsValueUntil(t *testing.T, revise func(w *world, text string)) {
	t.Helper()
	inWorld(t, func(w *world) {
		const rotated = "another-stable-door"
		h := holders[1]
		text := specOf(configuration("config", "", `"${it.description}"`), h.reading(firstGroup, "ami-1"))
		lookedUp.give(w, secret)
		w.apply(owner, lookedUp.declaration+specOf(h.declared))
		w.apply(reader, text)
		lookedUp.give(w, rotated)
		w.Do(command.Command{Action: command.Sync, Spec: owner})
		w.Clouds.ResetCalls()
		w.Sweep()
		w.ExpectWrites()

		w.Clouds.Inject(sandbox.Fault{Operation: "UpdateGroup", Kind: sandbox.Refuse, Message: "cannot take " + secret})
		w.Send(command.Command{Action: command.Scale, Resource: "user", Desired: new(2)}, status.Unsuccessful, "cannot take [secret]")

		expect.Same(w.T, "the preview replaces", true, strings.Contains(w.preview(reader, text), `"action":"replace"`))
		revise(w, text)
		w.Approve(reader)
		expect.Same(w.T, "the new secret is used", true, w.groupHas("next", rotated))
		w.expectQuiet(reader)
		w.expectNoTrace(secret, rotated)
	})
}

func TestASecretOutlivesItsOwner(t *testing.T) {
	for name, letGo := range map[string]func(*world){
		"released":  func(w *world) { w.apply(owner, "resources: {}") },
		"forgotten": func(w *world) { w.Remove(owner); w.Settle(); w.Do(command.Command{Action: command.Forget}) },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				lookedUp.give(w, secret)
				w.apply(owner, lookedUp.declaration+specOf(group("held", `description: "${password}", userData: "join ${password}"`, "retainOnDelete: true")))
				letGo(w)
				w.apply(reader, specOf(holders[1].reading(firstGroup, "ami-1")))
				w.expectOutputs(reader, "ami-1")

				const importer = "shop/importer.yaml"
				for _, more := range []string{"description: plain, userData: plain", ""} {
					text := specOf(group("held", more, "import: "+firstGroup)) + `outputs: {a: "${held.description}", b: "${held.userData}"}`
					w.preview(importer, text)
					w.DropAndSettle(importer, text)
				}
				expect.Same(w.T, "outputs", map[string]any{"a": spec.Mask, "b": spec.Mask}, map[string]any(w.Expect(importer, status.Ready, "").Outputs))
				w.expectQuiet(importer)
				w.expectNoTrace(secret)
			})
		})
	}
}

func TestUserDataThatNoSpecWroteIsSecret(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(owner, specOf(group("held", "userData: one")))
		w.apply(owner, specOf(group("held", "userData: two")))
		expect.Same(w.T, "its own", []status.PropertyChange{{Name: "userData", Old: `"one"`, New: `"two"`}}, w.Status(owner).Plan.Changes[0].Properties)

		w.setUserDataByHand("join " + secret)
		w.Do(command.Command{Action: command.Sync})
		expect.Same(w.T, "drift", []status.PropertyChange{{Name: "userData", Old: spec.Mask, New: `"two"`}}, w.Status(owner).Resources["held"].Drift)
		w.apply(reader, specOf(holders[0].reading(firstGroup, "ami-1")))
		w.expectOutputs(reader, "ami-1")
		w.preview(owner, specOf(group("held", "userData: three")))
		w.apply(owner, specOf(group("held", "userData: three")))
		w.expectNoTrace(secret)
	})
}

func TestACopyOfAGroupKeepsItsSecrets(t *testing.T) {
	inWorld(t, func(w *world) {
		const fleetType = "aws-native:autoscaling:AutoScalingGroup"
		release := func(build string) string {
			return lookedUp.declaration + specOf(template("template", "ami-1", "boot"), app("shop", ""),
				entry("fleet", fleetType, `autoScalingGroupName: web, vpcZoneIdentifier: [subnet-1], minSize: 1, maxSize: 4,
    launchTemplate: {launchTemplateId: "${template.id}", version: "${template.latestVersionNumber}"},
    tags: [{key: token, value: "${password}", propagateAtLaunch: false}]`, ""),
				entry("targets", "aws:codedeploy:DeploymentGroup", `appName: "${shop.name}", deploymentGroupName: web, autoscalingGroups: ["${fleet.id}"],
    serviceRoleArn: "arn:aws:iam::111122223333:role/deploy", loadBalancerInfo: {targetGroupInfos: [{name: web}]},
    deploymentStyle: {deploymentType: BLUE_GREEN, deploymentOption: WITH_TRAFFIC_CONTROL},
    blueGreenDeploymentConfig: {deploymentReadyOption: {actionOnTimeout: CONTINUE_DEPLOYMENT}, greenFleetProvisioningOption: {action: COPY_AUTO_SCALING_GROUP},
      terminateBlueInstancesOnDeploymentSuccess: {action: KEEP_ALIVE}}`, ""),
				entry("release", "specdrop:codedeploy:Deployment", `appName: "${shop.name}", deploymentGroupName: "${targets.deploymentGroupName}",
    revision: {s3Location: {bucket: builds, key: `+build+`, bundleType: zip}}`, ""))
		}
		lookedUp.give(w, secret)
		w.apply(owner, release("1.zip"))
		fleet := w.Status(owner).Resources["fleet"]
		expect.Same(w.T, "a copy serves", true, fleet.ID != "web")
		s := w.DropAndSettle(reader, specOf(get("copy", fleetType, fleet.ID, ""), get("original", fleetType, "web", ""))+
			`outputs: {copy: "${copy.tags}", original: "${original.tags}"}`)
		expect.Same(w.T, "outputs", map[string]any{"copy": spec.Mask, "original": spec.Mask}, map[string]any(s.Outputs))
		w.expectNoTrace(secret)
	})
}

func TestWhatWasReadCannotNameAnObjectIfItIsSecret(t *testing.T) {
	inWorld(t, func(w *world) {
		lookedUp.give(w, secret)
		w.apply(owner, lookedUp.declaration+specOf(holders[1].declared))
		w.DropAndSettle(reader, specOf(getGroup("it"), entry("named", appType, `name: "${it.description}"`, "")))
		w.Expect(reader, status.Failed, "named.name cannot be secret")
		w.expectNoTrace(secret)
	})
}

func TestAnObjectWithASecretThatWasReadPassesToAnotherSpec(t *testing.T) {
	inWorld(t, func(w *world) {
		const renamed = "shop/renamed.yaml"
		lookedUp.give(w, secret)
		w.apply(owner, lookedUp.declaration+specOf(holders[1].declared))
		text := specOf(configuration("config", "fixed", `"${it.description}"`), holders[1].reading(firstGroup, "ami-1"))
		w.apply(reader, text)
		w.Remove(reader)
		w.Spec = renamed
		w.DropAndSettle(renamed, text)
		w.ExpectWrites()
		w.expectOutputs(renamed, "ami-1")
		w.expectQuiet(renamed)
		w.expectNoTrace(secret)
	})
}

// stored is the spec's own items and its status file, as they are now.
func (w *world) stored(name string) string {
	var all strings.Builder
	for _, item := range expect.Must(w.Services.Store.List(w.T.Context(), platform.Range{Partition: "spec#" + name})) {
		all.Write(item.Data)
	}
	all.Write(expect.Must(json.Marshal(w.Status(name))))
	return all.String()
}

func TestWhatWasStoredInClearIsHiddenOnceItIsSecret(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(owner, specOf(app("held", "token: "+secret+", team: shop")))
		text := func(script string) string {
			return specOf(configuration("config", "", `"${it.tags.token}"`), strings.Replace(holders[4].reading("held", "ami-1"), "use ", script, 1))
		}
		w.apply(reader, text("first "))
		w.apply(reader, text("second "))
		expect.Same(w.T, "it is in clear", true, strings.Contains(fmt.Sprint(w.Status(reader).Plan), secret))
		name := w.Status(reader).Resources["config"].Name

		w.apply(owner, specOf(app("held", "token: {fn::secret: "+secret+"}, team: shop")))
		expect.Same(w.T, "in a preview", "", holds(w.preview(reader, text("third ")), secret))
		w.Wake(reader)
		w.Settle()
		expect.Same(w.T, "in the reader's state", "", holds(w.stored(reader), secret))
		w.expectOutputs(reader, "shop")
		w.expectQuiet(reader)
		w.Drop(reader, "description: again\n"+text("second "))
		w.Settle()
		w.ExpectWrites()
		expect.Same(w.T, "the derived name", name, w.Expect(reader, status.Ready, "").Resources["config"].Name)
	})
}

func TestUserDataThatAnEarlierReleaseReadIsHiddenWithNoWrite(t *testing.T) {
	inWorld(t, func(w *world) {
		lookedUp.give(w, secret)
		w.apply(owner, lookedUp.declaration+specOf(holders[0].declared))
		w.apply(reader, specOf(getGroup("it"), group("user", `userData: "${it.userData}"`))+`outputs: {data: "${it.userData}"}`)

		ctx, inClear := w.T.Context(), resource.Values{"userData": "join " + secret}
		lease := expect.Must(state.New(w.Services.Store, w.Services.Blobs).ReadLease(ctx, reader))
		expect.NoError(w.T, lease.Take(ctx, "an earlier release", time.Now()))
		stored := expect.Must(lease.Load(ctx))
		for _, r := range stored.Records() {
			r.Secrets, r.SecretPaths, r.Encrypted, r.Ciphertext = nil, nil, nil, nil
			if r.Reference != "" {
				r.Outputs = r.Outputs.With(inClear)
			} else {
				r.Applied = r.Applied.With(inClear)
			}
			stored.Touch(r)
		}
		stored.Head.Outputs["data"] = inClear["userData"]
		expect.NoError(w.T, stored.Save(ctx))
		expect.Same(w.T, "it is in clear", 3, strings.Count(w.stored(reader), secret))

		w.startTrail()
		w.preview(reader, specOf(getGroup("it"), group("user", "userData: other")))
		w.expectQuiet(reader)
		w.expectNoTrace(secret)
		expect.Same(w.T, "in the reader's state", "", holds(w.stored(reader), secret))
	})
}
