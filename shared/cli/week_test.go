package cli_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/status"
)

// scheduledFleet starts, as virtual time does, at midnight UTC on Saturday 1 January 2000.
func scheduledFleet(schedules string) string {
	resources, _, _ := strings.Cut(fleetSpec, "schedules:")
	return resources + "schedules:\n" + schedules
}

const officeHours = `  night:   {cron: "0 20 * * MON-FRI", timeZone: Europe/Berlin, action: scale, resource: fleet, min: 0, max: 0}
  morning: {cron: "0 7 * * MON-FRI", timeZone: Europe/Berlin, action: scale, resource: fleet, reset: true}
  lunch:   {cron: "30 11 * * TUE", timeZone: Europe/Berlin, action: scale, resource: fleet, by: 6}
  off:     {every: 1h, enabled: false, action: scale, resource: fleet, desired: 9}
  past:    {at: "1999-01-01T00:00:00Z", action: sync}
  yearly:  {cron: "0 0 1 6 *", action: set, values: {image: ami-of-the-summer}}
`

func TestStatusListsTheNextRunsAndDrawsTheWeek(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("web.yaml", scheduledFleet(officeHours))
		f.apply().exits(0)
		f.run("skip", "web.yaml", "night", "--wait").exits(0)
		f.run("status", "web.yaml").exits(0).prints(`Next scheduled runs:
  Mon 3 Jan 2000 07:00 CET  morning  scale fleet: reset
  Tue 4 Jan 2000 11:30 CET  lunch    scale fleet: by 6
  Tue 4 Jan 2000 20:00 CET  night    scale fleet: min 0, max 0  skipped up to Mon 3 Jan 2000 20:00 CET
  Thu 1 Jun 2000 00:00 UTC  yearly   set
  disabled                  off      scale fleet: desired 9
  no more runs              past     sync
Capacity of fleet by hour (Europe/Berlin), 2 now and 8 at most:
          0     6     12    18
  Sat  1   ▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂  2
  Sun  2  ▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂  2
  Mon  3  ▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂▂  2
  Tue  4  ▂▂▂▂▂▂▂▂▂▂▂█████████····  2, 8 at 11:30, 0 at 20:00
  Wed  5  ·······▂▂▂▂▂▂▂▂▂▂▂▂▂····  0, 2 at 07:00, 0 at 20:00
  Thu  6  ·······▂▂▂▂▂▂▂▂▂▂▂▂▂····  0, 2 at 07:00, 0 at 20:00
  Fri  7  ·······▂▂▂▂▂▂▂▂▂▂▂▂▂····  0, 2 at 07:00, 0 at 20:00
  Sat  8  ························  0
`)
		f.run("pause", "web.yaml", "--wait").exits(0)
		f.run("status", "web.yaml").prints("It is paused.", "held until resume  morning", "The capacity of fleet stays at 2")
		f.run("pause", "web.yaml", "--until", "2000-01-04T22:00:00Z", "--wait").exits(0)
		f.run("status", "web.yaml").prints("It is paused until 2000-01-04T22:00:00Z", "Tue 4 Jan 2000 23:00 CET  night ", "when the pause ends", "2, 0 at 23:00\n")
		time.Sleep(4 * 24 * time.Hour) // With no worker.
		f.run("status", "web.yaml").prints("due now ", "night")
	})
}

func TestStatusFileStaysAsItIsWhileNothingHappensAndKeepsValuesOut(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("web.yaml", scheduledFleet(officeHours))
		f.apply().exits(0)
		before := f.run("status", "web.yaml", "--json").prints(`"sizes"`, `"schedules"`).omits("ami-of-the-summer").out
		time.Sleep(36 * time.Hour)
		f.apply().exits(0)
		r := f.run("status", "web.yaml", "--json")
		r.require(r.out == before, "the same as", before)
	})
}

