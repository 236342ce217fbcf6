package engine_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
)

func TestASpecReachesReadyInThreeCloudsInDependencyOrder(t *testing.T) {
	inWorld(t, func(w *world) {
		outputs := "outputs: {fleet: '${fleet.id}', arn: '${app.arn}', config: '${group.deploymentConfigName}'}\n"
		w.drop(web, specOf(app("app"), deployGroup("group"), fleet("fleet"), google("assets", "eu"))+outputs)
		w.settle()
		s := w.expect(web, status.Ready, "")
		writes := w.writes()
		equal(w, "last write", writes[len(writes)-1], "CreateDeploymentGroup")
		equal(w, "writes", slices.Sorted(slices.Values(writes)), []string{"CreateApplication", "CreateDeploymentGroup", "CreateGroup", "insert"})
		equal(w, "fleet output", s.Outputs.Text("fleet"), w.group().ID)
		equal(w, "an output that takes a read", s.Outputs.Text("config"), "CodeDeployDefault.OneAtATime")
		equal(w, "arn", s.Outputs.Text("arn"), "arn:aws:codedeploy:us-east-1:000000000000:application:app")
		equal(w, "fleet", s.Resources["fleet"].Phase, status.Ready)
		equal(w, "history", w.phases(web), []string{"1 applying", "1 ready"})
		_, waking := w.services.NextDue()
		equal(w, "wake-ups left", waking, false)
	})
}

func TestIndependentResourcesGoSideBySide(t *testing.T) {
	inWorld(t, func(w *world) {
		w = newWorld(w.t, sandbox.Options{Latency: time.Second})
		var resources []string
		for key := range strings.FieldsSeq("a b c d e f g h i j k l") {
			resources = append(resources, fleet(key))
		}
		start := time.Now()
		w.drop(web, specOf(resources...))
		w.run(time.Hour)
		w.expect(web, status.Ready, "")
		equal(w, "virtual time for one list and one round of creates", time.Since(start), 2*time.Second)
	})
}

func TestTheSameContentMakesNoRevisionAndNoCall(t *testing.T) {
	inWorld(t, func(w *world) {
		text := specOf(app("app"), fleet("fleet"))
		first := w.apply(text)
		w.drop(web, "\ufeff---\r\n# a comment\r\n"+strings.ReplaceAll(text, "\n", "\r\n"))
		w.changed(layout.SpecKey(web))
		w.settle()
		again := w.expect(web, status.Ready, "")
		equal(w, "revision", again.Revision, 1)
		equal(w, "calls", len(w.clouds.Calls()), 0)
		equal(w, "source follows the upload", again.Source == first.Source, false)
	})
}

func TestAnInvalidUploadChangesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		good := specOf(fleet("fleet"))
		w.apply(good)
		for text, cause := range map[string]string{
			strings.Replace(good, "imageId", "imageID2", 1): `shop/web.yaml:8:7: `,
			"":                           "empty",
			strings.Repeat("#", 2<<20+1): "larger than 2 MiB",
		} {
			w.drop(web, text)
			w.settle()
			s := w.expect(web, status.Invalid, cause)
			equal(w, "in force", []any{s.Revision, s.InForce.Revision, s.InForce.Phase}, []any{0, 1, status.Ready})
			equal(w, "calls", len(w.clouds.Calls()), 0)
		}
		equal(w, "revision once mended", w.apply(good).Revision, 1)
		equal(w, "history", w.phases(web)[2:], []string{"0 invalid", "0 invalid", "0 invalid", "1 ready"})
	})
}

func TestAnInvalidUploadDoesNotStopARoll(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(specOf(fleet("fleet")))
		w.drop(web, specOf(fleet("fleet", image("ami-2"))))
		w.run(10 * time.Second)
		w.drop(web, "resources: [")
		w.settle()
		equal(w, "in force", w.expect(web, status.Invalid, "").InForce.Phase, status.Ready)
		equal(w, "images", images(w.group()), []string{"ami-2"})
	})
}

func TestAnEventForNoSpecLeavesNoStatus(t *testing.T) {
	inWorld(t, func(w *world) {
		w.changed(layout.SpecKey(web))
		w.settle()
		entries, err := w.services.Bucket.List(w.t.Context(), "")
		w.must(err)
		equal(w, "objects", len(entries), 0)
	})
}

func TestOfRevisionsDroppedDuringARollOnlyTheNewestRuns(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(specOf(fleet("fleet")))
		for _, id := range []string{"ami-2", "ami-3", "ami-4"} {
			w.drop(web, specOf(fleet("fleet", image(id))))
			w.run(10 * time.Second)
		}
		equal(w, "in force", w.expect(web, status.Applying, "revision 2").InForce.Revision, 2)
		w.settle()
		w.expectWrites("UpdateGroup", "StartRoll", "UpdateGroup", "StartRoll")
		equal(w, "images", images(w.group()), []string{"ami-4"})
		equal(w, "history", w.phases(web)[2:], []string{"2 applying", "3 applying", "3 superseded", "4 applying", "2 ready", "4 ready"})
	})
}

