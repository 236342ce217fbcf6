package schema

import (
	"maps"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
)

func choice[Word ~string](help string, words ...Word) *node {
	n := &node{}
	for _, word := range words {
		n.Enum = append(n.Enum, string(word))
	}
	return orComputed(n).described(help)
}

func cron() *node {
	return orComputed(matching(`^\s*(\S+\s+){4}\S+\s*$`)).described("Unix cron: minute, hour, day of month, month, day of week.")
}

func timeZone() *node {
	return anyText().described("An IANA time zone, such as Europe/Berlin. The default is UTC.")
}

func dates(help string) *node {
	const date = `\s*\d{4}-\d\d-\d\d\s*`
	entry := &node{Pattern: `^` + date + `(\.\.` + date + `)?$`} // It has no type, as some editors read it as a date, not as text.
	return listOf(orComputed(entry)).described(help + " Each is a date such as 2027-12-24, or a range such as 2027-12-27..2027-12-31, in timeZone.")
}

func freezeWindow() *node {
	window := block(map[string]*node{
		"cron": cron(), "duration": duration("How long the window stays open."), "timeZone": timeZone(),
		"dates": dates("Whole days on which changes wait, in place of cron and duration."),
	})
	window.AllOf = append(window.AllOf, &node{If: spelledOut(), Then: &node{AnyOf: []*node{{Required: []string{"cron", "duration"}}, {Required: []string{"dates"}}}}})
	return window
}

func policy() *node {
	return block(map[string]*node{
		"approval":  choice("Which plans wait for approval.", spec.ApprovalDestructive, spec.ApprovalAlways, spec.ApprovalNever),
		"drift":     choice("What to do about a change made outside the spec.", spec.DriftReport, spec.DriftCorrect, spec.DriftIgnore),
		"onFailure": choice("What follows a revision that fails.", spec.OnFailureRollback, spec.OnFailureHalt),
		"freeze":    listOf(freezeWindow()).described("Windows of time in which changes wait."),
	})
}

func schedules() *node {
	return commandEntries(map[string]*node{
		"cron":     cron(),
		"every":    duration("The time between runs, at least 1m."),
		"at":       {Description: "One time: RFC 3339, or a local time with timeZone."}, // Some editors read it as a date, not as text.
		"except":   dates("Days on which it does not run."),
		"timeZone": timeZone(),
	})
}

func triggers() *node {
	return commandEntries(map[string]*node{
		"alarm":    anyText().described("The name of a CloudWatch alarm."),
		"state":    choice("The state that the alarm enters.", spec.AlarmStates()...),
		"topic":    anyText().described("The name of an SNS topic."),
		"match":    anyMap().described("Fields that the message must have."),
		"cooldown": duration("The least time between two runs."),
	})
}

func anyMap() *node {
	n := block(nil)
	n.AdditionalProperties = nil
	return n
}

// commandEntries describes schedules or triggers, which have a command's keys besides their own.
func commandEntries(own map[string]*node) *node {
	declared := func(p resource.Property) *node { return describer{}.property(&p) }
	size := func(help string) *node { return declared(resource.Int("", help).AtLeast(0)) }
	maps.Copy(own, map[string]*node{
		"enabled":   boolean().described("If false, the entry is checked but never runs."),
		"action":    choice("What to do.", command.Actions(command.Automatic)...),
		"resource":  anyText().described("A resource's key, or a glob."),
		"min":       size("The fewest instances."),
		"max":       size("The most instances."),
		"desired":   size("How many instances should run."),
		"by":        declared(resource.Int("", "Instances to add, or to remove if negative.")),
		"byPercent": declared(resource.Number("", "Like by, in percent of the present size.")),
		"reset":     boolean().described("Returns to the spec's sizes."),
		"values":    anyMap().described("Config values to set. Null removes one."),
		"correct":   boolean().described("Makes sync repair drift."),
		"reason":    anyText().described("A note for the history."),
	})
	entries := block(nil)
	entries.AdditionalProperties, entries.MaxProperties = needing(block(own), "action"), spec.MaxEntries
	return entries
}
