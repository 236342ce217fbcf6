package spec_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/spec/spectest"
	"github.com/specdrop/specdrop/shared/timetable"
)

var automation = upload{text: spectest.Automation, lookUp: cloud}

// automated is a spec whose section has one entry, "a", on line 2.
func automated(section, entry string) upload {
	return upload{text: section + ":\n  a: {" + entry + "}\nconfig: {size: {type: integer, default: 1}, any: a, hidden: {secret: true, default: 1}}\n" +
		fleet("image: a") + "  seen: {type: toy:compute:Fleet, get: {id: a}}"}
}

func TestThePolicyIsReadWithItsDefaults(t *testing.T) {
	s := automation.read(t)
	equal(t, s.Policy, spec.Policy{
		Approval: spec.ApprovalDestructive, Drift: spec.DriftCorrect, OnFailure: spec.OnFailureHalt,
		Freeze: []timetable.Window{{Cron: "0 16 * * FRI", Duration: 64 * time.Hour, TimeZone: "Europe/Berlin"}},
	})
	equal(t, s.Resources["fleet"].Options.Rollout.Alarms, []string{"latency", "shop-5xx"})
	equal(t, unmarshal(t, upload{text: none}.normalForm(t)).Policy, spec.Policy{Approval: spec.ApprovalDestructive, Drift: spec.DriftReport, OnFailure: spec.OnFailureRollback})
}

func TestSchedulesKeepZerosAndDigits(t *testing.T) {
	equal(t, unmarshal(t, automation.normalForm(t)).Schedules, map[string]spec.Schedule{
		"night": {
			Rule: timetable.Rule{Cron: "0 20 * * MON-FRI", TimeZone: "Europe/Berlin"}, Disabled: true,
			Command: command.Command{Action: command.Scale, Resource: "fleet", Min: new(0), Max: new(0)},
		},
		"morning": {Rule: timetable.Rule{Cron: "0 7 * * MON-FRI"}, Command: command.Command{Action: command.Scale, Resource: "fleet", Reset: true}},
		"sale":    {Rule: timetable.Rule{Every: 90 * time.Minute}, Command: command.Command{Action: command.Scale, Resource: "*", ByPercent: new(12.5), Reason: "<sale>"}},
		"repair":  {Rule: timetable.Rule{Every: 24 * time.Hour}, Command: command.Command{Action: command.Sync, Correct: true}},
		"launch": {
			Rule:    timetable.Rule{At: time.Date(2027, 7, 1, 7, 0, 0, 0, time.UTC)},
			Command: command.Command{Action: command.Set, Values: map[string]json.RawMessage{"version": []byte("1.10"), "image": []byte("null")}},
		},
	})
	values := automated("schedules", "every: 1h, action: set, values: {any: [0123, True, 12345678901234567890, '$${a}']}").read(t).Schedules["a"].Command.Values
	equal(t, string(values["any"]), `["0123",true,12345678901234567890,"${a}"]`)
}

