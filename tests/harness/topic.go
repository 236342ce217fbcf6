package harness

import (
	"fmt"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

// TakeSNSEvents returns what reached the command, approval and events topics since the last call, oldest
// first, as the events that SNS would invoke the trigger function with. moto cannot invoke one under the emulator.
func (s Stack) TakeSNSEvents(tb testing.TB) (events [][]byte) {
	tb.Helper()
	for _, envelope := range drain(tb, s.inbox) {
		events = append(events, fmt.Appendf(nil, `{"Records": [{"EventSource": "aws:sns", "Sns": %s}]}`, envelope))
	}
	return events
}

func drain(tb testing.TB, queue platform.Queue) (bodies []string) {
	tb.Helper()
	for {
		messages, err := queue.Receive(tb.Context(), 10, time.Minute)
		must(tb, err)
		if len(messages) == 0 {
			return bodies
		}
		for _, m := range messages {
			bodies = append(bodies, m.Body)
			must(tb, queue.Acknowledge(tb.Context(), m))
		}
	}
}
