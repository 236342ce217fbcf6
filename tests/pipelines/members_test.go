package pipelines_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/sandbox/ec2"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestWhatIsWrongWithAMemberIsRefusedByNameBeforeAnythingIsSent(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(world)
		want    string
	}{
		"a glob that matches nothing": {
			func(w world) { w.Drop(pipeline, unattended+"    - {name: asia, specs: ['asia/*.yaml']}\n") }, `stage asia: "asia/*.yaml" matches no spec`,
		},
		"a glob that an earlier stage has emptied": {
			func(w world) { w.Drop(pipeline, unattended+"    - {name: eu, specs: ['prod/eu/*']}\n") }, "matches only specs that an earlier stage has",
		},
		"a glob that matches only a pipeline": {
			func(w world) { w.Drop(pipeline, unattended+"    - {name: own, specs: ['pipelines/*']}\n") }, "matches only pipelines",
		},
		"a member that lacks the key": {
			func(w world) { w.Drop("prod/asia/api.yaml", "config: {imagee: {default: a}}\nresources: {}") }, `prod/asia/api.yaml has no config key "image"`,
		},
		"a member that wants another type": {
			func(w world) {
				w.Drop("prod/asia/api.yaml", "config: {image: {type: integer, default: 1}}\nresources: {}")
			}, "prod/asia/api.yaml would not be valid",
		},
		"a key that another pipeline sets": {
			func(w world) {
				w.Drop("pipelines/asia.yaml", "pipeline: {values: [image], stages: [{name: all, specs: [prod/asia/api.yaml]}]}")
				w.Drop("prod/asia/api.yaml", "config: {image: {default: a}}\nresources: {}")
			},
			`prod/asia/api.yaml gets "image" from the pipeline pipelines/asia.yaml`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			inEstate(t, unattended, func(w world) {
				c.prepare(w)
				w.Wait(time.Minute)
				w.Send(setImage("ami-2"), status.Refused, c.want)
				w.expectReleases()
				w.expectNothingSent(members...)
			})
		})
	}
}

func TestAPipelineThatArrivesBeforeItsMembersWarnsOnlyUntilItHasSeenThem(t *testing.T) {
	inWorld(t, func(w world) {
		expect.Same(w.T, "warnings", 3, len(w.Apply(unattended).Warnings))
		for _, name := range members {
			w.Drop(name, member{}.text(name))
		}
		w.Wait(time.Minute)
		expect.Equivalent(w.T, "warnings", nil, w.Status(pipeline).Warnings)
	})
}

func TestASetMustGiveThePipelinesOwnValues(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		set := func(key, value string) command.Command {
			return command.Command{Action: command.Set, Values: map[string]json.RawMessage{key: json.RawMessage(value)}}
		}
		w.Send(set("imagee", `"ami-2"`), status.Refused, `the pipeline has no value "imagee"`)
		w.Send(set("image", "null"), status.Refused, "a release cannot remove")
		w.Send(command.Command{Action: command.Promote, Spec: dev, Stage: "prod", Reason: "why not"}, status.Refused, "promote is for a pipeline")
		w.expectNothingSent(staging, prodEU, prodUS)
	})
}

func TestAPipelineInAScopeReachesOnlyThatScope(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		const own = "staging/pipeline.yaml"
		w.Scopes = scope.Set{{Prefix: "staging/"}}
		for _, glob := range []string{prodEU, "**/api.yaml", "staging*/api.yaml"} {
			w.DropAndSettle(own, "pipeline: {values: [other], stages: [{name: all, specs: ['"+glob+"']}]}")
			w.Expect(own, status.Invalid, `"`+glob+`" is outside the scope "staging/"`)
			w.Send(command.Command{Action: command.Set, Spec: own, Values: map[string]json.RawMessage{"other": json.RawMessage("1")}}, status.Refused, "is outside the scope")
		}
		w.expectNothingSent(members...)
	})
}