func TestFaultsInSchedules(t *testing.T) {
	for entry, want := range map[string]string{
		"action: sync": "2:3: schedules.a needs exactly one of cron, every, at",
		"every: 1h, cron: '* * * * *', action: sync": "2:3: schedules.a needs exactly one of",
		"every: 1h": `2:6: schedules.a needs the key "action"`,
		"every: 59s, action: sync, enabled: false":               "2:14: schedules.a.every must be at least 1m",
		"every: 60.5s, action: sync":                             "2:14: schedules.a.every must be a whole number of seconds",
		"every: 1h, timeZone: UTC, action: sync":                 "2:18: schedules.a.timeZone has no effect on every",
		"cron: '0 7 ? * 2 *', action: sync":                      "2:13: schedules.a.cron must be Unix cron, not EventBridge Scheduler's form",
		"cron: '0 0 30 2 *', action: sync":                       "2:13: schedules.a.cron never fires",
		"at: 2027-01-01T07:00, timeZone: Local, action: sync":    "2:39: schedules.a.timeZone must be an IANA time zone",
		"at: 2027-01-01T07:00, action: sync":                     "2:11: schedules.a.at needs an offset",
		"every: 1h, action: approve":                             "2:26: schedules.a.action must be one of roll, scale, set, start, stop, sync: a spec cannot send itself approve",
		"every: 1h, action: scael":                               `2:26: schedules.a.action must be one of roll, scale, set, start, stop, sync (did you mean "scale"?)`,
		"every: 1h, action: sync, spec: other.yaml":              `2:32: unknown key "spec"`,
		"every: 1h, action: roll":                                `2:3: schedules.a: roll needs "resource"`,
		"every: 1h, action: roll, resource: f, min: 0":           `2:45: schedules.a: roll takes no "min"`,
		"every: 1h, action: scale, resource: f, min: 2, max: 1":  "2:54: schedules.a: sizes must keep",
		"every: 1h, action: scale, resource: f, min: few":        "2:51: schedules.a.min must be a number",
		"every: 1h, action: scale, resource: f, by: '${hidden}'": "2:50: schedules.a.by cannot be secret",
		"every: 1h, action: sync, reason: '${f.id}'":             "2:40: schedules.a.reason cannot come from a resource",
		"every: 1h, action: sync, reason: '${message.a}'":        "2:40: ${message...} has a value only inside a trigger",
		"every: 1h, action: roll, resource: ap":                  `2:42: schedules.a.resource: no resource matches "ap" (did you mean "app"?)`,
		"every: 1h, action: roll, resource: ''":                  `2:32: schedules.a: roll needs "resource"`,
		"every: 1h, action: roll, resource: app":                 "2:42: schedules.a.resource: roll does not work on app, whose type is toy:deploy:App",
		"every: 1h, action: stop, resource: f":                   "2:42: schedules.a.resource: stop does not work on f",
		"every: 1h, action: roll, resource: seen":                "2:42: schedules.a.resource: roll does not work on seen, which is only read with get",
		"every: 1h, action: scale, resource: '[as]*', by: 1":     `2:43: schedules.a.resource: scale works on none of the resources that "[as]*" matches`,
		"every: 1h, action: set, values: {sise: 1}":              `2:40: schedules.a.values cannot set "sise": config does not declare it (did you mean "size"?)`,
		"every: 1h, action: set, values: {size: big}":            "2:46: schedules.a.values.size must be a number",
		"every: 1h, action: set, values: {any: ['${hidden}']}":   "2:39: schedules.a.values cannot be secret",
	} {
		wantOneError(t, automated("schedules", entry), want)
	}
	automated("schedules", "every: 1h, action: start, resource: '*'").read(t)
}

func TestFaultsInTriggers(t *testing.T) {
	for entry, want := range map[string]string{
		"alarm: a, topic: t, action: sync":                                            "2:3: triggers.a needs exactly one of alarm, topic",
		"alarm: a, state: alarm, action: sync":                                        "2:24: triggers.a.state must be one of ALARM, OK, INSUFFICIENT_DATA",
		"topic: t, state: OK, action: sync":                                           "2:17: triggers.a.state goes with alarm",
		"topic: 'arn:aws:sns:eu-west-1:1:t', action: sync":                            "2:14: triggers.a.topic must be a topic's name",
		"topic: t, match: {a: [1]}, action: sync":                                     "2:28: triggers.a.match.a must be a map, text",
		"topic: t, match: {a: '${hidden}'}, action: sync":                             "2:28: triggers.a.match.a cannot be secret",
		"topic: t, action: '${message.a}'":                                            "2:25: triggers.a.action cannot come from the message",
		"topic: t, action: roll, resource: 'f${message.a}'":                           "2:41: triggers.a.resource cannot come from the message",
		"topic: t, action: set, values: '${message.a}'":                               "2:38: triggers.a.values must be a map, not a value from the message",
		"topic: t, action: set, values: {'${message.a}': 1}":                          "2:39: a key cannot come from the message",
		"topic: t, action: sync, reason: {fn::readFile: '${message.a}'}":              "2:54: a file's path cannot come from the message",
		"topic: t, action: sync, by: '${message.a}'":                                  `2:31: triggers.a: sync takes no "by"`,
		"topic: t, action: scale, resource: f, by: 1, min: '${message.a}'":            "2:45: triggers.a: scale takes any of",
		"topic: t, action: scale, resource: f, min: 2, desired: '${message}', max: 1": "2:53: triggers.a: sizes must keep",
	} {
		wantOneError(t, automated("triggers", entry), want)
	}
}