func TestSecretSizeIsNotInTheStatus(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("web.yaml", strings.Replace(scheduledFleet(officeHours), "maxSize: 9", "maxSize: {fn::secret: 9}", 1))
		f.apply().exits(0)
		f.run("status", "web.yaml", "--json").prints(`"schedules"`).omits(`"sizes"`)
	})
}

// busyWeek has every kind of scale, and entries that fall due together. All are due on the four-hour marks.
const busyWeek = `  night:   {cron: "0 20 * * MON-FRI", timeZone: Asia/Dubai, action: scale, resource: fleet, min: 0, max: 0}
  morning: {cron: "0 8 * * MON-FRI", timeZone: Asia/Dubai, action: scale, resource: fleet, reset: true}
  grow:    {every: 8h, except: [2000-01-05], action: scale, resource: "fl*", by: 3}
  shrink:  {cron: "0 8 * * *", action: scale, resource: fleet, byPercent: -40}
  launch:  {at: "2000-01-06T12:00:00Z", action: scale, resource: fleet, min: 12}
  off:     {every: 4h, enabled: false, action: scale, resource: fleet, desired: 1}
`

func TestForecastIsWhatTheEngineDoesOverAWeek(t *testing.T) {
	const step = 4 * time.Hour
	for name, c := range map[string]struct {
		without string
		sent    []string
	}{
		"left alone":         {},
		"skipped and paused": {sent: []string{"skip web.yaml night --until 2000-01-05T16:00:00Z", "pause web.yaml --until 2000-01-03T12:00:00Z"}},
		"held":               {sent: []string{"scale web.yaml fleet --desired 7 --until 2000-01-04T08:00:00Z"}},
		"held into a pause":  {sent: []string{"scale web.yaml fleet --min 5 --until 2000-01-02T04:00:00Z", "pause web.yaml --until 2000-01-03T12:00:00Z"}},
		"no desired size":    {without: `desiredCapacity: "${size}", `, sent: []string{"scale web.yaml fleet --min 3", "skip web.yaml grow"}},
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, func(f *folder) {
				start := time.Now()
				end := start.Add(7 * 24 * time.Hour)
				f.write("web.yaml", strings.Replace(scheduledFleet(busyWeek), c.without, "", 1))
				f.apply().exits(0)
				for _, line := range c.sent {
					f.run(append(strings.Fields(line), "--wait")...).exits(0)
				}
				// Every forecast made so far must hold at each step.
				var forecasts [][]engine.SizeFrom
				distinct := map[string]bool{}
				for at := start.Add(step); !at.After(end); at = at.Add(step) {
					forecasts = append(forecasts, engine.Foresee(f.status("web.yaml"), time.Now(), end).Sizes["fleet"])
					time.Sleep(time.Until(at))
					f.apply().exits(0)
					sent := f.lastSentSizes()
					distinct[sent] = true
					for made, forecast := range forecasts {
						if got := sizeAt(forecast, at); sent != "" && got != sent {
							f.t.Fatalf("at %s the engine has sent %s, and the forecast of step %d says %s", at.UTC(), sent, made, got)
						}
					}
				}
				if len(distinct) < 6 {
					f.t.Errorf("the week had only the sizes %v", distinct)
				}
			})
		})
	}
}

var sentSizes = regexp.MustCompile(`min \d+, desired \d+, max \d+`)

// lastSentSizes is from the history, whose sizes the engine works out from the cloud's.
func (f *folder) lastSentSizes() (sizes string) {
	for _, event := range decode[[]status.Event](f.run("history", "web.yaml", "--json")) {
		if found := sentSizes.FindString(event.Message); found != "" {
			sizes = found
		}
	}
	return sizes
}

func sizeAt(forecast []engine.SizeFrom, at time.Time) (text string) {
	for _, size := range forecast {
		if !size.Time.After(at) {
			text = fmt.Sprintf("min %d, desired %d, max %d", *size.Min, *size.Desired, *size.Max)
		}
	}
	return text
}