func TestAPipelineThatComesToLieInAScopeStopsReachingOutside(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.Scopes = scope.Set{{Prefix: "pipelines/"}}
		w.Send(setImage("ami-2"), status.Refused, `"dev/**/api.yaml" is outside the scope "pipelines/"`)
		w.expectNothingSent(members...)
	})
}

func TestTheOperatorsPipelineJudgesEachMemberInItsOwnAccount(t *testing.T) {
	inWorld(t, func(w world) {
		const role = "arn:aws:iam::111122223333:role/staging"
		account := expect.Must(sandbox.New(sandbox.Options{}))
		w.Scopes, w.Accounts[role] = scope.Set{{Prefix: "staging/", Role: role, SpotAccount: "act-00000000"}}, account
		for _, name := range members {
			w.Drop(name, member{}.text(name))
		}
		w.Drop(pipeline, unattended)
		w.Wait(5 * time.Minute)
		w.release("ami-2")
		w.awaitSoak("staging")
		w.alarm(staging, true) // One of that name, in another account.
		w.Wait(3 * time.Minute)
		w.Expect(pipeline, status.Applying, "soaks")
		account.SetAlarm(nameOf(staging), true)
		w.await(status.RolledBack, "is firing")
		expect.Same(w.T, "staging's image", "ami-1", account.Spot().Groups()[0].Instances[0].Image)
	})
}

func TestProvingLessWaitsForApproval(t *testing.T) {
	for want, file := range map[string]string{
		"the stage staging is dropped":                       strings.Replace(threeStages, "    - {name: staging", "#", 1),
		"the stage prod no longer needs approval":            strings.Replace(threeStages, "approval: true, ", "", 1),
		"the soak of the stage staging goes from 30m0s to 1": strings.Replace(threeStages, "30m", "1m", 1),
		"members move from the stage prod to dev":            strings.Replace(threeStages, `"dev/**/api.yaml"`, `"dev/**/api.yaml", "prod/eu/*"`, 1),
		"the pipeline is removed":                            "resources: {}",
	} {
		t.Run(want, func(t *testing.T) {
			inEstate(t, threeStages, func(w world) {
				w.DropAndSettle(pipeline, file)
				if reason := w.Expect(pipeline, status.Waiting, "approval").Plan.Changes[0].Reason; !strings.Contains(reason, want) {
					w.T.Fatalf("the plan says %q", reason)
				}
				w.release("ami-2")
				w.Wait(20 * time.Minute)
				w.expectImages("ami-2", "ami-2", "ami-1", "ami-1")
				w.Approve(pipeline)
				expect.Same(w.T, "the file's revision in force", 2, w.Status(pipeline).InForce.Revision)
			})
		})
	}
}

func TestAnInvalidFileLeavesAReleaseOnItsWay(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.release("ami-2")
		w.Drop(pipeline, "pipeline: {values: [image]}")
		w.Wait(time.Hour)
		w.Expect(pipeline, status.Invalid, "stages")
		w.expectEverywhere("ami-2")
	})
}

func TestADeletedPipelineLeavesItsMembersRunningAndFreesTheirKeys(t *testing.T) {
	inEstate(t, threeStages, func(w world) {
		w.release("ami-2")
		w.awaitApproval()
		w.Remove(pipeline)
		w.Settle()
		w.Approve(pipeline)
		w.Wait(time.Hour)
		w.Expect(pipeline, status.Deleted, "")
		w.expectImages("ami-2", "ami-2", "ami-1", "ami-1")

		w.Spec = "pipelines/new.yaml"
		w.Apply(unattended)
		w.deliver("ami-3")
		w.expectEverywhere("ami-3")
	})
}