func TestFaultsInThePolicyAndLimits(t *testing.T) {
	var many []string
	for i := range 101 {
		many = append(many, fmt.Sprintf("s%d: {every: 1h, action: sync}", i))
	}
	for text, want := range map[string]string{
		"policy: {drift: fix}":                                   "2:17: policy.drift must be one of report, correct, ignore",
		"policy: {onFailure: stop}":                              "2:21: policy.onFailure must be one of rollback, halt",
		"policy: {freeze: {cron: a}}":                            "2:18: policy.freeze must be a list of windows",
		"policy: {freeze: [{cron: '0 0 * * *'}]}":                `2:19: policy.freeze[0] needs the key "duration"`,
		"policy: {freeze: [{cron: '0 0 * * *', duration: 0}]}":   "2:49: policy.freeze[0].duration must be at least 1m",
		"schedules: {" + strings.Join(many, ", ") + "}":          "2:12: schedules has 101 entries, and at most 100",
		"schedules: {" + strings.Repeat("n", 63) + many[0] + "}": "2:13: a schedule's name must have 1 to 64 bytes",
		`triggers: {"a\n": {topic: t, action: sync}}`:            "2:12: a trigger's name must have 1 to 64 bytes and no control characters",
	} {
		wantOneError(t, upload{text: none + text}, want)
	}
	wantOneError(t, upload{text: fleetOptions("rollout: {alarms: ['']}")}, "5:26: f.options.rollout.alarms[0] must be an alarm's name")
}

func TestTriggersFire(t *testing.T) {
	triggers := unmarshal(t, automation.normalForm(t)).Triggers
	busy, calm := triggers["busy"], triggers["calm"]
	equal(t, []any{busy.Alarm, busy.State, busy.Cooldown, busy.Disabled, calm.State, calm.Disabled, triggers["baked"].Topic},
		[]any{"shop-backlog", "ALARM", 5 * time.Minute, false, "OK", true, "images"})
	triggers["deep"] = automated("triggers", "topic: t, match: {a: {n: 2, ok: True, $k: x}}, action: sync").read(t).Triggers["a"]
	triggers["split"] = automated("triggers", "topic: t, action: set, values: {any: {fn::select: [1, {fn::split: [':', '${message[0]}']}]}}").read(t).Triggers["a"]

	const noMatch = "no match"
	for _, c := range []struct{ trigger, message, want string }{
		{"busy", `{}`, `{"action":"scale","resource":"fleet","by":2}`},
		{"busy", `a: 1`, "the message is not JSON"},
		{"baked", `{"family":"shop","imageId":"${image}$$"}`, `{"action":"set","values":{"image":"${image}$$","version":1.10}}`},
		{"baked", `{"family":"shop","imageId":{"fn::readFile":"files/a","$ref":[1.50]}}`, `{"action":"set","values":{"image":{"$ref":[1.50],"fn::readFile":"files/a"},"version":1.10}}`},
		{"baked", `{"family":"shop"}`, "${message.imageId} has no value"},
		{"baked", `{"family":"shop","imageId":null}`, "${message.imageId} has no value"},
		{"baked", `{"family":"shop","imageId":"` + strings.Repeat("a", command.MaxBytes) + `"}`, "a command is at most 256 KiB"},
		{"baked", `{"family":"blog"}`, noMatch},
		{"baked", `{"family":["shop"]}`, noMatch},
		{"baked", `"shop"`, noMatch},
		{"sized", `{"family":1.10,"size":{"steps":["3"]}}`, `{"action":"scale","resource":"fleet","min":1,"desired":3,"reason":"from 1.10"}`},
		{"sized", `{"family":"` + strings.Repeat("a", 2000) + `","size":{"steps":[3]}}`, `{"action":"scale","resource":"fleet","min":1,"desired":3,"reason":"from ` + strings.Repeat("a", 992) + `..."}`},
		{"sized", `{"family":"a","size":{"steps":[1.5]}}`, "message:1:32: desired must be a whole number"},
		{"sized", `{"family":"a","size":{"steps":[0]}}`, `with the values from the message: sizes must keep 0 <= "min" <= "desired" <= "max" <= 1000000`},
		{"sized", `{"family":"a","size":{"steps":{"0":1}}}`, "${message.size.steps[0]} has no value"},
		{"deep", `{"a":{"n":"2","ok":true,"$k":"x","more":1},"b":1}`, `{"action":"sync"}`},
		{"deep", `{"a":{"n":2.0,"ok":true,"$k":"x"}}`, noMatch},
		{"deep", `{"a":{"n":2,"ok":true}}`, noMatch},
		{"split", `["a:b"]`, `{"action":"set","values":{"any":"b"}}`},
	} {
		fired, matches, err := triggers[c.trigger].Fire([]byte(c.message))
		got, _ := json.Marshal(fired)
		switch {
		case err != nil:
			got = []byte(err.Error())
		case !matches:
			got = []byte(noMatch)
		}
		equal(t, string(got), c.want)
	}
}

