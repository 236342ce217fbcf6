package scope

// Chat says where results go as messages for people, and which of them do. The stack has one, and so has each scope.
type Chat struct {
	// SlackSecret is the ARN of a secret that holds an incoming webhook's URL.
	SlackSecret string `json:"slackSecret,omitempty"`
	// AmazonQTopic is the ARN of a topic that Amazon Q Developer reads.
	AmazonQTopic string `json:"amazonQTopic,omitempty"`
	// About lists the kinds of news to send. With none listed, all are sent.
	About []string `json:"about,omitempty"`
}