func TestMembersAreFoundWhenAReleaseEntersTheirStage(t *testing.T) {
	inEstate(t, threeStages, func(w world) {
		const asia = "prod/asia/api.yaml"
		w.release("ami-2")
		w.awaitApproval()
		w.edit(asia, member{Config: "image: {type: string}"}) // It is not valid until it has a value.
		w.Remove(prodUS)
		w.Approve(pipeline)
		w.await(status.Ready, "")
		w.expectImages("ami-2", "ami-2", "ami-2", "ami-1")
		expect.Same(w.T, "the new member", "ami-2", w.runs(asia))

		const late = "dev/late/api.yaml"
		w.edit(late, member{})
		w.Send(setImage("ami-2"), status.Done, "it makes a release")
		w.awaitApproval()
		expect.Same(w.T, "the late member", "ami-2", w.runs(late))
		w.expectRolls(1, 1, 1, 0)
	})
}

func TestAStageWhoseMembersAreDeletedProvesNothing(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.release("ami-2")
		w.awaitSoak("staging")
		w.Remove(staging)
		w.Wait(time.Hour)
		w.Expect(pipeline, status.Waiting, "no member left")
		w.expectImages("ami-2", "ami-2", "ami-1", "ami-1")
		w.Drop(staging, member{}.text(staging))
		w.await(status.Ready, "")
		w.expectEverywhere("ami-2")
	})
}

func TestAReleaseWaitsForAMembersUploadToBeFixed(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.release("ami-2")
		w.Drop(staging, "resources: [")
		w.Wait(time.Hour)
		w.Expect(pipeline, status.Waiting, staging+": the spec would not be valid")
		w.Drop(staging, member{}.text(staging))
		w.await(status.Ready, "")
		w.expectEverywhere("ami-2")
	})
}

func (w world) rename(from, to string) {
	w.T.Helper()
	expect.NoError(w.T, layout.WriteMove(w.T.Context(), w.Services.Bucket, layout.Move{ID: from, From: from, To: to}))
	w.Remove(from)
	w.Drop(to, member{}.text(from))
	w.Settle()
	w.Expect(from, status.Deleted, "moved to")
}

func TestARenamedMemberKeepsItsPlaceInASoakARollAndARollback(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.deliver("ami-2")
		w.release("ami-3")
		w.awaitSoak("staging")
		w.rename(staging, "staging/eu/api.yaml")
		w.await(status.Applying, "rolling out to prod")
		w.rename(prodUS, "prod/virginia/api.yaml")
		w.await(status.Ready, "")
		w.expectEverywhere("ami-3")

		w.rename(prodEU, "prod/dublin/api.yaml")
		w.Do(rollback)
		w.await(status.RolledBack, "")
		w.expectEverywhere("ami-2")
		w.expectRolls(3, 3, 3, 3)
	})
}

func TestAMemberThatWasRenamedBetweenReleasesGoesBackThroughBoth(t *testing.T) {
	inEstate(t, unattended, func(w world) {
		w.deliver("ami-2")
		w.deliver("ami-3")
		w.rename(prodEU, "prod/dublin/api.yaml")
		w.deliver("ami-4")
		w.Do(command.Command{Action: command.Rollback, To: 1})
		w.await(status.RolledBack, "")
		w.expectEverywhere("ami-2")
	})
}

func TestAReleaseWaitsForALookUpsAnswerAndFailsIfTheImageIsMissing(t *testing.T) {
	inWorld(t, func(w world) {
		const lookUp = "variables: {ami: {fn::invoke: {function: 'aws:ec2:getAmi', arguments: {owners: [self], filters: [{name: name, values: ['${image}']}]}, return: id}}}"
		w.Drop(dev, strings.Replace(member{Config: "image: {default: shop-101}", Top: lookUp}.text(dev), `imageId: "${image}"`, `imageId: "${ami}"`, 1))
		w.Drop(pipeline, "pipeline: {values: [image], stages: [{name: dev, specs: ['dev/*']}]}")
		w.Wait(5 * time.Minute)
		stop := w.Intercept(func(sandbox.Call) *enginetest.Answer { return &enginetest.Forbidden })
		w.release("shop-missing-so-far")
		w.Wait(20 * time.Minute)
		w.Expect(pipeline, status.Waiting, dev)
		stop()
		w.await(status.RolledBack, "cannot look up the image")
		copied := w.Clouds.EC2("eu-west-1").AddImage(ec2.Image{Name: "shop-missing-so-far"})
		w.Do(retry)
		expect.Same(w.T, "the value", `"shop-missing-so-far"`, w.await(status.Ready, "").Releases[0].Values["image"])
		expect.Same(w.T, "the image", copied, w.runs(dev))
	})
}

