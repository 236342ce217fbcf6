// The trigger function records the commands and events that arrive through SNS.
package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/specdrop/specdrop/shared/handler"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/platform/aws"
)

func main() {
	log := lambdacontext.NewLogger()
	trigger, err := wire(log)
	if err != nil {
		log.Error("cannot start", "error", err)
		os.Exit(1)
	}
	lambda.Start(trigger.Handle)
}

func wire(log *slog.Logger) (handler.Trigger, error) {
	cfg, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		return handler.Trigger{}, err
	}
	s := aws.SettingsFromEnv(os.Getenv)
	if err := s.Require(aws.EnvTable, aws.EnvQueueURL, aws.EnvResultsTopic, aws.EnvCommandTopic, aws.EnvApprovalTopic, aws.EnvEventsTopic); err != nil {
		return handler.Trigger{}, err
	}
	topics := handler.Topics{Command: s.CommandTopic, Approval: s.ApprovalTopic, Results: s.ResultsTopic, Listened: s.ListenedTopics()}
	return handler.Trigger{Desk: intake.New(aws.NewForIntake(cfg, s)), Topics: topics, Log: log}, nil
}
