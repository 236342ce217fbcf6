package simulation_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// The oracles in this file hold a pipeline to its promises. What has run where, and for how long, comes from the sandbox alone.

// span is a time for which a member had all its instances on one build. It begins once they are healthy, and to is zero while it lasts.
type span struct {
	image    string
	from, to time.Time
}

// entrance is the first write that brought a build to a stage.
type entrance struct {
	stage *stage
	build *build
	at    time.Time
}

func (r *releaseRun) fleetOf(m *member) (fleet thing) {
	for _, t := range r.named(m.name) {
		if t.part == "" {
			fleet = t
		}
	}
	return fleet
}

// running is the build that all of a member's instances run, if they are all there and healthy.
func (r *releaseRun) running(m *member) string {
	fleet := r.fleetOf(m)
	if images := slices.Compact(fleet.images); len(images) == 1 && fleet.healthy >= m.size {
		return images[0]
	}
	return ""
}

// seeCall also looks at every member. specdrop learns only by calls, so it can know nothing sooner than this does.
func (r *releaseRun) seeCall(c sandbox.Call) {
	if c.Write {
		r.seen = sighting{}
	}
	text := c.Path + " " + string(c.Body)
	name, id := namePattern.FindString(text), idPattern.FindString(text)
	for _, m := range r.members() {
		r.sample(m)
		concerned := m.name == name || id != "" && slices.ContainsFunc(r.named(m.name), func(t thing) bool { return t.id == id })
		if b := r.builds[imagePattern.FindString(text)]; concerned && b != nil && c.Write && c.Status == http.StatusOK && !m.given[b.image] {
			r.logf("CLOUD %s is given %s", m.spec(), b.image)
			r.checkFirstWrite(m, b)
			m.given[b.image] = true
		}
	}
}

func (r *releaseRun) sample(m *member) {
	if last := len(m.spans) - 1; last >= 0 && m.spans[last].to.IsZero() {
		fleet := r.fleetOf(m)
		if fleet.id != "" && !slices.ContainsFunc(fleet.images, func(image string) bool { return image != m.spans[last].image }) {
			return
		}
		m.spans[last].to = time.Now()
	}
	if image := r.running(m); image != "" {
		m.spans = append(m.spans, span{image: image, from: time.Now()})
	}
}

// ran reports whether the member ran the build for the whole of a time.
func (m *member) ran(b *build, from, to time.Time) bool {
	return slices.ContainsFunc(m.spans, func(s span) bool {
		return s.image == b.image && !s.from.After(from) && (s.to.IsZero() || !s.to.Before(to))
	})
}

// steady are the members that no user has excused from proving the build: they were there when it was sent, and have been left alone.
func (s *stage) steady(b *build, until time.Time) []*member {
	return slices.DeleteFunc(slices.Clone(s.members), func(m *member) bool {
		return m.addedAt.After(b.sentAt) || !m.touchedAt.IsZero() && !m.touchedAt.After(until)
	})
}

func (r *releaseRun) checkFirstWrite(m *member, b *build) {
	if b.hotFix != nil {
		if r.cover("a hot fix"); b.hotFix != m {
			r.breaks(provesFirst, "the hot fix of %s has reached %s", b.hotFix.spec(), m.spec())
		}
		return
	}
	s := m.stage
	if !slices.ContainsFunc(r.entrances, func(e entrance) bool { return e.stage == s && e.build == b }) {
		r.entrances = append(r.entrances, entrance{s, b, time.Now()})
	}
	if slices.ContainsFunc(r.entrances, func(e entrance) bool { return e.stage.index < s.index && e.build.sentAt.After(b.sentAt) }) {
		r.cover("two releases under way")
	}
	steady := s.steady(b, time.Now())
	for _, other := range steady {
		unproven := other.given[b.image] && !slices.ContainsFunc(other.spans, func(s span) bool { return s.image == b.image })
		if s.atOnce == 1 && unproven && slices.Contains(steady, m) {
			r.breaks(provesFirst, "%s is given %s while %s is still taking it, and atOnce is 1", m.spec(), b.image, other.spec())
		}
	}
}

