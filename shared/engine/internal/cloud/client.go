// Package cloud is the engine's only way to the clouds. A Client keeps each call within the spec's
// scope, the turn's time and the account's throttling. An Observer reads objects in batches.
package cloud

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/state"
)

// MaxCalls is how many calls one worker has open to one account, whichever specs they are for.
const MaxCalls = 16

// Route is a sort of call. A cloud may throttle each apart from the others.
type Route struct {
	Type    string
	Purpose Purpose
}

type Purpose int

const (
	Observing Purpose = iota
	Following
	Writing
	// Counting is a look at a fleet's health, which may take several requests in a row.
	Counting
)

type Options struct {
	Catalog *resource.Catalog
	// Alarms may be nil.
	Alarms resource.Alarms
	Checks resource.Checks
	Scope  scope.Scope
	// Store holds the throttling that all workers share, and Limiters the calls that this one has open.
	Store    *state.Store
	Limiters *Limiters
	Budget   timing.Budget
	// Stagger is how long after the end of a throttle this client tries again.
	Stagger time.Duration
}

// Client makes the calls of one reconcile, or of one batch of a sweep. It is safe for concurrent use.
type Client struct {
	Catalog
	options   Options
	throttles throttles
}

func NewClient(options Options) *Client {
	return &Client{
		Catalog: Catalog{options.Catalog}, options: options,
		throttles: throttles{store: options.Store, known: map[resource.Place]state.Throttle{}},
	}
}

// OutOfTime reports whether it is too late in the turn to start a call.
func (c *Client) OutOfTime() bool { return c.options.Budget.Spent() }

// Call runs do, unless the place is outside the scope or the call has to be held back.
func (c *Client) Call(ctx context.Context, place resource.Place, route Route, do func(context.Context) error) error {
	if err := c.options.Scope.CheckPlace(place); err != nil {
		return err
	}
	account := AccountOf(place)
	limiter := c.options.Limiters.of(account)
	select {
	case limiter.slots <- struct{}{}:
		defer func() { <-limiter.slots }()
	case <-ctx.Done():
		return holdBack(time.Now())
	}
	throttle, err := c.throttles.read(ctx, account)
	switch {
	case err != nil:
		return resource.Postpone(err, 0)
	case time.Now().Before(throttle.NotBefore):
		return holdBack(throttle.NotBefore.Add(c.options.Stagger))
	case c.OutOfTime():
		return holdBack(time.Now())
	}
	limit := timing.CallTimeout
	if route.Purpose == Counting {
		limit *= 3
	}
	callCtx, cancel := context.WithTimeout(ctx, min(limit, time.Until(c.options.Budget.LastReply)))
	defer cancel()
	switch err = Contain(callCtx, do); {
	case err == nil:
		limiter.noteServed(route)
	case resource.Classify(err).Class == resource.Throttled:
		return errors.Join(err, c.throttles.extend(ctx, account, limiter.lastServed(route), resource.Classify(err).RetryAt))
	case route.Purpose == Observing && resource.Classify(err).Class != resource.Refused:
		return Blind(err)
	}
	return err
}

// ReadThrottle spares the first call to a place from waiting for the store. After a fault, that call reads it again.
func (c *Client) ReadThrottle(ctx context.Context, place resource.Place) {
	_, _ = c.throttles.read(ctx, AccountOf(place))
}

// WaitOutThrottle sleeps until the account may be called again, if that is soon enough for the turn. It reports whether it did.
func (c *Client) WaitOutThrottle(ctx context.Context, place resource.Place) bool {
	throttle, err := c.throttles.read(ctx, AccountOf(place))
	end := timing.Later(throttle.NotBefore, time.Now())
	if err != nil || time.Until(end) > shortThrottle || !end.Before(c.options.Budget.LastStart) {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(time.Until(throttle.NotBefore)):
		return true
	}
}

// Locate says where an object with these properties lives, and fails if that is outside the scope.
func (c *Client) Locate(ctx context.Context, kind resource.Kind, config resource.Config, properties resource.Values) (resource.Place, error) {
	ctx, cancel := context.WithTimeout(ctx, timing.CallTimeout)
	defer cancel()
	place, err := kind.Locate(ctx, config, properties)
	if err != nil {
		return place, err
	}
	place = c.options.Scope.Settle(place)
	return place, c.options.Scope.CheckPlace(place)
}

// Firing gives those of the alarms that are in alarm, in the region of the object that they watch.
func (c *Client) Firing(ctx context.Context, place resource.Place, names []string) ([]string, error) {
	states, err := c.AlarmStates(ctx, place, names)
	return states.Firing, err
}

// AccountOf is the part of a place that is throttled as one.
func AccountOf(place resource.Place) resource.Place {
	return resource.Place{Cloud: place.Cloud, Account: place.Account}
}

// Contain turns a panic into an error, so that it neither takes down the work of other specs nor leaves a lease held.
func Contain(ctx context.Context, do func(context.Context) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	return do(ctx)
}

// SideBySide runs do for each item, at most MaxCalls at a time.
func SideBySide[T any](items []T, do func(i int, item T)) {
	var running sync.WaitGroup
	slots := make(chan struct{}, MaxCalls)
	for i, item := range items {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			do(i, item)
		})
	}
	running.Wait()
}
