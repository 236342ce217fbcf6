// Package enginetest runs the real engine, providers and SDKs against the sandbox, under virtual time.
//
// A scenario does what a person would, lets time pass, and looks at the status and at the clouds:
//
//	enginetest.Run(t, sandbox.Options{RollBatch: time.Minute}, func(w *enginetest.World) {
//		w.Apply(text)
//		w.AnswerNext("UpdateGroup", 1, enginetest.Answer{Status: 503})
//		w.Set(w.Spec, "image", "ami-2")
//		w.Expect(w.Spec, status.Ready, "")
//		w.ExpectWrites("UpdateGroup", "StartRoll")
//		expect.Same(w.T, "rolls", 1, len(w.Clouds.Spot().Groups()[0].Rolls))
//	})
//
// The worker runs only while a scenario lets time pass: in Settle, Wait, Until and Work, and in the steps that settle.
package enginetest

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/memory"
	"github.com/specdrop/specdrop/shared/provider"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/tests/expect"
)

// World is one installation, the person who uses it, and its clouds.
type World struct {
	Operator
	Clouds *sandbox.Sandbox
	Engine *engine.Engine

	// Services and Transport are what the engine stores in and calls the clouds through.
	// To disturb one, wrap it and Restart.
	Services  *memory.Platform
	Transport http.RoundTripper
	// Providers says how the engine reaches the clouds through a client. A change takes a Restart.
	Providers func(*http.Client) provider.Clouds

	// Scopes are read afresh at each turn. Accounts has the clouds of each role that is not in Clouds.
	Scopes   scope.Set
	Accounts map[string]*sandbox.Sandbox

	// Worker is given each wake-up. At first it is the Engine's Advance.
	Worker func(context.Context, wake.Up) error
	// Redeliver picks the worker's errors that the scenario expects: their wake-ups come again. Any other ends the test.
	Redeliver func(error) bool
	// SettleFor, if set, makes Settle let exactly that much time pass.
	SettleFor time.Duration

	interceptors interceptors
}

// Run plays a scenario in a new world, on a virtual clock that starts at midnight UTC on 1 January 2000.
func Run(t *testing.T, options sandbox.Options, scenario func(*World)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { scenario(New(t, expect.Must(sandbox.New(options)))) })
}

// New installs specdrop with empty state, so whatever is in the clouds was made by someone else.
// Call it inside synctest.Test.
func New(t *testing.T, clouds *sandbox.Sandbox) *World {
	t.Helper()
	w := &World{
		Clouds: clouds, Services: memory.New(), Transport: clouds.Client().Transport,
		Providers: provider.Simulated, Accounts: map[string]*sandbox.Sandbox{},
	}
	w.Operator = NewOperator(t, &w.Services.Platform)
	w.Worker = func(ctx context.Context, up wake.Up) error { return w.Engine.Advance(ctx, up) }
	w.Restart()
	return w
}

// Restart puts a new process in place of the Engine.
func (w *World) Restart() { w.Engine = w.NewEngine() }

// UseRegion restarts with another default AWS region than us-east-1.
func (w *World) UseRegion(region string) {
	w.Providers = func(client *http.Client) provider.Clouds {
		clouds := provider.Simulated(client)
		load := clouds.AWS
		clouds.AWS = func(ctx context.Context) (aws.Config, error) {
			config, err := load(ctx)
			config.Region = region
			return config, err
		}
		return clouds
	}
	w.Restart()
}

// NewEngine is another process on the same state.
func (w *World) NewEngine() *engine.Engine {
	options := EngineOptions(w.Services.Platform, w.Providers(w.Client()))
	options.Scopes = func(context.Context, time.Duration) (scope.Set, error) { return w.Scopes, nil }
	options.Connect = w.connect
	return engine.New(options)
}

// EngineOptions is for tests that bring their own platform, or run the worker their own way.
func EngineOptions(services platform.Platform, clouds provider.Clouds) engine.Options {
	services.LookUps = clouds.LookUps(services.LookUps)
	return engine.Options{Platform: services, Catalog: clouds.Catalog(), Alarms: clouds.Alarms(), Checks: clouds.Checks()}
}

// Client reaches the clouds as the engine does, interceptors included. Clouds.Client goes past them.
func (w *World) Client() *http.Client { return w.clientOver(w.Transport) }

func (w *World) clientOver(next http.RoundTripper) *http.Client {
	return &http.Client{Transport: interceptedTransport{&w.interceptors, next}}
}

func (w *World) connect(s scope.Scope, _ scope.Set) engine.Access {
	client := w.Client()
	if account, ok := w.Accounts[s.Role]; ok {
		client = w.clientOver(account.Client().Transport)
	}
	clouds := w.Providers(client)
	return engine.Access{Catalog: clouds.Catalog(), Alarms: clouds.Alarms(), Checks: clouds.Checks(), LookUps: clouds.LookUps(w.Services.LookUps)}
}
