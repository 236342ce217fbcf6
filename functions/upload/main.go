// The upload function wakes the worker when the bucket changes.
package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/specdrop/specdrop/shared/handler"
	"github.com/specdrop/specdrop/shared/platform/aws"
)

func main() {
	log := lambdacontext.NewLogger()
	upload, err := wire(log)
	if err != nil {
		log.Error("cannot start", "error", err)
		os.Exit(1)
	}
	lambda.Start(upload.Handle)
}

func wire(log *slog.Logger) (handler.Upload, error) {
	settings := aws.SettingsFromEnv(os.Getenv)
	if err := settings.Require(aws.EnvBucket, aws.EnvQueueURL); err != nil {
		return handler.Upload{}, err
	}
	cfg, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		return handler.Upload{}, err
	}
	return handler.Upload{
		BucketName: settings.Bucket,
		Bucket:     aws.NewBucket(cfg, settings.Bucket),
		Queue:      aws.NewQueue(cfg, settings.QueueURL),
		Log:        log,
	}, nil
}
