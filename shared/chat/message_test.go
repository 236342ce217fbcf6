package chat_test

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/specdrop/specdrop/shared/chat"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

var approval = status.Event{
	Spec: "team a/web.yaml", Revision: 4, Phase: status.Waiting, Reason: status.ForApproval, PlanID: "p-1", Message: "it replaces fleet",
}

func sameJSON(t *testing.T, want, got string) {
	t.Helper()
	var wanted, found any
	expect.NoError(t, json.Unmarshal([]byte(want), &wanted))
	expect.NoError(t, json.Unmarshal([]byte(got), &found))
	expect.Same(t, "the JSON", wanted, found)
}

func TestSlackGetsLiteralTextAndCommandsToCopy(t *testing.T) {
	sameJSON(t, `{
	"text": "Waiting for a person. Revision 4 of team a/web.yaml waits for approval.", "mrkdwn": false,
	"blocks": [{"type": "rich_text", "elements": [
		{"type": "rich_text_section", "elements": [{"type": "text", "text": "Waiting for a person\n", "style": {"bold": true}}]},
		{"type": "rich_text_section", "elements": [{"type": "text", "text": "Revision 4 of team a/web.yaml waits for approval.\nDetails: it replaces fleet\n"}]},
		{"type": "rich_text_section", "elements": [{"type": "text", "text": "To read the whole plan:"}]},
		{"type": "rich_text_preformatted", "elements": [{"type": "text", "text": "specdrop status 'team a/web.yaml'"}]},
		{"type": "rich_text_section", "elements": [{"type": "text", "text": "To go ahead:"}]},
		{"type": "rich_text_preformatted", "elements": [{"type": "text", "text": "specdrop approve 'team a/web.yaml' p-1"}]}
	]}]}`, string(chat.Compose(approval).ForSlack()))
}

func TestAmazonQGetsACustomNotification(t *testing.T) {
	m := chat.Compose(approval)
	sameJSON(t, strings.ReplaceAll(`{"version": "1.0", "source": "custom", "id": "`+m.ID+`", "content": {"textType": "client-markdown", "title": "Waiting for a person",
		"description": "~\nRevision 4 of team a/web.yaml waits for approval.\nDetails: it replaces fleet\n~\n`+
		`To read the whole plan:\n~\nspecdrop status 'team a/web.yaml'\n~\nTo go ahead:\n~\nspecdrop approve 'team a/web.yaml' p-1\n~"}}`, "~", "```"), m.ForAmazonQ())
}

func TestACommandHoldsTheSpecsRealNameOrNone(t *testing.T) {
	for name, want := range map[string]string{
		"shop_eu/v1.2/web+api.YML":         "shop_eu/v1.2/web+api.YML",
		"*bold* $(id).yaml":                "'*bold* $(id).yaml'",
		"@here.yaml":                       "SPEC",
		"example.com/web.yaml":             "SPEC",
		"a`b.yaml":                         "SPEC",
		strings.Repeat("n", 900) + ".yaml": "SPEC",
	} {
		event := approval
		event.Spec = name
		expect.Same(t, "the command", "specdrop approve "+want+" p-1", chat.Compose(event).Steps[1].Command)
	}
}

var (
	markup = []string{
		"<!channel>", "<@U012AB3CD>", "<!subteam^S1>", "@here", "#general", "<at>Ann</at>", "&lt;!here&gt;", "<https://example.com|log in>",
		"[log in](https://example.com)", "example.com", "www.example.sh/x", "a.yaml.com", "пример.рф", "mailto:a@example.com", "slack://open",
		"```", "`", "\n```\n", "*bold*", "_slanted_", "~struck~", "> quoted", ":fire:", "\u202e", "\x1b[2J", "\r", "\xff", " ", ".", ":", "/", "com",
		strings.Repeat("long ", 300),
	}
	live       = regexp.MustCompile(`[<>@#&\x00-\x09\x0b-\x1f\x{202e}]|://|\.(com|sh|рф)`)
	codeBlocks = regexp.MustCompile("```\n[^`]*\n```")
	ownWords   = regexp.MustCompile(`^[A-Za-z ,:\n]*$`)
)

func TestUsersTextMentionsLinksAndFormatsNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (s string) {
		for range 1 + random.IntN(5) {
			s += markup[random.IntN(len(markup))]
		}
		return s
	}
	for range 300 {
		change := status.Change{Action: status.Update, Resource: text(), Reason: text(), Properties: []status.PropertyChange{{Name: text(), Old: text(), New: text()}}}
		for _, event := range []status.Event{
			{Phase: status.Waiting, Reason: status.Rejected, PlanID: text(), Changes: []status.Change{change, change, change}},
			{Phase: status.Superseded, Rollback: &status.Rollback{From: 2, Failure: text()}},
			{Command: &status.Command{Action: text(), Origin: text(), Reason: text(), Outcome: status.Unsuccessful}},
			{Resource: text(), Health: &status.Health{State: status.Degraded, Cause: text()}},
		} {
			event.Spec, event.Message = text()+".yaml", text()
			m := chat.Compose(event)
			var q struct {
				Content struct{ Title, Description string }
			}
			expect.NoError(t, json.Unmarshal([]byte(m.ForAmazonQ()), &q))
			// Slack's format has the same words, as literal text.
			if found := live.FindString(q.Content.Description); found != "" {
				t.Fatalf("%q is in:\n%s", found, q.Content.Description)
			}
			if outside := q.Content.Title + codeBlocks.ReplaceAllString(q.Content.Description, ""); !ownWords.MatchString(outside) {
				t.Fatalf("outside the code blocks stands %q", outside)
			}
			if length := utf8.RuneCountInString(q.Content.Description); length > 3000 || len(m.Steps) == 0 {
				t.Fatalf("a message has %d characters and %d steps", length, len(m.Steps))
			}
		}
	}
}
