package timetable_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/timetable"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestDatesHaveOneNormalForm(t *testing.T) {
	written := timetable.Dates{"2028-01-01", "2027-12-24", "2027-12-27 .. 2027-12-31", "2027-12-28", "2027-12-24..2027-12-24", "9999-12-31"}
	expect.Same(t, "normal", timetable.Dates{"2027-12-24", "2027-12-27..2028-01-01", "9999-12-31"}, written.Normal())
}

func TestBadDatesAreRefused(t *testing.T) {
	for entry, want := range map[string]string{
		"": "must be a date", "2027-02-29": "must be a date", "24.12.2027": "must be a date", "2027-1-2": "must be a date",
		"2027-12-24..": "must be a date", "2027-12-24T00:00:00Z": "must be a date", "2027-01-01..2027-01-02..2027-01-03": "must be a date",
		"2027-12-31..2027-12-27": "ends before it begins", "0001-01-01": "1970 to 9999",
	} {
		if err := timetable.CheckDates(entry); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", entry, err, want)
		}
	}
}

// The zones change their clocks at night, at midnight in either direction, and by half an hour.
func TestExceptLeavesOutJustTheRunsOnItsLocalDates(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, start := range []string{"2018-02-15 00:00", "2018-03-09 00:00", "2018-03-23 00:00", "2018-10-05 00:00", "2018-10-26 00:00", "2018-11-02 00:00"} {
		for _, name := range []string{berlin, "America/Sao_Paulo", "America/Havana", "Australia/Lord_Howe", ""} {
			for _, plain := range []timetable.Rule{{Cron: "0,30 0-3,23 * * *", TimeZone: name}, {Every: 30 * time.Minute, TimeZone: name}} {
				zone, from, rule := expect.Must(time.LoadLocation(name)), utc(start), plain
				for range 3 {
					rule.Except = append(rule.Except, from.AddDate(0, 0, random.IntN(5)).Format(time.DateOnly))
				}
				runs := func(rule timetable.Rule) (all []time.Time) {
					for at, _ := rule.Next(from); !at.After(from.AddDate(0, 0, 5)); at, _ = rule.Next(at) {
						all = append(all, at)
					}
					return all
				}
				want := slices.DeleteFunc(runs(plain), func(at time.Time) bool { return slices.Contains(rule.Except, at.In(zone).Format(time.DateOnly)) })
				expect.Same(t, fmt.Sprint("the runs of ", rule), want, runs(rule))
				latest, _ := rule.Latest(from, from.AddDate(0, 0, 5))
				expect.Same(t, fmt.Sprint("the latest of ", rule), want[len(want)-1], latest)
			}
		}
	}
}

func TestExceptLeapsOverALongRangeAndCanLeaveNoRun(t *testing.T) {
	next, _ := timetable.Rule{Cron: "* * * * *", Except: timetable.Dates{"2027-01-01..2999-12-31"}}.Next(utc("2027-01-01 00:00"))
	expect.Same(t, "next", utc("3000-01-01 00:00"), next)
	_, due := timetable.Rule{At: utc("2027-12-23 23:30"), TimeZone: berlin, Except: timetable.Dates{"2027-12-24"}}.Next(utc("2027-01-01 00:00"))
	expect.Same(t, "a single run on an excepted date is due", false, due)
}

func TestDatedFreezesJoinRecurringOnes(t *testing.T) {
	weekend := timetable.Window{Cron: "0 16 * * FRI", Duration: 64 * time.Hour, TimeZone: berlin}
	on := func(dates ...string) timetable.Window { return timetable.Window{Dates: dates, TimeZone: berlin} }
	for _, c := range []struct {
		windows          []timetable.Window
		now, from, until string
	}{
		{[]timetable.Window{on("2027-03-28")}, "2027-03-27 22:59", "2027-03-27 23:00", "2027-03-28 22:00"}, // It has 23 hours.
		{[]timetable.Window{on("2027-10-31")}, "2027-10-30 22:00", "2027-10-30 22:00", "2027-10-31 23:00"}, // It has 25.
		{[]timetable.Window{on("2027-12-24", "2027-12-27"), weekend}, "2027-12-23 12:00", "2027-12-23 23:00", "2027-12-27 23:00"},
		{[]timetable.Window{on("2027-12-24"), weekend}, "2027-12-27 07:00", "2027-12-31 15:00", "2028-01-03 07:00"},
		{[]timetable.Window{on("2027-12-24"), {Dates: timetable.Dates{"2027-12-24"}}}, "2027-12-24 12:00", "2027-12-24 12:00", "2027-12-25 00:00"},
		{[]timetable.Window{on("2027-01-01..2099-01-01")}, "2027-06-01 00:00", "2027-06-01 00:00", "2028-06-01 00:00"},
	} {
		from, _ := timetable.NextFreeze(c.windows, utc(c.now))
		until, _ := timetable.Frozen(c.windows, from)
		_, frozen := timetable.Frozen(c.windows, utc(c.now))
		expect.Same(t, fmt.Sprint(c.windows, " at ", c.now), []any{c.now == c.from, c.from, c.until}, []any{frozen, from.Format(layout), until.Format(layout)})
	}
	_, comes := timetable.NextFreeze([]timetable.Window{on("2027-12-24")}, utc("2027-12-24 23:00"))
	expect.Same(t, "another comes after the last date", false, comes)
}

func TestOnlyTimeThatIsToComeCanBeLostFromAFreeze(t *testing.T) {
	old, now := timetable.Window{Dates: timetable.Dates{"2027-01-01", "2027-06-01..2027-06-09"}, TimeZone: berlin}, utc("2027-06-05 12:00")
	for _, c := range []struct {
		zone  string
		dates timetable.Dates
		lost  bool
	}{
		{berlin, timetable.Dates{"2027-06-05..2027-06-09"}, false},
		{berlin, timetable.Dates{"2027-06-06..2027-06-09"}, true},
		{berlin, timetable.Dates{"2027-06-01..2027-06-06", "2027-06-08..2027-06-09"}, true},
		{"Asia/Tokyo", old.Dates, true},
		{berlin, nil, true},
	} {
		var want timetable.Dates
		if c.lost {
			want = old.Dates[1:]
		}
		expect.Same(t, fmt.Sprint("lost in ", c), want, old.DatesLostIn([]timetable.Window{{Dates: c.dates, TimeZone: c.zone}}, now))
	}
}
