package judge_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/judge"
	"github.com/specdrop/specdrop/shared/platform/memory"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// soak judges a spec whose fleet has two alarms, a ratio and a function.
type soak struct {
	*bake
	stored *state.Spec
	found  judge.Findings
}

func inSoak(t *testing.T, test func(*soak)) {
	t.Helper()
	inBake(t, ratio, func(b *bake) {
		services := memory.New()
		stored := expect.Must(state.New(services.Store, services.Blobs).Load(b.Context(), "web.yaml"))
		stored.Place(&state.Record{
			ID: "fleet", Options: state.Options{Alarms: []string{"5xx", "cpu"}},
			Checks: state.Checks{Declared: []resource.Check{ratio, {Name: "smoke", Function: "smoke"}}},
		}, "fleet")
		for n := range 30 {
			b.put(n, point{0, 100})
		}
		test(&soak{bake: b, stored: stored})
	})
}

func (s *soak) judgeAt(n int, verdict status.Verdict, holding string) judge.Findings {
	s.Helper()
	time.Sleep(time.Until(minute(n)))
	s.found = judge.Spec(s.Context(), s.clientWith(time.Minute), s.stored, s.run.Since, s.found)
	if s.found.Verdict != verdict || !strings.Contains(s.found.Message, holding) {
		s.Fatalf("at minute %d: got %+v, want %s with %q", n, s.found, verdict, holding)
	}
	return s.found
}

func TestASoakIsEarlyThenPassesAndFailsForGood(t *testing.T) {
	inSoak(t, func(s *soak) {
		expect.Same(s, "early", true, s.judgeAt(1, status.NotKnown, "the first verdict").Early)
		s.judgeAt(20, status.Pass, "")
		expect.Same(s, "measurements kept", 1, len(s.judgeAt(20, status.Pass, "").Checks["fleet"][0].Series))
		expect.Same(s, "reads, questions", []int{1, 0}, []int{s.aws.reads, s.aws.questions})
		s.put(19, point{50, 100})
		s.judgeAt(22, status.Fail, `fleet: check "errors" failed`)
		s.put(19, point{0.1, 100})
		s.judgeAt(30, status.Fail, "")
		s.run.Since = time.Now()
		s.judgeAt(30, status.NotKnown, "the first verdict")
	})
}

func TestASoakTellsUnreadAlarmsFromFiringOnes(t *testing.T) {
	inSoak(t, func(s *soak) {
		s.aws.alarmsErr = errors.New("timed out")
		expect.Same(s, "early", false, s.judgeAt(1, status.NotKnown, "its alarms cannot be read").Early)
		s.aws.alarmsErr, s.aws.alarms.NoData = nil, []string{"5xx", "cpu"}
		s.judgeAt(10, status.Pass, "")
		s.aws.alarms.NoData = []string{"cpu"}
		s.judgeAt(11, status.Pass, "")
		s.aws.alarms.NoData = []string{"5xx", "cpu"}
		expect.Same(s, "the alarms that never had data", []string{"cpu"}, s.judgeAt(12, status.Pass, "").NoData)
		s.aws.alarms.Firing = []string{"5xx"}
		s.judgeAt(13, status.Fail, `alarm ["5xx"] is firing`)
	})
}

func TestAnOldPassDoesNotStandForAReadThatWasHeldBack(t *testing.T) {
	inSoak(t, func(s *soak) {
		s.stored.Records()[0].Alarms = nil
		s.judgeAt(10, status.Pass, "")
		time.Sleep(5 * time.Minute)
		found := judge.Spec(s.Context(), s.clientWith(0), s.stored, s.run.Since, s.found)
		expect.Same(s, "verdict", status.NotKnown, found.Verdict)
	})
}
