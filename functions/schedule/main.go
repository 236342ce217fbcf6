// The schedule function takes the wake-ups, sweeps and commands that EventBridge sends.
package main

import (
	"github.com/specdrop/specdrop/shared/handler"
	"github.com/specdrop/specdrop/shared/handler/boot"
	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/platform/aws"
)

func main() { boot.Run(wire) }

func wire(env boot.Env) (handler.Schedule, error) {
	s := env.Settings
	if err := s.Require(aws.EnvBucket, aws.EnvTable, aws.EnvQueueURL, aws.EnvResultsTopic); err != nil {
		return handler.Schedule{}, err
	}
	services := aws.NewForIntake(env.Config, s)
	services.Bucket = aws.NewBucket(env.Config, s.Bucket)
	return handler.Schedule{Desk: intake.New(services), Queue: services.Queue, Log: env.Log}, nil
}
