package chat

import (
	"encoding/json"
	"strings"
)

// customNotification is the only shape that Amazon Q Developer takes from a sender of one's own. It drops others without a word.
type customNotification struct {
	Version string        `json:"version"`
	Source  string        `json:"source"`
	ID      string        `json:"id"`
	Content customContent `json:"content"`
}

type customContent struct {
	TextType    string `json:"textType"`
	Title       string `json:"title"`
	Description string `json:"description"`
}

// ForAmazonQ is the message as Amazon Q Developer reads it from a topic. Users' text stands only in code blocks.
func (m Message) ForAmazonQ() string {
	code := func(lines ...string) string { return "```\n" + strings.Join(lines, "\n") + "\n```" }
	parts := []string{code(m.Account...)}
	for _, step := range m.Steps {
		parts = append(parts, step.Purpose+":", code(step.Command))
	}
	body, _ := json.Marshal(customNotification{ // It holds only text.
		Version: "1.0", Source: "custom", ID: m.ID,
		Content: customContent{TextType: "client-markdown", Title: m.Title, Description: strings.Join(parts, "\n")},
	})
	return string(body)
}
