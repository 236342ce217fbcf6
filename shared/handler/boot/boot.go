// Package boot starts a Lambda function.
package boot

import (
	"context"
	"log/slog"
	"os"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"
	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/specdrop/specdrop/shared/platform/aws"
)

// Env is what a function is made from.
type Env struct {
	Config   awssdk.Config
	Settings aws.Settings
	Log      *slog.Logger
}

type Handler[Event, Reply any] interface {
	Handle(context.Context, Event) (Reply, error)
}

// Run serves the handler that wire makes, or logs why there is none and exits.
func Run[H Handler[Event, Reply], Event, Reply any](wire func(Env) (H, error)) {
	log := lambdacontext.NewLogger()
	var handler H
	cfg, err := config.LoadDefaultConfig(context.Background())
	if err == nil {
		handler, err = wire(Env{Config: cfg, Settings: aws.SettingsFromEnv(os.Getenv), Log: log})
	}
	if err != nil {
		log.Error("cannot start", "error", err)
		os.Exit(1)
	}
	lambda.Start(handler.Handle)
}