func TestMembersMayUseLibrariesAndEachOthersOutputs(t *testing.T) {
	inWorld(t, func(w world) {
		w.Drop("dev/lib.yaml", "components: {Echo: {inputs: {text: {type: string}}, resources: {}, outputs: {text: '${text}'}}}")
		w.Drop("dev/b.yaml", `packages: {lib: lib.yaml}
config: {image: {default: a}}
resources: {echo: {type: "lib:index:Echo", properties: {text: "${image}"}}}
outputs: {image: "${echo.text}"}`)
		w.Drop("dev/a.yaml", `config: {image: {default: a}}
resources: {other: {type: "pulumi:pulumi:StackReference", properties: {name: dev/b.yaml}}}
outputs: {images: "${image} ${other.outputs.image}"}`)
		w.Drop(pipeline, "pipeline: {values: [image], stages: [{name: dev, specs: ['dev/*'], soak: 5m}]}")
		w.Wait(time.Minute)
		w.deliver("b")
		expect.Same[any](w.T, "the output", "b b", w.Status("dev/a.yaml").Outputs["images"])
		expect.Same(w.T, "members", 2, len(w.Status(pipeline).Stages[0].Members))
		w.Do(rollback)
		w.await(status.RolledBack, "")
		w.Wait(time.Minute)
		expect.Same[any](w.T, "the output after a rollback", "a a", w.Status("dev/a.yaml").Outputs["images"])
	})
}

func TestAValueThatIsSecretInAnyMemberIsNeverShown(t *testing.T) {
	inWorld(t, func(w world) {
		const token = "hunter2-hunter2"
		w.Drop(dev, "config: {token: {default: a}}\nresources: {}")
		w.Drop(prodEU, "config: {token: {default: a, secret: true}}\nresources: {}")
		w.Apply("pipeline: {values: [token], stages: [{name: dev, specs: ['dev/*']}, {name: prod, specs: ['prod/**'], approval: true}]}")
		w.Set(pipeline, "token", token)
		shown := []any{w.awaitApproval()}
		w.Approve(pipeline)
		shown = append(shown, w.await(status.Ready, ""), w.events(pipeline), w.Status(prodEU), w.events(prodEU))
		if text := string(expect.Must(json.Marshal(shown))); strings.Contains(text, token) {
			w.T.Fatalf("the secret is in %s", text)
		}
	})
}

func TestAReleaseKeepsTheValuesThatASetLeavesOut(t *testing.T) {
	inWorld(t, func(w world) {
		w.Drop(dev, "config: {a: {default: 0}, b: {default: 0}}\nresources: {}\noutputs: {both: '${a} ${b}'}")
		w.Apply("pipeline: {values: [a, b], stages: [{name: dev, specs: ['dev/*']}]}")
		expectOutput := func(phase status.Phase, want string) {
			w.await(phase, "")
			expect.Same[any](w.T, "the member's values", want, w.Status(dev).Outputs["both"])
		}
		w.Set(pipeline, "a", 1)
		expectOutput(status.Ready, "1 0")
		w.Set(pipeline, "b", 2)
		expectOutput(status.Ready, "1 2")
		w.Do(rollback)
		expectOutput(status.RolledBack, "1 0")
		w.Set(pipeline, "a", 3)
		expectOutput(status.Ready, "3 0")
	})
}
