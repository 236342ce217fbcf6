package spec_test

import (
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/timetable"
)

func TestDatesAreStoredInOneFormWithTheirZone(t *testing.T) {
	const zone = "Europe/Berlin"
	dates := timetable.Dates{"2027-12-24", "2027-12-27..2027-12-31"}
	for when, want := range map[string]timetable.Rule{
		"cron: '0 7 * * *'":    {Cron: "0 7 * * *", Except: dates, TimeZone: zone},
		"every: 1h":            {Every: time.Hour, Except: dates, TimeZone: zone},
		"at: 2027-01-01T07:00": {At: time.Date(2027, 1, 1, 6, 0, 0, 0, time.UTC), Except: dates, TimeZone: zone},
	} {
		written := automated("schedules", when+", timeZone: Europe/Berlin, action: sync, except: [2027-12-28..2027-12-31, '2027-12-27', 2027-12-24]")
		equal(t, unmarshal(t, written.normalForm(t)).Schedules["a"].Rule, want)
	}
	frozen := upload{text: none + "policy: {freeze: [{dates: [2027-12-27..2027-12-31, 2027-12-24], timeZone: Europe/Berlin}]}"}
	equal(t, unmarshal(t, frozen.normalForm(t)).Policy.Freeze, []timetable.Window{{Dates: dates, TimeZone: zone}})
}

func TestAnEmptyListOfDatesChangesNothing(t *testing.T) {
	equal(t, automated("schedules", "every: 1h, action: sync, timeZone: Asia/Tokyo, except: []").normalForm(t), automated("schedules", "every: 1h, action: sync").normalForm(t))
	equal(t, upload{text: none + "policy: {freeze: [{dates: []}]}"}.normalForm(t), upload{text: none}.normalForm(t))
}

func TestFaultsInDates(t *testing.T) {
	for except, want := range map[string]string{
		"2027-12-24":               "2:40: schedules.a.except must be a list of dates",
		"[2027-12-24, 2027-02-30]": "2:53: schedules.a.except[1] must be a date that exists",
		"[2027-12-31..2027-12-27]": "2:41: schedules.a.except[0] ends before it begins",
		"[[2027-12-24]]":           "2:41: schedules.a.except[0] must be text",
		"['${hidden}']":            "2:41: schedules.a.except[0] cannot be secret",
		"['${f.id}']":              "2:41: schedules.a.except[0] cannot come from a resource",
	} {
		wantOneError(t, automated("schedules", "every: 1h, action: sync, except: "+except), want)
	}
	for window, want := range map[string]string{
		"dates: [2027-12-24], duration: 1h":     "2:41: policy.freeze[0].duration cannot be used together with dates",
		"dates: [christmas]":                    "2:28: policy.freeze[0].dates[0] must be a date",
		"dates: [2027-12-24], timeZone: Berlin": "2:51: policy.freeze[0].timeZone must be an IANA time zone",
	} {
		wantOneError(t, upload{text: none + "policy: {freeze: [{" + window + "}]}"}, want)
	}
}