func TestValuesComeFromTheNearestFile(t *testing.T) {
	inWorld(t, func(w *world) {
		w.put("specs/_values.yaml", "image: ami-far")
		w.apply("config: {image: {default: ami-own}}\n" + specOf(fleet("fleet", image("${image}"))))
		equal(w, "images", images(w.group()), []string{"ami-far"})
		w.put("specs/shop/_values.yaml", "image: ami-near")
		w.settle()
		equal(w, "images", images(w.group()), []string{"ami-near"})
	})
}

func TestASpecWaitsForItsFilesAndLetsUploadsSettle(t *testing.T) {
	inWorld(t, func(w *world) {
		withScript := func(id string) string {
			return specOf(fleet("fleet", image(id), edits{"userData": "{fn::readFile: files/boot.sh}"}))
		}
		w.drop(web, withScript("ami-1"))
		w.settle()
		equal(w, "reason", w.expect(web, status.Waiting, "files/boot.sh").Reason, status.ForFile)
		w.put("specs/shop/files/boot.sh", "#!/bin/sh\n")
		w.settle()
		w.expectWrites("CreateGroup")

		w.drop(web, withScript("ami-2"))
		w.run(time.Second)
		time.Sleep(time.Second)
		w.put("specs/shop/files/boot.sh", "#!/bin/sh\nserve\n")
		w.settle()
		equal(w, "revision", w.expect(web, status.Ready, "").Revision, 2)
		w.expectWrites("UpdateGroup", "StartRoll")
	})
}

func TestARefusalFailsOnceAndRunsAgainOnlyOnRetry(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(specOf(fleet("fleet")))
		w.clouds.Inject(sandbox.Fault{Operation: "UpdateGroup", Kind: sandbox.Refuse, Message: "no such image"})
		bad := specOf(fleet("fleet", image("ami-2")))
		w.drop(web, bad)
		w.settle()
		w.expect(web, status.Failed, "no such image")
		equal(w, "attempts", len(w.clouds.Writes()), 1)

		// The update never landed, so going back needs no write and no roll.
		w.drop(web, specOf(fleet("fleet")))
		w.settle()
		w.expect(web, status.Ready, "")
		w.drop(web, bad)
		w.settle()
		w.expect(web, status.Failed, "did not succeed as revision 2")
		w.expectWrites()

		retry := command.Command{Action: command.Retry, Spec: web}
		w.send(retry, status.Done, "")
		w.expect(web, status.Ready, "")
		w.expectWrites("UpdateGroup", "StartRoll")
		w.send(retry, status.Refused, "has not failed")
	})
}

func TestACommandTakesEffectOncePerID(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(specOf(fleet("fleet")))
		roll := command.Command{ID: "once", Action: command.Roll, Spec: "shop/*", Resource: "fleet"}
		equal(w, "first is a duplicate", w.submit(roll).Duplicate, false)
		equal(w, "second is a duplicate", w.submit(roll).Duplicate, true)
		w.settle()
		w.send(roll, status.Done, "fleet")
		w.expectWrites("StartRoll")

		var told []status.Command
		for _, notice := range w.services.Notices() {
			var event status.Event
			w.must(json.Unmarshal([]byte(notice.Body), &event))
			if event.Command != nil {
				told = append(told, *event.Command)
			}
		}
		equal(w, "outcomes on the topic", told, []status.Command{{ID: "once", Action: "roll", Outcome: status.Done}})
	})
}

func TestSecretsAppearNowhere(t *testing.T) {
	const secret = "hunter2-very-secret"
	inWorld(t, func(w *world) {
		described := func(text string) string {
			return specOf(fleet("fleet", edits{"description": text})) + "outputs: {said: '${fleet.name}'}\n"
		}
		check := func() {
			object, err := w.services.Bucket.Get(w.t.Context(), layout.StatusKey(web), status.MaxBytes)
			w.must(err)
			notices, err := json.Marshal(w.services.Notices())
			w.must(err)
			if all := string(object.Body) + string(notices); strings.Contains(all, secret) {
				w.t.Fatalf("the secret shows in:\n%s", all)
			}
		}
		w.apply(described("{fn::secret: " + secret + "}"))
		check()
		w.clouds.Inject(sandbox.Fault{Operation: "UpdateGroup", Kind: sandbox.Refuse, Message: "bad value " + secret + "-2"})
		w.drop(web, described("{fn::secret: "+secret+"-2}"))
		w.settle()
		w.expect(web, status.Failed, "bad value [secret]")
		check()
		s := w.apply(described("no longer secret"))
		equal(w, "the old value", s.Plan.Changes[0].Properties[0].Old, "[secret]")
		check()
	})
}
