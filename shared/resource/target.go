package resource

// FailedTarget is an instance, a service or a function at which a roll failed. Every JSON name here is a public contract.
type FailedTarget struct {
	ID string `json:"id"`
	// Event is the step that failed, such as a lifecycle event.
	Event   string `json:"event"`
	Script  string `json:"script,omitempty"`
	Message string `json:"message,omitempty"`
	// LogTail is the end of what the script printed. It must never go into a message.
	LogTail string `json:"logTail,omitempty"`
}
