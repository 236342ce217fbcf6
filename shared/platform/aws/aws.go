// Package aws runs specdrop on S3, DynamoDB, SQS, SNS and Secrets Manager.
// A function that calls only some of the constructors links only those clients.
package aws

import (
	"fmt"
	"slices"
	"strings"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"

	"github.com/specdrop/specdrop/shared/platform"
)

// The environment variables that hold the settings.
const (
	EnvBucket       = "SPECDROP_BUCKET"
	EnvStateBucket  = "SPECDROP_STATE_BUCKET"
	EnvTable        = "SPECDROP_TABLE"
	EnvQueueURL     = "SPECDROP_QUEUE_URL"
	EnvResultsTopic = "SPECDROP_RESULTS_TOPIC"
)

// Settings name one installation's resources. ResultsTopic is an ARN.
type Settings struct {
	Bucket, StateBucket, Table, QueueURL, ResultsTopic string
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
		env = append(env, v.name+"="+*v.value)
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
	}
}

// New connects every service. It makes no call.
func New(cfg awssdk.Config, s Settings) (platform.Platform, error) {
	if err := s.Require(EnvBucket, EnvStateBucket, EnvTable, EnvQueueURL, EnvResultsTopic); err != nil {
		return platform.Platform{}, err
	}
	return platform.Platform{
		Bucket:   NewBucket(cfg, s.Bucket),
		Blobs:    NewBlobs(cfg, s.StateBucket),
		Store:    NewStore(cfg, s.Table),
		Queue:    NewQueue(cfg, s.QueueURL),
		Notifier: NewNotifier(cfg, s.ResultsTopic),
		Secrets:  NewSecrets(cfg),
	}, nil
}
