package cloud

import (
	"context"
	"errors"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
)

// This file has the calls that judge a roll. Each goes to AWS, in the region of the object that is judged.

// AlarmStates refuses an alarm that does not exist.
func (c *Client) AlarmStates(ctx context.Context, place resource.Place, names []string) (states resource.AlarmStates, err error) {
	if len(names) == 0 {
		return states, nil
	}
	if c.options.Alarms == nil {
		return states, resource.Refuse(errors.New("this installation cannot read alarms"))
	}
	err = c.callBeside(ctx, place, Route{"alarms", Observing}, func(ctx context.Context, region string) error {
		states, err = c.options.Alarms.States(ctx, region, names)
		return err
	})
	return states, err
}

// Measure reads the checks' metrics for the minutes in [from, to).
func (c *Client) Measure(ctx context.Context, place resource.Place, checks []resource.Check, from, to time.Time) (measured []resource.Measurement, err error) {
	if c.options.Checks.Metrics == nil {
		return nil, errors.New("this installation cannot read metrics")
	}
	err = c.callBeside(ctx, place, Route{"metrics", Following}, func(ctx context.Context, region string) error {
		measured, err = c.options.Checks.Metrics.Measure(ctx, region, checks, from, to)
		return err
	})
	return measured, err
}

// Ask calls a check's function, if the operator still lists it.
func (c *Client) Ask(ctx context.Context, place resource.Place, function string, question resource.Question) (answer resource.Answer, err error) {
	if c.options.Checks.Functions == nil {
		return answer, errors.New("this installation cannot call functions")
	}
	if err := c.options.Scope.CheckFunction(function); err != nil {
		return answer, err
	}
	err = c.callBeside(ctx, place, Route{"functions", Following}, func(ctx context.Context, region string) error {
		answer, err = c.options.Checks.Functions.Ask(ctx, region, function, question)
		return err
	})
	return answer, err
}

// callBeside gives do the object's AWS region, or "" for the default one if the object has none.
func (c *Client) callBeside(ctx context.Context, place resource.Place, route Route, do func(ctx context.Context, region string) error) error {
	region := place.Region
	if place.Cloud == "gcp" {
		region = "" // Not one of AWS's.
	}
	account := c.options.Scope.Settle(resource.Place{Cloud: "aws"})
	return c.Call(ctx, account, route, func(ctx context.Context) error { return do(ctx, region) })
}
