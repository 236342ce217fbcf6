package chat_test

import (
	"encoding/json"
	"strconv"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/status"
)

const (
	pipeline, dev, prodEU, prodUS = "pipeline.yaml", "dev/web.yaml", "prod/eu.yaml", "prod/us.yaml"

	stages = `pipeline:
  values: [image]
  stages:
    - {name: dev, specs: [dev/web.yaml]}
    - {name: prod, specs: ["prod/*.yaml"], approval: true}
`
)

func inPipeline(t *testing.T, scenario func(*world)) {
	t.Helper()
	inWorld(t, func(w *world) {
		w.Spec, w.SettleFor = pipeline, time.Second
		for _, member := range []string{dev, prodEU, prodUS} {
			w.Drop(member, fleet("ami-1"))
		}
		w.Drop(pipeline, stages)
		w.Wait(20 * time.Minute)
		w.expectMessages()
		scenario(w)
	})
}

// send gives the stages time for whatever a command starts.
func (w *world) send(c command.Command) {
	w.T.Helper()
	w.Do(c)
	w.Wait(45 * time.Minute)
}

func setImage(spec, image string) command.Command {
	return command.Command{Action: command.Set, Spec: spec, Values: map[string]json.RawMessage{"image": json.RawMessage(strconv.Quote(image))}}
}

// releaseToProd expects the one message that asks for the stage's approval, and gives that approval.
func (w *world) releaseToProd(image string, meanwhile func()) {
	w.T.Helper()
	w.send(setImage(pipeline, image))
	plan := w.Status(pipeline).Plan.ID
	w.expectMessages("Waiting for a person | of pipeline.yaml, at the stage prod, waits for approval | " + image + " | specdrop approve pipeline.yaml " + plan)
	meanwhile()
	w.send(command.Command{Action: command.Approve, Plan: plan})
}

func TestAnApprovalAndARollbackOfAReleaseAreOneMessageEach(t *testing.T) {
	inPipeline(t, func(w *world) {
		w.releaseToProd("ami-2", func() {})
		w.Expect(pipeline, status.Ready, "")
		w.expectMessages()
		w.send(command.Command{Action: command.Rollback})
		w.expectMessages("Rolled back | Release 1 of pipeline.yaml")
	})
}

func TestAReleaseThatFailsInTwoMembersIsOneMessage(t *testing.T) {
	inPipeline(t, func(w *world) {
		w.send(setImage(pipeline, "ami-2"))
		w.expectMessages("Waiting for a person")
		for _, member := range []string{prodEU, prodUS} {
			w.Drop(member, twoFleets("ami-1"))
		}
		w.Clouds.SetAlarm("errors", false)
		w.Wait(30 * time.Minute)
		w.Do(command.Command{Action: command.Approve, Plan: w.Status(pipeline).Plan.ID})
		w.Wait(15 * time.Minute)
		w.Clouds.SetAlarm("errors", true)
		w.Wait(45 * time.Minute)
		w.expectMessages("Failed, and rolled back | Release 1 of pipeline.yaml, at the stage prod, | errors | specdrop retry pipeline.yaml")
	})
}

func TestAMembersOwnApprovalIsAskedForOnce(t *testing.T) {
	inPipeline(t, func(w *world) {
		w.releaseToProd("ami-2", func() {
			w.Drop(prodEU, fleet("ami-1")+"policy: {approval: always}")
			w.Wait(5 * time.Minute)
			w.expectMessages()
		})
		w.expectMessages("Waiting for a person | of prod/eu.yaml | specdrop approve prod/eu.yaml " + w.Status(prodEU).Plan.ID)
	})
}

func TestAMemberThatHoldsUpAReleaseIsNamedWithTheWayOut(t *testing.T) {
	inPipeline(t, func(w *world) {
		w.send(setImage(dev, "ami-debug"))
		w.send(setImage(pipeline, "ami-2"))
		w.expectMessages("Waiting for a person | a member that a direct set holds | specdrop set | dev/web.yaml")
	})
}

func TestARollbackOfOneMemberIsTheMembersOwnNews(t *testing.T) {
	inPipeline(t, func(w *world) {
		w.releaseToProd("ami-2", func() {})
		w.send(command.Command{Action: command.Rollback, Spec: prodUS})
		w.expectMessages("Rolled back | of prod/us.yaml")
	})
}
