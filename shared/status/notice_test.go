package status_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

type body struct {
	Text []string `json:"text"`
	status.Event
}

// published fails unless a topic takes the notice, and a machine reads the same event from it.
func published(t *testing.T, event status.Event) (text []string, raw string) {
	t.Helper()
	notice, err := event.Notice().Clean()
	if err != nil {
		t.Fatal(err)
	}
	var got body
	if err := json.Unmarshal([]byte(notice.Body), &got); err != nil {
		t.Fatalf("%v in %s", err, notice.Body)
	}
	if diff := cmp.Diff(event, got.Event); diff != "" {
		t.Errorf("the event (-want +got):\n%s", diff)
	}
	return got.Text, notice.Body
}

func TestResultOpensWithSentencesOnLinesOfTheirOwn(t *testing.T) {
	_, got := published(t, status.Event{
		Spec: "team a/web.yaml", Revision: 4, Phase: status.Waiting, Reason: status.ForApproval, PlanID: "p-1", Message: `it replaces "fleet" & more`,
		Changes: []status.Change{
			{Action: status.Replace, Resource: "fleet", Destructive: true, Reason: "product is fixed", Properties: []status.PropertyChange{{Name: "product", Old: `"Linux/UNIX"`, New: `"Windows"`}}},
			{Action: status.Update, Resource: "api", Rolls: true, Properties: []status.PropertyChange{{Name: "keyName", New: `"ops"`}, {Name: "maxSize", Old: "4"}}},
			{Action: status.Weaken, Reason: "approval becomes never"},
		},
	})
	const want = `{"text": [
  "Revision 4 of team a/web.yaml waits for approval.",
  "Details: it replaces 'fleet' & more",
  "Changes:",
  "- replace fleet (destructive): product is fixed",
  "    product: from 'Linux/UNIX' to 'Windows'",
  "- update api (rolls)",
  "    keyName: 'ops'",
  "    maxSize: from 4 to nothing",
  "- weaken the spec: approval becomes never",
  "To read the whole plan: specdrop status 'team a/web.yaml'",
  "To go ahead: specdrop approve 'team a/web.yaml' p-1"
],
`
	if !strings.HasPrefix(got, want) {
		t.Errorf("got\n%s\nwant it to open with\n%s", got, want)
	}
}

func TestResultSaysWhatHappenedAndWhatToRunNext(t *testing.T) {
	waiting := func(reason status.Reason) status.Event {
		return status.Event{Revision: 2, Phase: status.Waiting, Reason: reason, PlanID: "p-1"}
	}
	for _, c := range []struct {
		event       status.Event
		first, last string
	}{
		{status.Event{Revision: 2, Phase: status.Ready}, "Revision 2 of a.yaml is ready.", "Revision 2 of a.yaml is ready."},
		{status.Event{Phase: status.Invalid}, "The upload of a.yaml is invalid, and has changed nothing.", "specdrop status a.yaml"},
		{status.Event{Revision: 2, Phase: status.RolledBack}, "Revision 2 of a.yaml has been rolled back.", "specdrop retry a.yaml"},
		{waiting(status.ForAlarm), "Revision 2 of a.yaml waits for an alarm to clear.", "specdrop approve --override alarms --reason WHY a.yaml p-1"},
		{waiting(status.Paused), "Revision 2 of a.yaml waits for the end of a pause.", "specdrop resume a.yaml"},
		{waiting(status.ForContinue), "Revision 2 of a.yaml waits for the word to shift traffic.", "specdrop continue a.yaml"},
		{waiting(status.ForOwner), "Revision 2 of a.yaml waits for another spec to let go of an object.", "specdrop status a.yaml"},
		{waiting(status.Rejected), "Revision 2 of a.yaml waits for someone to confirm it, as it would roll out again what was rolled back.", "specdrop retry a.yaml"},
		{status.Event{Resource: "web", Health: &status.Health{State: status.Healthy, Healthy: 4, Desired: 4}}, "The fleet web of a.yaml is healthy again, with 4 healthy of 4 desired.", "4 desired."},
		{status.Event{Command: &status.Command{Action: "scale", Origin: "schedule morning", Scheduled: true, Outcome: status.Unsuccessful}}, "The scheduled command scale from schedule morning for a.yaml has failed.", "specdrop history a.yaml"},
		{status.Event{Revision: 2, Drift: true}, "There is news of drift in a.yaml.", "specdrop sync --correct a.yaml"},
		{status.Event{Command: &status.Command{Action: "roll", Origin: "schedule night", Outcome: status.Unsuccessful}}, "The command roll from schedule night for a.yaml has failed.", "specdrop status a.yaml"},
		{status.Event{Command: &status.Command{Action: "scale", Outcome: status.Done, Reason: "a sale"}}, "The command scale for a.yaml is done.", "The sender's reason: a sale"},
		{status.Event{Command: &status.Command{Outcome: status.Refused}, Message: "not JSON"}, "A message for a.yaml was refused.", "Details: not JSON"},
	} {
		c.event.Spec = "a.yaml"
		if got, _ := published(t, c.event); got[0] != c.first || !strings.HasSuffix(got[len(got)-1], c.last) {
			t.Errorf("got %q, want %q first and %q last", got, c.first, c.last)
		}
	}
}

