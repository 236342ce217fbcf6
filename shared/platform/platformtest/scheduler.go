package platformtest

import (
	"context"
	"strings"
	"time"
)

var schedulerBehaviours = []behaviour{
	{"a scheduler keeps one time for each spec, and is never early", schedulerKeepsOneTime},
}

func (s suite) wakesAt(spec string, want time.Time) {
	s.Helper()
	if at, ok := s.ScheduledAt(spec); !ok || at.Before(want) || at.Sub(want) >= time.Minute {
		s.Errorf("%.40q wakes at %v (%t), want %v or within a minute after", spec, at, ok, want)
	}
}

func schedulerKeepsOneTime(s suite) {
	s.equal("has a scheduler", s.Scheduler != nil, s.ScheduledAt != nil)
	if s.Scheduler == nil {
		return
	}
	start := time.Now().Add(48 * time.Hour).Truncate(time.Minute).In(time.FixedZone("east", 5*60*60))
	others := append([]string{strings.Repeat("long", 200) + ".yaml", "Web.yaml"}, oddTexts[:3]...)
	for _, spec := range others {
		s.must(s.Scheduler.Set(s.ctx, spec, start))
	}
	for _, after := range []time.Duration{time.Nanosecond, 400 * 24 * time.Hour, -time.Hour - time.Second} {
		s.must(s.Scheduler.Set(s.ctx, "web.yaml", start.Add(after)))
		s.wakesAt("web.yaml", start.Add(after))
	}
	for range 2 {
		s.must(s.Scheduler.Remove(s.ctx, "web.yaml"))
	}
	ended, cancel := context.WithCancel(s.ctx)
	cancel()
	s.failsWith("Set", s.Scheduler.Set(ended, "web.yaml", start), context.Canceled)
	s.failsWith("Remove", s.Scheduler.Remove(ended, others[0]), context.Canceled)
	if at, ok := s.ScheduledAt("web.yaml"); ok {
		s.Errorf("a removed spec wakes at %v", at)
	}
	for _, spec := range others {
		s.wakesAt(spec, start)
	}
}
