package chat

import (
	"encoding/json"
	"strings"
)

type slackPayload struct {
	// Text is what a notification shows.
	Text     string       `json:"text"`
	Markdown bool         `json:"mrkdwn"`
	Blocks   []slackBlock `json:"blocks"`
}

// slackBlock is a rich text block or one of its parts. Slack parses no markup in these.
type slackBlock struct {
	Type     string       `json:"type"`
	Elements []slackBlock `json:"elements,omitempty"`
	Text     string       `json:"text,omitempty"`
	Style    slackStyle   `json:"style,omitzero"`
}

type slackStyle struct {
	Bold bool `json:"bold"`
}

// ForSlack is the message as an incoming webhook takes it.
func (m Message) ForSlack() []byte {
	part := func(kind, text string, style slackStyle) slackBlock {
		return slackBlock{Type: kind, Elements: []slackBlock{{Type: "text", Text: text, Style: style}}}
	}
	const prose, code = "rich_text_section", "rich_text_preformatted"
	parts := []slackBlock{part(prose, m.Title+"\n", slackStyle{Bold: true}), part(prose, strings.Join(m.Account, "\n")+"\n", slackStyle{})}
	for _, step := range m.Steps {
		parts = append(parts, part(prose, step.Purpose+":", slackStyle{}), part(code, step.Command, slackStyle{}))
	}
	body, _ := json.Marshal(slackPayload{Text: m.Title + ". " + m.Account[0], Blocks: []slackBlock{{Type: "rich_text", Elements: parts}}}) // It holds only text.
	return body
}
