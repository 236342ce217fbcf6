package spec

import (
	"strings"

	"github.com/specdrop/specdrop/shared/timetable"
)

type Policy struct {
	Approval  Approval
	Drift     Drift
	OnFailure OnFailure
	Freeze    []timetable.Window
}

var (
	policyKeys = keys{known: []string{"approval", "drift", "onFailure", "freeze"}}
	windowKeys = keys{known: []string{"cron", "duration", "dates", "timeZone"}, required: []string{"cron", "duration"}}

	approvals        = []Approval{ApprovalDestructive, ApprovalAlways, ApprovalNever}
	drifts           = []Drift{DriftReport, DriftCorrect, DriftIgnore}
	failureResponses = []OnFailure{OnFailureRollback, OnFailureHalt}
)

func (r *reader) policy(v *value) Policy {
	name := subject("policy")
	policy := r.section(v, name, policyKeys)
	return Policy{
		Approval:  choice(r, policy.get("approval"), name.key("approval"), approvals...),
		Drift:     choice(r, policy.get("drift"), name.key("drift"), drifts...),
		OnFailure: choice(r, policy.get("onFailure"), name.key("onFailure"), failureResponses...),
		Freeze:    r.freeze(policy.get("freeze"), name.key("freeze")),
	}
}

func (r *reader) freeze(v *value, name *trail) []timetable.Window {
	switch {
	case v == nil || v.kind == unknownKind:
		return nil
	case v.kind != listKind:
		r.reject(v, "%s must be a list of windows, not %s", name, kindWords[v.kind])
		return nil
	case !r.fewEnough(v, name):
		return nil
	}
	var windows []timetable.Window
	for i, item := range v.items {
		item, name := item.secretIf(v.secret), name.item(i)
		if item.kind != mapKind || item.get("dates") == nil {
			windows = append(windows, r.recurringWindow(item, name))
		} else if window := r.datedWindow(item, name); window.Dates != nil {
			windows = append(windows, window)
		}
	}
	return windows
}

func (r *reader) recurringWindow(v *value, name *trail) timetable.Window {
	window := r.section(v, name, windowKeys)
	return timetable.Window{
		Cron:     r.cron(window, name),
		Duration: r.duration(window.get("duration"), name.key("duration"), timetable.Shortest),
		TimeZone: unlessDefault(r.timeZone(window, name), utc),
	}
}

func (r *reader) datedWindow(v *value, name *trail) timetable.Window {
	window := r.section(v, name, keys{known: windowKeys.known})
	for _, key := range windowKeys.required {
		if window.get(key) != nil {
			r.fail(window.placeOf(key), "%s cannot be used together with dates, which are whole days: give it a window of its own", name.key(key))
		}
	}
	return timetable.Window{Dates: r.dates(window.get("dates"), name.key("dates")), TimeZone: unlessDefault(r.timeZone(window, name), utc)}
}

const utc = "UTC"

func (r *reader) cron(section *value, name *trail) string {
	return strings.Join(strings.Fields(r.checked(section.get("cron"), name.key("cron"), timetable.CheckCron)), " ")
}

func (r *reader) timeZone(section *value, name *trail) string {
	return r.checked(section.get("timeZone"), name.key("timeZone"), func(zone string) error {
		if zone == "" {
			return errEmpty
		}
		return timetable.CheckZone(zone)
	})
}
