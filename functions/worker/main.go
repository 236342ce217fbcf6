// The worker function makes the clouds match the specs that it is woken for.
package main

import (
	"context"
	"os"
	"runtime/debug"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/handler"
	"github.com/specdrop/specdrop/shared/handler/boot"
	"github.com/specdrop/specdrop/shared/handler/metrics"
	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/shared/provider"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/scope/access"
)

func main() {
	debug.SetGCPercent(50) // At the default of 100, the largest spec takes over 200 MB. GOGC is only for the start-up before this.
	boot.Run(wire)
}

func wire(env boot.Env) (metrics.Worker, error) {
	services, err := aws.New(env.Config, env.Settings)
	if err != nil {
		return metrics.Worker{}, err
	}
	services.Notifier = env.Metrics.Notifier(services.Notifier)
	clouds := provider.FromEnv(os.Getenv, services.Secrets)
	clouds.AWS = func(context.Context) (awssdk.Config, error) { return env.Config, nil }
	services.LookUps = clouds.LookUps(services.LookUps)
	scopes := aws.NewScopes(env.Config, env.Settings.ScopesPath).
		WithStackProfiles(os.Getenv(scope.EnvInstanceProfiles)).WithStackFunctions(os.Getenv(scope.EnvCheckFunctions))
	e := engine.New(engine.Options{
		Platform: services, Catalog: clouds.Catalog(), Alarms: clouds.Alarms(), Checks: clouds.Checks(), Log: env.Log, Degraded: env.Metrics.Degraded,
		Scopes: scopes, Connect: (&access.Connector{Config: env.Config, Getenv: os.Getenv}).Connect,
	})
	return metrics.Worker{Worker: handler.Worker{Advance: e.Advance, Log: env.Log}, Counter: env.Metrics}, nil
}
