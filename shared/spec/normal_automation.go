package spec

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/timetable"
)

// These are parts of normalForm, and follow its rules.

type normalPolicy struct {
	Approval  Approval       `json:"approval"`
	Drift     Drift          `json:"drift,omitempty"`
	OnFailure OnFailure      `json:"onFailure,omitempty"`
	Freeze    []normalWindow `json:"freeze,omitempty"`
}

type normalWindow struct {
	Cron     string   `json:"cron,omitempty"`
	Duration duration `json:"duration,omitzero"`
	TimeZone string   `json:"timeZone,omitempty"`
	Dates    []string `json:"dates,omitempty"`
}

type normalSchedule struct {
	Cron     string          `json:"cron,omitempty"`
	Every    duration        `json:"every,omitzero"`
	At       time.Time       `json:"at,omitzero"`
	TimeZone string          `json:"timeZone,omitempty"`
	Disabled bool            `json:"disabled,omitempty"`
	Command  command.Command `json:"command"`
	Except   []string        `json:"except,omitempty"`
}

type normalTrigger struct {
	Alarm    string          `json:"alarm,omitempty"`
	State    string          `json:"state,omitempty"`
	Topic    string          `json:"topic,omitempty"`
	Match    json.RawMessage `json:"match,omitempty"`
	Cooldown duration        `json:"cooldown,omitzero"`
	Disabled bool            `json:"disabled,omitempty"`
	Command  json.RawMessage `json:"command"`
}

func unlessDefault[Word ~string](word, byDefault Word) Word {
	if word == byDefault {
		return ""
	}
	return word
}

// convertValues gives nil for an empty map.
func convertValues[From, To any](entries map[string]From, convert func(From) To) map[string]To {
	if len(entries) == 0 {
		return nil
	}
	converted := make(map[string]To, len(entries))
	for key, entry := range entries {
		converted[key] = convert(entry)
	}
	return converted
}

func (p Policy) normalForm() normalPolicy {
	return normalPolicy{
		Approval: p.Approval, Drift: unlessDefault(p.Drift, DriftReport), OnFailure: unlessDefault(p.OnFailure, OnFailureRollback),
		Freeze: convertAll(p.Freeze, func(w timetable.Window) normalWindow {
			return normalWindow{w.Cron, duration(w.Duration), w.TimeZone, w.Dates}
		}),
	}
}

func (d *decoder) policy(form normalPolicy) Policy {
	p := Policy{
		Approval: cmp.Or(form.Approval, ApprovalDestructive), Drift: cmp.Or(form.Drift, DriftReport), OnFailure: cmp.Or(form.OnFailure, OnFailureRollback),
	}
	if !slices.Contains(approvals, p.Approval) || !slices.Contains(drifts, p.Drift) || !slices.Contains(failureResponses, p.OnFailure) {
		d.refuse("policy")
	}
	for _, w := range form.Freeze {
		p.Freeze = append(p.Freeze, timetable.Window{Cron: w.Cron, Duration: time.Duration(w.Duration), Dates: w.Dates, TimeZone: w.TimeZone})
	}
	return p
}

func (s Schedule) normalForm() normalSchedule {
	return normalSchedule{s.Cron, duration(s.Every), s.At, s.TimeZone, s.Disabled, s.Command, s.Except}
}

func (form normalSchedule) schedule() Schedule {
	rule := timetable.Rule{Cron: form.Cron, Every: time.Duration(form.Every), At: form.At, Except: form.Except, TimeZone: form.TimeZone}
	return Schedule{Rule: rule, Command: form.Command, Disabled: form.Disabled}
}

func (t *Trigger) normalForm() normalTrigger {
	return normalTrigger{
		Alarm: t.Alarm, State: unlessDefault(t.State, defaultAlarmState), Topic: t.Topic, Match: reveal.encodeEntries(t.match),
		Cooldown: duration(t.Cooldown), Disabled: t.Disabled, Command: reveal.encodeEntries(t.command),
	}
}

func (d *decoder) trigger(form normalTrigger) *Trigger {
	t := &Trigger{
		Alarm: form.Alarm, Topic: form.Topic, Cooldown: time.Duration(form.Cooldown), Disabled: form.Disabled,
		match: d.entries(form.Match), command: d.entries(form.Command),
	}
	if t.Alarm != "" {
		t.State = cmp.Or(form.State, defaultAlarmState)
	}
	for _, f := range t.command.fields {
		if commandFields[f.key] == nil {
			d.refuse(f.key)
		}
	}
	return t
}

// Automation is the normal form of the schedules and triggers alone, or nil if there are none.
func (s *Spec) Automation() []byte {
	if len(s.Schedules)+len(s.Triggers) == 0 {
		return nil
	}
	data, _ := (&Spec{Schedules: s.Schedules, Triggers: s.Triggers}).Marshal() // They marshalled when they were read.
	return data
}
