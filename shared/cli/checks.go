package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"

	"github.com/specdrop/specdrop/shared/status"
)

var verdictColours = map[status.Verdict]color.Attribute{status.Pass: color.FgGreen, status.Fail: color.FgRed, status.NotKnown: color.FgYellow}

// holdEnds says when a held command goes on, for the holds that `--wait` does not wait out.
var holdEnds = map[status.Reason]string{status.ForAlarm: "the alarm clears", status.ForData: "the check has a verdict"}

func verdictText(check status.Check) styled {
	return append(paint(verdictColours[check.Verdict], "%s", check.Verdict), explanation(check.Message)...)
}

// printChecks shows a resource's verdicts, each with the measurements that led to it.
func printChecks(out *printer, key string, checks []status.Check) {
	for _, check := range checks {
		out.print(paint(unpainted, "  check %s of %s, at revision %d: ", check.Name, key, check.Revision), verdictText(check))
		if len(check.Series) > 1 { // The message has the last.
			out.print(paint(color.Faint, "    %s", seriesText(check.Series)))
		}
	}
}

// seriesText reads as "measured from 14:07 to 14:09 UTC: 0.002 0.002 0.03".
func seriesText(series []status.Measurement) string {
	values := make([]string, len(series))
	for i, measurement := range series {
		values[i] = fmt.Sprintf("%.4g", measurement.Value)
	}
	clock := func(t time.Time) string { return t.UTC().Format("15:04") }
	return fmt.Sprintf("measured from %s to %s UTC: %s", clock(series[0].To), clock(series[len(series)-1].To), strings.Join(values, " "))
}

// printNewVerdicts is for a command that follows a roll. A metric's message differs with each measurement.
func printNewVerdicts(out *printer, label string, before, now []status.Check) {
	for _, check := range now {
		told := slices.ContainsFunc(before, func(was status.Check) bool {
			return was.ID == check.ID && was.Verdict == check.Verdict && was.Message == check.Message
		})
		if !told && !check.At.IsZero() {
			out.print(paint(unpainted, "  %s: check %s: ", label, check.Name), verdictText(check))
		}
	}
}