func TestSetValuesWinAndStayData(t *testing.T) {
	u := upload{
		text:   "config: {a: own, b: own, c: own, d: own, n: {type: integer, default: 1}}\n" + fleet("zones: ['${a}', '${b}', '${c}']", "extra: ${d}"),
		values: []string{"{a: file, b: file, c: file}"},
		set:    map[string]string{"a": "1.10", "b": `"${a}"`, "c": "null", "d": `{"fn::secret": "x"}`, "aws:region": `"eu-west-1"`, "other": "{"},
	}
	s := u.read(t)
	equal(t, resolve(t, s, "f", nothingYet), resource.Values{"zones": []any{"1.10", "${a}", "file"}, "extra": map[string]any{"fn::secret": "x"}})
	equal(t, s.ConfigKeys, []string{"a", "b", "c", "d", "n"})
	equal(t, s.Config, resource.Config{})

	u.set = map[string]string{"n": `"many"`, "a": "a: b"}
	equal(t, u.errors(t).Error(), "set:1:1: a is not valid JSON\nset:1:1: config.n must be a number")
}

func TestGetNeedsOnlyWhereTheObjectLives(t *testing.T) {
	s := unmarshal(t, automation.normalForm(t))
	equal(t, []any{s.Resources["route"].Get, s.Resources["fleet"].Get, s.Resources["route"].DependsOn}, []any{"route-1", "", []string{"app", "fleet"}})
	equal(t, resolve(t, s, "route", finished(resource.Values{"name": "shop"})), resource.Values{"app": "shop"})

	for body, want := range map[string]string{
		"get: {state: {app: a}}":                                  `3:10: r.get needs the key "id"`,
		"get: {id: a}":                                            "2:3: r.get.state.app is required",
		"get: {id: '', state: {app: a}}":                          "3:15: r.get.id must not be empty",
		"get: {id: '${app.id}', state: {app: a}}":                 "3:15: r.get.id cannot come from a resource",
		"get: {id: {fn::secret: a}, state: {app: a}}":             "3:28: r.get.id cannot be secret",
		"get: {id: a, state: {app: a, path: b}}":                  `3:34: r.get.state cannot have "path": it takes only what says where the object lives (app)`,
		"get: {id: a, state: {app: a}}, properties: {}":           "3:36: r cannot have both get and properties",
		"get: {id: a, state: {app: a}}, options: {protect: true}": "3:46: r.options.protect cannot be used with get",
		"get: {id: a, state: {app: '${app.token}'}}":              "3:31: app.token is secret, and get reads no secrets",
	} {
		wantOneError(t, upload{text: "resources:\n  r: {type: toy:deploy:Route,\n    " + body + "}\n  app: {type: toy:deploy:App, get: {id: a}}"}, want)
	}
}
