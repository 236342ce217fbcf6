// Package aws runs specdrop on S3, DynamoDB, SQS, SNS, EventBridge Scheduler, SSM and Secrets Manager.
// A function that calls only some of the constructors links only those clients.
package aws

import (
	"fmt"
	"slices"
	"strings"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/scope"
)

// The environment variables that hold the settings.
const (
	EnvBucket       = "SPECDROP_BUCKET"
	EnvStateBucket  = "SPECDROP_STATE_BUCKET"
	EnvTable        = "SPECDROP_TABLE"
	EnvQueueURL     = "SPECDROP_QUEUE_URL"
	EnvResultsTopic = "SPECDROP_RESULTS_TOPIC"

	EnvCommandTopic  = "SPECDROP_COMMAND_TOPIC"
	EnvApprovalTopic = "SPECDROP_APPROVAL_TOPIC"
	EnvEventsTopic   = "SPECDROP_EVENTS_TOPIC"
	EnvExtraTopics   = "SPECDROP_EXTRA_TOPICS"

	EnvScheduleGroup  = "SPECDROP_SCHEDULE_GROUP"
	EnvScheduleTarget = "SPECDROP_SCHEDULE_TARGET"
	EnvScheduleRole   = "SPECDROP_SCHEDULE_ROLE"

	EnvScheduleDeadLetters = "SPECDROP_SCHEDULE_DEAD_LETTERS"

	EnvScopesPath = "SPECDROP_SCOPES_PATH"

	EnvSpotSecret = "SPECDROP_SPOT_SECRET"
	EnvGCPSecret  = "SPECDROP_GCP_SECRET"

	EnvSlackSecret  = "SPECDROP_SLACK_SECRET"
	EnvAmazonQTopic = "SPECDROP_AMAZON_Q_TOPIC"
	EnvChatAbout    = "SPECDROP_CHAT_ABOUT"
	EnvChatQueueURL = "SPECDROP_CHAT_QUEUE_URL"
)

// Settings name one installation's resources. Topics, the schedules' target and their role are ARNs.
type Settings struct {
	Bucket, StateBucket, Table, QueueURL, ResultsTopic string
	CommandTopic, ApprovalTopic, EventsTopic           string
	// ExtraTopics is separated by commas.
	ExtraTopics                                 string
	ScheduleGroup, ScheduleTarget, ScheduleRole string
	ScheduleDeadLetters                         string
	// ScopesPath is in SSM, and has a parameter for each scope.
	ScopesPath string
	// SpotSecret, GCPSecret and SlackSecret are specdrop's own credentials, which no spec may look up.
	SpotSecret, GCPSecret, SlackSecret string
	// AmazonQTopic and ChatAbout are the rest of the stack's own chat. ChatAbout is separated by commas.
	AmazonQTopic, ChatAbout string
	// ChatQueueURL is empty unless the stack or a scope has chat.
	ChatQueueURL string
}

// ListenedTopics are those that can only wake specs and fire their triggers.
func (s Settings) ListenedTopics() []string {
	return strings.Fields(s.EventsTopic + " " + strings.ReplaceAll(s.ExtraTopics, ",", " "))
}

// Chat is the stack's own, which hears of every spec.
func (s Settings) Chat() scope.Chat {
	return scope.Chat{SlackSecret: s.SlackSecret, AmazonQTopic: s.AmazonQTopic, About: strings.Fields(strings.ReplaceAll(s.ChatAbout, ",", " "))}
}

func SettingsFromEnv(getenv func(string) string) Settings {
	var s Settings
	for _, v := range s.variables() {
		*v.value = getenv(v.name)
	}
	return s
}

// Env is the reverse of SettingsFromEnv, as NAME=value.
func (s Settings) Env() []string {
	var env []string
	for _, v := range s.variables() {
		if *v.value != "" {
			env = append(env, v.name+"="+*v.value)
		}
	}
	return env
}

// Require fails, naming them, if any of the given variables is unset.
func (s Settings) Require(names ...string) error {
	var missing []string
	for _, v := range s.variables() {
		if *v.value == "" && slices.Contains(names, v.name) {
			missing = append(missing, v.name)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("missing settings: set %s", strings.Join(missing, ", "))
	}
	return nil
}

type variable struct {
	name  string
	value *string
}

func (s *Settings) variables() []variable {
	return []variable{
		{EnvBucket, &s.Bucket},
		{EnvStateBucket, &s.StateBucket},
		{EnvTable, &s.Table},
		{EnvQueueURL, &s.QueueURL},
		{EnvResultsTopic, &s.ResultsTopic},
		{EnvCommandTopic, &s.CommandTopic},
		{EnvApprovalTopic, &s.ApprovalTopic},
		{EnvEventsTopic, &s.EventsTopic},
		{EnvExtraTopics, &s.ExtraTopics},
		{EnvScheduleGroup, &s.ScheduleGroup},
		{EnvScheduleTarget, &s.ScheduleTarget},
		{EnvScheduleRole, &s.ScheduleRole},
		{EnvScheduleDeadLetters, &s.ScheduleDeadLetters},
		{EnvScopesPath, &s.ScopesPath},
		{EnvSpotSecret, &s.SpotSecret},
		{EnvGCPSecret, &s.GCPSecret},
		{EnvSlackSecret, &s.SlackSecret},
		{EnvAmazonQTopic, &s.AmazonQTopic},
		{EnvChatAbout, &s.ChatAbout},
		{EnvChatQueueURL, &s.ChatQueueURL},
	}
}

// NewForIntake connects only the store, the queue and the results topic, which is all that recording a command takes.
func NewForIntake(cfg awssdk.Config, s Settings) platform.Platform {
	return platform.Platform{Store: NewStore(cfg, s.Table), Queue: NewQueue(cfg, s.QueueURL), Notifier: NewNotifier(cfg, s.ResultsTopic)}
}

// New connects every service. It makes no call.
func New(cfg awssdk.Config, s Settings) (platform.Platform, error) {
	if err := s.Require(EnvBucket, EnvStateBucket, EnvTable, EnvQueueURL, EnvResultsTopic); err != nil {
		return platform.Platform{}, err
	}
	p := NewForIntake(cfg, s)
	p.Bucket, p.Blobs = NewBucket(cfg, s.Bucket), NewBlobs(cfg, s.StateBucket)
	p.Secrets, p.LookUps = NewSecrets(cfg), NewLookUps(cfg, s.SpotSecret, s.GCPSecret, s.SlackSecret)
	if s.ScheduleGroup == "" && s.ScheduleTarget == "" && s.ScheduleRole == "" {
		return p, nil
	}
	if err := s.Require(EnvScheduleGroup, EnvScheduleTarget, EnvScheduleRole); err != nil {
		return platform.Platform{}, err
	}
	p.Scheduler = NewScheduler(cfg, s.ScheduleGroup, s.ScheduleTarget, s.ScheduleRole, s.ScheduleDeadLetters)
	return p, nil
}
