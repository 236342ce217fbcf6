package cli_test

import (
	"strings"
	"testing"
	"time"
)

const holidayWeek = `  night:   {cron: "0 20 * * *", timeZone: Europe/Berlin, action: scale, resource: fleet, min: 0, max: 0}
  morning: {cron: "0 7 * * *", timeZone: Europe/Berlin, action: scale, resource: fleet, reset: true, except: [2000-01-01, 2000-01-06..2000-01-07]}
policy: {freeze: [{dates: [2000-01-05..2000-01-06], timeZone: Europe/Berlin}]}
`

func TestTheWeekShowsHoldsHolidaysAndFreezes(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("web.yaml", scheduledFleet(holidayWeek))
		f.apply().exits(0)
		f.run("scale", "web.yaml", "fleet", "--desired", "8", "--until", "2000-01-02T23:30:00+01:00", "--wait").exits(0).prints("held until 2000-01-02T22:30:00Z")
		f.run("status", "web.yaml").exits(0).prints(`The size of fleet is held until Sun 2 Jan 2000 23:30 CET. Without the hold it would now be min 0, desired 2, max 9.
Changes are frozen from Wed 5 Jan 2000 00:00 CET until Fri 7 Jan 2000 00:00 CET.
Next scheduled runs:
  Sat 1 Jan 2000 20:00 CET  night    scale fleet: min 0, max 0  waits for the hold on fleet
  Sun 2 Jan 2000 07:00 CET  morning  scale fleet: reset         not on Sat 1 Jan
Capacity of fleet by hour (Europe/Berlin), 8 now and 8 at most:
          0     6     12    18
  Sat  1   ███████████████████████  8  (held; no morning)
  Sun  2  ████████████████████████  8, 0 at 23:30  (held until 23:30)
  Mon  3  ·······▂▂▂▂▂▂▂▂▂▂▂▂▂····  0, 2 at 07:00, 0 at 20:00
  Tue  4  ·······▂▂▂▂▂▂▂▂▂▂▂▂▂····  0, 2 at 07:00, 0 at 20:00
  Wed  5  ·······▂▂▂▂▂▂▂▂▂▂▂▂▂····  0, 2 at 07:00, 0 at 20:00  (freeze)
  Thu  6  ························  0  (no morning; freeze)
  Fri  7  ························  0  (no morning)
  Sat  8  ·······▂▂▂▂▂▂▂▂▂▂▂▂▂····  0, 2 at 07:00, 0 at 20:00
`)
		f.run("pause", "web.yaml", "--wait").exits(0)
		f.run("status", "web.yaml").prints("The size of fleet is held until the pause ends", "stays at 8")
	})
}

func TestScaleForHoldsAFleetWithoutSchedules(t *testing.T) {
	inFolder(t, func(f *folder) {
		resources, _, _ := strings.Cut(fleetSpec, "schedules:")
		f.write("web.yaml", resources)
		f.apply().exits(0)
		f.run("scale", "web.yaml", "fleet", "--by", "3", "--for", "3h", "--wait").exits(0)
		f.run("status", "web.yaml").prints("is held until Sat 1 Jan 2000 03:0", "5, 2 at 03:0").omits("Next scheduled runs")
		time.Sleep(4 * time.Hour)
		f.apply().exits(0)
		f.run("history", "web.yaml").prints("min 0, desired 2, max 9")
		f.run("status", "web.yaml").omits("held")
	})
}

func TestAHoldThatMakesNoSenseIsNotSent(t *testing.T) {
	withFleet(t, func(f *folder) {
		for flags, want := range map[string]string{
			"--by 1 --for 0s":            "at least 1m",
			"--by 1 --for -3h":           "at least 1m",
			"--by 1 --for 1h --until 2h": "cannot go with --until",
			"--by 1 --until tonight":     "--until takes a duration",
			"--reset --for 1h":           `"reset" gives none`,
			"--for 1h":                   "scale takes any of",
		} {
			r := f.run(append([]string{"scale", "web.yaml", "fleet"}, strings.Fields(flags)...)...).complains(want)
			r.require(r.code != 0, "a failure", flags)
		}
	})
}

func TestAHoldShowsNoSecretSize(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("web.yaml", strings.Replace(fleetSpec, "maxSize: 9", "maxSize: {fn::secret: 9}", 1))
		f.apply().exits(0)
		f.run("scale", "web.yaml", "fleet", "--by", "1", "--for", "3h", "--wait").exits(0)
		f.run("status", "web.yaml", "--json").prints(`"hold"`).omits(`"returnsTo"`).omits(`"sizes"`)
	})
}
