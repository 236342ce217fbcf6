package platformtest

import (
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

var queueBehaviours = []behaviour{
	{"queue delivers each body unchanged", queueDeliversBodies},
	{"queue refuses bodies that SQS would", queueRefusesBadBodies},
	{"queue never delivers early", queueDelays},
	{"queue redelivers until acknowledged", queueRedelivers},
}

func (s suite) receive(limit int, hideFor time.Duration) []platform.Message {
	s.Helper()
	messages, err := s.Queue.Receive(s.ctx, limit, hideFor)
	s.must(err)
	if len(messages) > limit {
		s.Errorf("got %d messages with a limit of %d", len(messages), limit)
	}
	return messages
}

// await polls for one message. Tests bound its arrival only from below, which
// holds however slow the machine is.
func (s suite) await(hideFor time.Duration) platform.Message {
	s.Helper()
	for range 600 {
		if messages := s.receive(1, hideFor); len(messages) > 0 {
			return messages[0]
		}
		time.Sleep(100 * time.Millisecond)
	}
	s.Fatal("no message arrived")
	return platform.Message{}
}

func (s suite) notBefore(what string, start time.Time, wait time.Duration) {
	s.Helper()
	// SQS keeps times in milliseconds.
	if elapsed := time.Since(start); elapsed < wait-time.Millisecond {
		s.Errorf("%s came after %v, before its %v were over", what, elapsed, wait)
	}
}

func queueDeliversBodies(s suite) {
	s.equal("messages of an empty queue", s.receive(1, time.Hour), []platform.Message{})
	bodies := []string{"twice", "twice", "größe 🚀", "a\tb\r\nc", `{"<&>":"\u0001"}`, strings.Repeat("x", platform.MaxMessageBytes)}
	for _, body := range bodies {
		s.must(s.Queue.Send(s.ctx, body, -time.Second))
	}
	var got []string
	ids := map[string]bool{}
	// The last limit and the time are past what SQS accepts.
	for _, limit := range []int{0, 2, 100} {
		for _, m := range s.receive(limit, 24*time.Hour) {
			got, ids[m.ID] = append(got, m.Body), true
		}
	}
	s.equal("bodies", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(bodies)))
	s.equal("distinct ids", len(ids), len(bodies))
	s.equal("messages while all are hidden", s.receive(1, time.Hour), []platform.Message{})
}

func queueRefusesBadBodies(s suite) {
	for _, body := range []string{"", "bell\a", "\xff", "\uffff", strings.Repeat("x", platform.MaxMessageBytes+1)} {
		s.refused("send", s.Queue.Send(s.ctx, body, 0))
	}
	s.equal("messages after refusals", s.receive(1, time.Hour), []platform.Message{})
}

func queueDelays(s suite) {
	const delay = 400 * time.Millisecond // SQS takes whole seconds.
	s.must(s.Queue.Send(s.ctx, "much later", 24*time.Hour))
	start := time.Now()
	s.must(s.Queue.Send(s.ctx, "soon", delay))
	s.equal("body", s.await(time.Hour).Body, "soon")
	s.notBefore("the message", start, delay)
	s.equal("other messages", s.receive(1, time.Hour), []platform.Message{})
}

func queueRedelivers(s suite) {
	const hideFor = time.Second
	s.must(s.Queue.Send(s.ctx, "work", 0))
	start := time.Now()
	first := s.await(hideFor)
	second := s.await(hideFor)
	s.notBefore("the second delivery", start, hideFor)
	s.equal("redelivery", []string{second.ID, second.Body}, []string{first.ID, "work"})

	s.must(s.Queue.Acknowledge(s.ctx, second))
	s.must(s.Queue.Acknowledge(s.ctx, second))
	time.Sleep(hideFor + 100*time.Millisecond)
	s.equal("messages after acknowledging", s.receive(1, time.Hour), []platform.Message{})
}
