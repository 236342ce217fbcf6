// The worker function makes the clouds match the specs that it is woken for.
package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/handler"
	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/shared/provider"
)

func main() {
	log := lambdacontext.NewLogger()
	worker, err := wire(log)
	if err != nil {
		log.Error("cannot start", "error", err)
		os.Exit(1)
	}
	lambda.Start(worker.Handle)
}

func wire(log *slog.Logger) (handler.Worker, error) {
	cfg, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		return handler.Worker{}, err
	}
	services, err := aws.New(cfg, aws.SettingsFromEnv(os.Getenv))
	if err != nil {
		return handler.Worker{}, err
	}
	clouds := provider.FromEnv(os.Getenv, services.Secrets)
	e := engine.New(engine.Options{Platform: services, Catalog: clouds.Catalog(), Alarms: clouds.Alarms(), Log: log})
	return handler.Worker{Advance: e.Advance, Log: log}, nil
}
