package ui

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/shared/timetable"
)

// chart has every position as a percentage of its width or height, from the top left, so that it fits any screen.
type chart struct {
	// Summary stands in for the picture.
	Summary string
	// Line and Area are SVG paths.
	Line, Area string
	// Columns are the labels along the bottom, and Dividers the upright lines. Rows and Limits are level lines.
	Columns, Dividers, Rows, Limits []mark
	Points                          []point
	Bands                           []band
}

type mark struct {
	At    float64
	Label string
}

type point struct {
	X, Y  float64
	Tone  Tone
	Label string
}

// band is a stretch of time.
type band struct {
	X, Width float64
	// Kind is its label, and its class in the style sheet.
	Kind string
}

// scale maps a range to percentages.
type scale struct{ from, to float64 }

func (s scale) at(value float64) float64 {
	if s.from == s.to {
		return 50
	}
	return math.Round((value-s.from)/(s.to-s.from)*1000) / 10
}

type timeScale struct{ from, to time.Time }

func (s timeScale) at(t time.Time) float64 {
	return scale{0, s.to.Sub(s.from).Seconds()}.at(t.Sub(s.from).Seconds())
}

func number(value float64) string {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.4g", value), 64)
	if size := math.Abs(rounded); size >= 1e7 || size < 1e-5 {
		return fmt.Sprintf("%.4g", value)
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// plotCheck draws a check's measurements against its limits. It is nil if there are none.
func plotCheck(check status.Check) *chart {
	if len(check.Series) == 0 {
		return nil
	}
	first, last := check.Series[0], check.Series[len(check.Series)-1]
	limits := []struct {
		name  string
		value *float64
	}{{"min", check.Min}, {"max", check.Max}}
	low, high := 0.0, 0.0
	for _, m := range check.Series {
		low, high = min(low, m.Value), max(high, m.Value)
	}
	for _, limit := range limits {
		if limit.value != nil {
			low, high = min(low, *limit.value), max(high, *limit.value)
		}
	}
	x, y := timeScale{first.To, last.To}, scale{high + cmp.Or(high-low, 1)/4, low}
	c := &chart{Summary: fmt.Sprintf("%s: %s at the last measurement", check.Name, number(last.Value)), Rows: []mark{{y.at(low), number(low)}}}
	if high != low {
		c.Rows = append(c.Rows, mark{y.at(high), number(high)})
	}
	for _, limit := range limits {
		if limit.value != nil {
			c.Limits = append(c.Limits, mark{y.at(*limit.value), limit.name + " " + number(*limit.value)})
		}
	}
	clock := func(m status.Measurement) string { return m.To.UTC().Format("15:04 MST") }
	for i, m := range check.Series {
		verb := "L"
		if i == 0 || m.From.After(check.Series[i-1].To) { // No line crosses minutes that were not measured.
			verb = "M"
		}
		p := point{x.at(m.To), y.at(m.Value), Busy, fmt.Sprintf("%s at %s, from %s samples", number(m.Value), clock(m), number(m.Samples))}
		if check.Max != nil && m.Value > *check.Max || check.Min != nil && m.Value < *check.Min {
			p.Tone = Bad
		}
		c.Points, c.Line = append(c.Points, p), c.Line+fmt.Sprintf("%s%g %g", verb, p.X, p.Y)
	}
	c.Columns = slices.Compact([]mark{{x.at(first.To), clock(first)}, {x.at(last.To), clock(last)}})
	return c
}

// plotWeek draws one resource's capacity as steps, from the start of today, with the freezes and its hold behind it.
func plotWeek(s status.Status, key string, week Week, now time.Time) chart {
	sizes := slices.CompactFunc(slices.Clone(week.Capacities[key]), func(a, b Capacity) bool { return a.Instances == b.Instances })
	today := now.In(week.End.Location())
	day := func(n int) time.Time {
		return time.Date(today.Year(), today.Month(), today.Day()+n, 0, 0, 0, 0, today.Location())
	}
	peak := slices.MaxFunc(sizes, func(a, b Capacity) int { return cmp.Compare(a.Instances, b.Instances) }).Instances
	x, y := timeScale{day(0), week.End}, scale{float64(max(peak, 1)) * 1.15, 0}
	c := chart{Summary: fmt.Sprintf("%d now, and %d at most", sizes[0].Instances, peak)}
	for _, level := range slices.Compact([]int{0, peak / 2, peak}) {
		c.Rows = append(c.Rows, mark{y.at(float64(level)), strconv.Itoa(level)})
	}
	for n := 0; day(n).Before(week.End); n++ {
		c.Dividers = append(c.Dividers, mark{At: x.at(day(n))})
		c.Columns = append(c.Columns, mark{x.at(day(n).Add(12 * time.Hour)), day(n).Format("Mon 2")})
	}
	line := fmt.Appendf(nil, "M%g %g", x.at(now), y.at(float64(sizes[0].Instances)))
	for i, size := range sizes {
		at, level := x.at(size.From), y.at(float64(size.Instances))
		line = fmt.Appendf(line, "H%gV%g", at, level)
		if len(sizes) <= mostSteps || i == 0 {
			c.Points = append(c.Points, point{at, level, Busy, fmt.Sprintf("%d from %s", size.Instances, size.From.In(today.Location()).Format("Mon 2 Jan 15:04"))})
		}
	}
	c.Line = string(line) + "H100"
	c.Area = c.Line + fmt.Sprintf("V100H%gZ", x.at(now))
	c.Bands = freezeBands(s, x, now)
	if hold := s.Resources[key].Hold; hold != nil && hold.Until.After(now) {
		c.Bands = append(c.Bands, x.band(now, hold.Until, "hold"))
	}
	return c
}

// mostSteps is how many changes of size get a point of their own.
const mostSteps = 60

func (s timeScale) band(from, to time.Time, kind string) band {
	return band{s.at(from), min(s.at(to), 100) - s.at(from), kind}
}

func freezeBands(s status.Status, x timeScale, now time.Time) (bands []band) {
	var windows []timetable.Window
	for _, freeze := range s.Freeze {
		windows = append(windows, freeze.Window())
	}
	for len(bands) < mostSteps {
		from, comes := timetable.NextFreeze(windows, now)
		if !comes || !from.Before(x.to) {
			break
		}
		now, _ = timetable.Frozen(windows, from)
		if !now.After(from) {
			break
		}
		bands = append(bands, x.band(from, now, "freeze"))
	}
	return bands
}
