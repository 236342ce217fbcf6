package spec

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

var rolloutKeys = keys{known: []string{"bake", "alarms", "checks"}}

// Rollout is what a resource has to prove after it has rolled.
type Rollout struct {
	Bake time.Duration
	// Alarms holds sorted names of CloudWatch alarms.
	Alarms []string
	// Checks are sorted by name.
	Checks []Check
}

type normalRollout struct {
	Bake   duration      `json:"bake,omitzero"`
	Alarms []string      `json:"alarms,omitempty"`
	Checks []normalCheck `json:"checks,omitempty"`
}

func (r Rollout) normalForm(secrets encoding) normalRollout {
	form := normalRollout{Bake: duration(r.Bake), Alarms: r.Alarms}
	for _, c := range r.Checks {
		form.Checks = append(form.Checks, secrets.check(c))
	}
	return form
}

func (d *decoder) rollout(form normalRollout) Rollout {
	rollout := Rollout{Bake: time.Duration(form.Bake), Alarms: form.Alarms}
	for _, c := range form.Checks {
		rollout.Checks = append(rollout.Checks, d.check(c))
	}
	return rollout
}

func (r *reader) rollout(v *value, name *trail) Rollout {
	section := r.section(v, name, rolloutKeys)
	rollout := Rollout{Bake: r.duration(section.get("bake"), name.key("bake"), 0), Checks: r.checks(section.get("checks"), name.key("checks"))}
	name = name.key("alarms")
	if alarms := r.setting(section.get("alarms"), textListType, name); r.fewEnough(alarms, name) {
		for i, alarm := range alarms.items {
			rollout.Alarms = append(rollout.Alarms, r.checked(alarm, name.item(i), checkAlarmName))
		}
	}
	slices.Sort(rollout.Alarms)
	rollout.Alarms = slices.Compact(rollout.Alarms)
	return rollout
}

func checkAlarmName(name string) error {
	if name == "" || utf8.RuneCountInString(name) > 255 || strings.ContainsFunc(name, unicode.IsControl) || strings.HasPrefix(name, "arn:") {
		return errors.New("must be an alarm's name, not its ARN, with 1 to 255 characters and no control characters")
	}
	return nil
}