// checkEntrances comes last, when every outcome of `promote` has been heard.
func (r *releaseRun) checkEntrances() {
	for _, e := range r.entrances {
		at, b := e.stage.index, e.build
		switch {
		case at <= b.promotedTo && at > 0:
			r.cover("a stage entered by promotion")
		case e.stage.approval && !b.approved[at]:
			r.breaks(asksApproval, "%s has entered %s without an approval", b.image, e.stage.name())
		case at > 0 && !r.stages[at-1].proved(b, e.at):
			r.breaks(provesFirst, "%s entered %s after %s, and %s had not proved it", b.image, e.stage.name(), e.at.Sub(r.start), r.stages[at-1].name())
		case at > 0:
			r.cover("a stage entered after a proof")
		}
	}
}

// proved reports whether, by then, all the steady members had run the build together for a whole soak. With none, one other will do.
func (s *stage) proved(b *build, by time.Time) bool {
	steady := s.steady(b, by)
	for _, m := range s.members {
		for _, first := range m.spans {
			from, to := first.from, first.from.Add(s.soak)
			if !to.After(by) && m.ran(b, from, to) && !slices.ContainsFunc(steady, func(other *member) bool { return !other.ran(b, from, to) }) {
				return true
			}
		}
	}
	return false
}

func (r *releaseRun) seeStatus(body []byte) {
	var s status.Status
	expect.NoError(r.t, json.Unmarshal(body, &s))
	r.logf("STATUS %s: %d is %s %s: %.300s", s.Spec, s.Revision, s.Phase, s.Reason, withoutUUIDs(s.Message))
	if s.Phase == status.Invalid {
		r.breaks(invalidIsHarmless, "%s is taken for invalid: %s", s.Spec, s.Message)
	}
	for _, release := range s.Releases {
		b := r.buildOf(release)
		if b.number != 0 && b.number != release.Number {
			r.breaks(actsOnce, "one command has made the releases %d and %d", b.number, release.Number)
		}
		b.number, r.numbered[release.Number] = release.Number, b
	}
}

func (r *releaseRun) hearNotice(notice platform.Notice) {
	var e status.Event
	expect.NoError(r.t, json.Unmarshal([]byte(notice.Body), &e))
	r.logf("EVENT %s: %d: %s %s: %.300s", e.Spec, e.Revision, e.Headline(), e.Reason, withoutUUIDs(e.Message))
	b := r.numbered[e.Release]
	if e.Spec != pipelineName || b == nil || r.heard[e.Sequence] {
		return
	}
	r.heard[e.Sequence] = true
	r.cover("a release: " + e.Headline())
	switch {
	case e.Command == nil && (e.Phase == status.RolledBack || e.Phase == status.Failed) && !sick(b.image) && !r.steered:
		r.breaks(blindIsNotFailed, "nothing was wrong with release %d: %s", e.Release, e.Message)
	case e.Command == nil || e.Command.Outcome != status.Done:
	case e.Command.Action == string(command.Promote):
		b.promotedTo = max(b.promotedTo, r.promotions[e.Command.ID].index)
	case e.Command.Action == string(command.Rollback):
		b.regretted = true
	case e.Command.Action == string(command.Retry):
		b.regretted = false
	}
}

// regrettedBuild names a member that still runs what a person has rolled back, unless the status says that its stage was left so.
func (r *releaseRun) regrettedBuild() string {
	shown := r.statusOf(pipelineName).Stages
	for _, m := range r.present() {
		if m.stage.index >= len(shown) {
			return "the pipeline's status lacks the stage of " + m.spec()
		}
		left := shown[m.stage.index].Phase == status.Cancelled || slices.ContainsFunc(shown[m.stage.index].Members, func(other status.Member) bool {
			return other.Spec == m.spec() && strings.Contains(other.Message, "no earlier revision")
		})
		for _, image := range r.fleetOf(m).images {
			if b := r.builds[image]; b != nil && b.regretted && !left {
				return fmt.Sprintf("%s runs release %d, which was rolled back", m.spec(), b.number)
			}
		}
	}
	return ""
}

// misreportedStage names a stage that is said to be ready with a release that one of its members does not run.
func (r *releaseRun) misreportedStage() string {
	for i, shown := range r.statusOf(pipelineName).Stages {
		b := r.numbered[shown.Release]
		if shown.Phase != status.Ready || b == nil {
			continue
		}
		for _, m := range r.stages[i].steady(b, time.Now()) {
			if running := r.running(m); running != b.image {
				return fmt.Sprintf("%s is ready with %s, but %s runs %q", shown.Name, b.image, m.spec(), running)
			}
		}
	}
	return ""
}
