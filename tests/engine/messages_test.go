package engine_test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/status"
)

const (
	onBacklog  = "triggers: {busy: {alarm: backlog, cooldown: 5m, action: scale, resource: fleet, by: 2}}\n"
	withImages = "config: {image: {default: ami-1}}\n"
)

func (w *world) alarm(id, name, state string) {
	w.t.Helper()
	_, err := w.desk().Cue(w.t.Context(), intake.Cue{ID: id, Topic: "events", Alarm: name, State: state, Message: json.RawMessage(`{}`)})
	w.must(err)
}

// outcomes lists the history's commands as "action outcome", oldest first.
func (w *world) outcomes(name string) (told []string) {
	w.t.Helper()
	events, err := w.engine.History(w.t.Context(), name, 0, 100)
	w.must(err)
	for _, event := range slices.Backward(events) {
		if event.Command != nil {
			told = append(told, event.Headline())
		}
	}
	return told
}

func TestAnAlarmFiresItsTriggerOncePerMessageAndCoolsDown(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(specOf(fleet("fleet")) + onBacklog)
		for _, m := range [][3]string{{"1", "backlog", "ALARM"}, {"1", "backlog", "ALARM"}, {"2", "backlog", "OK"}, {"3", "other", "ALARM"}, {"4", "backlog", "ALARM"}} {
			w.alarm(m[0], m[1], m[2])
			w.until(time.Now().Add(time.Minute))
		}
		equal(w, "sizes", w.sizes(), "0 4 20")
		w.alarm("5", "backlog", "ALARM")
		w.settle()
		equal(w, "sizes", w.sizes(), "0 6 20")
		equal(w, "outcomes", w.outcomes(web), []string{"scale done", "scale refused", "scale done"})
	})
}

func TestANewImageRollsEverySpecWhoseTriggerMatchesAndNoOther(t *testing.T) {
	inWorld(t, func(w *world) {
		for name, family := range map[string]string{"a": "shop", "b": "shop", "c": "blog"} {
			trigger := `triggers: {baked: {topic: images, match: {family: ` + family + `}, action: set, values: {image: "${message.imageId}"}}}`
			w.drop(name+".yaml", withImages+specOf(fleet(name, image("${image}")))+trigger)
		}
		w.settle()
		const text = "ami-${image}: {fn::secret: x}" // It must stay text.
		message, err := json.Marshal(map[string]string{"family": "shop", "imageId": text})
		w.must(err)
		_, err = w.desk().Cue(w.t.Context(), intake.Cue{ID: "1", Topic: "images", Message: message})
		w.must(err)
		w.settle()
		equal(w, "images", [][]string{w.imagesOf("a"), w.imagesOf("b"), w.imagesOf("c")}, [][]string{{text}, {text}, {"ami-1"}})
		equal(w, "set keys", w.expect("a.yaml", status.Ready, "").Set, []string{"image"})
	})
}

func setting(key, value string) command.Command {
	return command.Command{Action: command.Set, Spec: web, Values: map[string]json.RawMessage{key: json.RawMessage(value)}}
}

func TestSetBeatsValuesFilesUntilItIsRemoved(t *testing.T) {
	inWorld(t, func(w *world) {
		w.put("specs/_values.yaml", "image: ami-file")
		w.apply(withImages + specOf(fleet("fleet", image("${image}"))))
		ship := setting("image", `"ami-set"`)
		ship.ID = "build-7"
		w.send(ship, status.Done, "revision 2")
		equal(w, "images", images(w.group()), []string{"ami-set"})
		events, err := w.engine.History(w.t.Context(), web, 0, 2)
		w.must(err)
		equal(w, "cause", events[1].Cause, "build-7")
		equal(w, "what changed", events[1].Changes[0].Properties[0].New, `"ami-set"`)
		page, err := w.engine.History(w.t.Context(), web, events[1].Sequence, 1)
		w.must(err)
		equal(w, "the page before", page[0].Sequence, events[1].Sequence-1)

		w.send(setting("imag", `"x"`), status.Refused, `did you mean "image"`)
		w.send(setting("image", `["x"]`), status.Refused, "would not be valid")
		w.expect(web, status.Ready, "")
		w.send(setting("image", "null"), status.Done, "")
		equal(w, "images", images(w.group()), []string{"ami-file"})
	})
}

func TestOneFileInTwoFoldersGivesStagingAndProduction(t *testing.T) {
	inWorld(t, func(w *world) {
		text := "config: {size: {type: integer}}\n" + specOf(fleet("fleet", edits{"name": "", "desiredCapacity": "${size}"}))
		for stage, values := range map[string]string{"staging": "size: 1", "production": "size: 12"} {
			w.put("specs/"+stage+"/_values.yaml", values)
			w.drop(stage+"/web.yaml", text)
		}
		w.settle()
		sizes := map[string]int{}
		for _, g := range w.clouds.Spot().Groups() {
			sizes[strings.Split(g.Name, "-")[0]] = g.Target
		}
		equal(w, "fleets", sizes, map[string]int{"staging": 1, "production": 12})
	})
}

func TestEveryRefusalIsToldOf(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(specOf(fleet("fleet")))
		told := len(w.services.Notices())
		for _, c := range []command.Command{
			{Action: command.Approve, Spec: web, Plan: "p-1"},
			{Action: command.Forget, Spec: web},
			{Action: command.Scale, Spec: web, Resource: "fleet"},
			{Action: command.Sync, Spec: web, ID: "specdrop:schedule:1"},
			{Action: command.Sync, Spec: "nowhere.yaml"},
		} {
			_, err := w.desk().Submit(w.t.Context(), c, command.Operator)
			if _, ok := errors.AsType[*intake.RefusedError](err); !ok {
				w.t.Errorf("%+v gave %v, want a refusal", c, err)
			}
			w.settle()
		}
		equal(w, "history", w.outcomes(web), []string{"approve refused", "forget refused", "scale refused", "sync refused"})
		equal(w, "history of no spec", w.outcomes(""), []string{"sync refused"})
		equal(w, "notices", len(w.services.Notices())-told, 5)
	})
}

func TestAServiceMessageWakesTheSpecThatWaitsOnIt(t *testing.T) {
	inWorld(t, func(w *world) {
		w.apply(specOf(fleet("fleet")))
		notify := func(id string) []string {
			names, err := w.desk().Notify(w.t.Context(), id)
			w.must(err)
			return names
		}
		w.drop(web, specOf(fleet("fleet", image("ami-2"))))
		w.run(time.Minute)
		equal(w, "woken", [][]string{notify(w.group().ID), notify(w.group().Rolls[0].ID), notify("sig-other")}, [][]string{{web}, {web}, nil})
		w.settle()
		equal(w, "woken afterwards", len(notify(w.group().ID)), 0)
	})
}
