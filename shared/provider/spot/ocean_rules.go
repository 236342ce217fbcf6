package spot

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
)

const oceanUnhealthyDuration = "healthCheckUnhealthyDurationBeforeReplacement"

func oceanWholeMinutes(v resource.Values) []resource.Problem {
	if seconds, _ := v.Int(oceanUnhealthyDuration); seconds%60 != 0 {
		return resource.Reject(oceanUnhealthyDuration, "must be a multiple of 60")
	}
	return nil
}

func oceanPrimaryIPv6NeedsAddress(v resource.Values) []resource.Problem {
	if v.IsTrue("primaryIpv6") && oceanIsOff(v, "associateIpv6Address") {
		return resource.Reject("primaryIpv6", "needs associateIpv6Address to be true")
	}
	return nil
}

// oceanIsOff is false of a flag that is not known yet.
func oceanIsOff(v resource.Values, name string) bool { return v[name] == nil || v[name] == false }

func oceanImageUpdateNeedsGoal(v resource.Values) []resource.Problem {
	if oceanIsOff(v, "patch") && oceanIsOff(v, "minorVersion") {
		return resource.Reject("", "needs patch or minorVersion to be true")
	}
	return nil
}

// oceanWarnOfTaskWithoutSettings only warns, since Spot's own provider sends such a task.
func oceanWarnOfTaskWithoutSettings(task resource.Values) []resource.Problem {
	taskType := task.Text("taskType")
	settings := map[string]string{"clusterRoll": "parameters.parametersClusterRoll", "amiAutoUpdate": "parameters.amiAutoUpdate"}[taskType]
	refused := taskType == "amiAutoUpdate" && !task.Has("parameters") || taskType == "clusterRoll" && !task.Has("cronExpression")
	if settings == "" || refused || !lacks(settings)(task) {
		return nil
	}
	return resource.Warn("taskType", "is %s, for which Spot's API reference requires %s", taskType, settings)
}

func oceanEnabledNeedsWindows(v resource.Values) []resource.Problem {
	if v.IsTrue("isEnabled") && !isSet(v, "windows") {
		return resource.Reject("windows", "is required when isEnabled is true")
	}
	return nil
}

func oceanDynamicVolumeNeedsType(v resource.Values) []resource.Problem {
	if !v.Has("volumeType") && (v.Has("dynamicVolumeSize") || v.Has("dynamicIops")) {
		return resource.Reject("volumeType", "is required with dynamicVolumeSize or dynamicIops")
	}
	return nil
}

func oceanWarnOfUnconditionalRolls(v resource.Values) []resource.Problem {
	if conditioned, known := v.Bool("conditionedRoll"); known && !conditioned && v.IsTrue("shouldRoll") {
		return resource.Warn("conditionedRoll", "has no effect: only a change to launch settings starts a roll")
	}
	return nil
}

func oceanAllowsLabel(key string) bool {
	return !slices.Contains([]string{
		"kubernetes.io/hostname", "kubernetes.io/os", "kubernetes.io/arch", "node.kubernetes.io/instance-type",
		"topology.kubernetes.io/zone", "topology.kubernetes.io/region",
		"beta.kubernetes.io/os", "beta.kubernetes.io/arch", "beta.kubernetes.io/instance-type",
		"failure-domain.beta.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/region",
		"spotinst.io/node-lifecycle",
	}, key)
}

// oceanWindow is a stretch of the week, in minutes from Sunday's start. It may run on into the next week.
type oceanWindow struct{ from, to int }

func (w oceanWindow) holds(minute int) bool {
	const week = 7 * 24 * 60
	return (minute-w.from+week)%week < (w.to-w.from+week)%week
}

func parseOceanWindow(text string) (oceanWindow, bool) {
	minuteOf := func(moment string) (int, bool) {
		name, clock, _ := strings.Cut(moment, ":")
		day := slices.Index([]string{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"}, name)
		at, err := time.Parse("15:04", clock)
		return (day*24+at.Hour())*60 + at.Minute(), day >= 0 && err == nil
	}
	first, last, _ := strings.Cut(text, "-")
	from, fromValid := minuteOf(first)
	to, toValid := minuteOf(last)
	return oceanWindow{from, to}, fromValid && toValid
}

// oceanWindowsApart leaves a window that is malformed, or not known yet, to the other checks.
func oceanWindowsApart(v resource.Values) []resource.Problem {
	items, _ := v["timeWindows"].([]any)
	var earlier []oceanWindow
	for i, item := range items {
		text, _ := item.(string)
		window, valid := parseOceanWindow(text)
		if !valid {
			continue
		}
		if slices.ContainsFunc(earlier, func(other oceanWindow) bool { return other.holds(window.from) || window.holds(other.from) }) {
			return resource.Reject(fmt.Sprintf("timeWindows.%d", i), "overlaps an earlier window")
		}
		earlier = append(earlier, window)
	}
	return nil
}
