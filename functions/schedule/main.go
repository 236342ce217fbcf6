// The schedule function takes the wake-ups, sweeps and commands that EventBridge sends.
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
	schedule, err := wire(log)
	if err != nil {
		log.Error("cannot start", "error", err)
		os.Exit(1)
	}
	lambda.Start(schedule.Handle)
}

func wire(log *slog.Logger) (handler.Schedule, error) {
	cfg, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		return handler.Schedule{}, err
	}
	s := aws.SettingsFromEnv(os.Getenv)
	if err := s.Require(aws.EnvBucket, aws.EnvTable, aws.EnvQueueURL, aws.EnvResultsTopic); err != nil {
		return handler.Schedule{}, err
	}
	services := aws.NewForIntake(cfg, s)
	services.Bucket = aws.NewBucket(cfg, s.Bucket)
	return handler.Schedule{Desk: intake.New(services), Queue: services.Queue, Log: log}, nil
}