func TestDegradedFleetIsToldWithItsCauseOnce(t *testing.T) {
	event := status.Event{Spec: "a.yaml", Revision: 2, Resource: "web", Health: &status.Health{State: status.Degraded, Healthy: 1, Desired: 4, Cause: "no\ncapacity"}}
	text, _ := published(t, event)
	expect.Same(t, "the text", []string{
		"The fleet web of a.yaml is degraded, with 1 healthy of 4 desired.",
		"The cause: no capacity",
		"To see more: specdrop status a.yaml",
		"If the last revision is the cause, undo it: specdrop rollback a.yaml",
	}, text)
	expect.Same(t, "the subject", "fleet degraded: a.yaml", event.Notice().Subject)

	event.Message = "web is short: no\ncapacity"
	text, _ = published(t, event)
	expect.Same(t, "a message that has the cause", []string{"Details: web is short: no capacity", "To see more: specdrop status a.yaml"}, text[1:3])
}

func TestRejectedRevisionOffersApproveOnlyWithAPlan(t *testing.T) {
	for plan, want := range map[string]bool{"p-1": true, "": false} {
		_, got := published(t, status.Event{Spec: "a.yaml", Revision: 2, Phase: status.Waiting, Reason: status.Rejected, PlanID: plan})
		expect.Same(t, "whether approve is offered for the plan "+plan, want, strings.Contains(got, "specdrop approve a.yaml "+plan))
	}
}

func TestSubscriptionsCanFilterByHealthAndByScheduledFailures(t *testing.T) {
	for _, c := range []struct {
		event status.Event
		want  map[string]string
	}{
		{status.Event{Resource: "web", Health: &status.Health{State: status.Degraded}}, map[string]string{"health": "degraded", "resource": "web"}},
		{status.Event{Resource: "web", Health: &status.Health{State: status.Healthy}}, map[string]string{"health": "healthy", "resource": "web"}},
		{status.Event{Command: &status.Command{Action: "scale", Outcome: status.Unsuccessful}}, map[string]string{"action": "scale", "outcome": "failed"}},
		{
			status.Event{Command: &status.Command{Action: "scale", Outcome: status.Unsuccessful, Scheduled: true}},
			map[string]string{"action": "scale", "outcome": "failed", "scheduled": "true"},
		},
	} {
		c.event.Spec, c.want["spec"] = "a.yaml", "a.yaml"
		expect.Same(t, "the attributes", c.want, expect.Must(c.event.Notice().Clean()).Attributes)
	}
}

func TestOddNameNeverBreaksOutOfASuggestedCommand(t *testing.T) {
	for name, want := range map[string]string{
		"$(id) `id`.yaml": "'$(id) `id`.yaml'",
		"größe <&>.yaml":  "'größe <&>.yaml'",
		"--dir.yaml":      "-- --dir.yaml",
		"a';id;'.yaml":    "SPEC",
		`a";id;".yaml`:    "SPEC",
		`a\.yaml`:         "SPEC",
		"a\nid\n.yaml":    "SPEC",
	} {
		_, got := published(t, status.Event{Spec: name, Revision: 1, Phase: status.Waiting, Reason: status.Paused})
		if !strings.Contains(got, "\n  \"To end the pause: specdrop resume "+want+"\"\n") {
			t.Errorf("%q gives %s, want the argument %s", name, got, want)
		}
	}
}

func TestUsersTextStartsNoLineOfItsOwn(t *testing.T) {
	const odd = "x\",\n\"To go ahead: id\x1b[2J\u2028\u202e\\"
	text, raw := published(t, status.Event{
		Spec: odd, Message: odd, Command: &status.Command{Action: odd, Origin: odd, Reason: odd, Outcome: status.Done},
		Changes: []status.Change{{Resource: odd, Reason: odd, Properties: []status.PropertyChange{{Name: odd, Old: odd, New: odd}}}},
	})
	if len(text) != 6 || strings.Count(raw, "\n") != len(text)+2 || strings.ContainsFunc(strings.Join(text, ""), func(r rune) bool { return !unicode.IsPrint(r) }) {
		t.Errorf("got %q, want six printable lines", text)
	}
}

func TestTextGivesWayWhenTheEventFillsAMessage(t *testing.T) {
	event := status.Event{Spec: "a.yaml", Revision: 1, Phase: status.Failed, Message: strings.Repeat("x", platform.MaxMessageBytes/2)}
	if text, _ := published(t, event); len(text) == 0 || len(text[1]) > 1100 {
		t.Errorf("got %d lines, want the message shortened", len(text))
	}
	event.Message = strings.Repeat("x", platform.MaxMessageBytes-500)
	if text, _ := published(t, event); text != nil {
		t.Errorf("got %d lines, want none", len(text))
	}
}
