// Package cloudwatch reads the alarms that gate a rollout.
package cloudwatch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

const namesPerCall = 100

// searches are tried in turn for the names not yet found. Log alarms are newer, so only a spec that needs them asks for them.
var searches = [][]types.AlarmType{
	{types.AlarmTypeMetricAlarm, types.AlarmTypeCompositeAlarm},
	{types.AlarmTypeLogAlarm},
}

type alarms struct {
	session *awsapi.Session
	clients *awsapi.Clients[*sdk.Client]
}

func Alarms(load awsapi.ConfigLoader) resource.Alarms {
	session := awsapi.NewSession(load)
	return alarms{session, awsapi.NewClients(session, func(config aws.Config) *sdk.Client { return sdk.NewFromConfig(config) })}
}

func (a alarms) States(ctx context.Context, region string, names []string) (resource.AlarmStates, error) {
	found, err := a.describe(ctx, region, names)
	return resource.AlarmStates{Firing: found.in(types.StateValueAlarm), NoData: found.in(types.StateValueInsufficientData)}, err
}

// describe gives no states with an error.
func (a alarms) describe(ctx context.Context, region string, names []string) (states, error) {
	if len(names) == 0 {
		return nil, nil
	}
	place, err := a.session.Locate(ctx, resource.Config{"aws:region": region}, nil)
	if err != nil {
		return nil, err
	}
	client, err := a.clients.In(ctx, place.Region)
	if err != nil {
		return nil, err
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	found, unknown := states{}, slices.Clone(names)
	for _, alarmTypes := range searches {
		for chunk := range slices.Chunk(unknown, namesPerCall) {
			if err := found.read(ctx, client, &sdk.DescribeAlarmsInput{AlarmNames: chunk, AlarmTypes: alarmTypes}); err != nil {
				return nil, awsapi.Classify(err)
			}
		}
		unknown = slices.DeleteFunc(unknown, func(name string) bool { return found[name] != "" })
	}
	if len(unknown) > 0 {
		return nil, resource.Refuse(fmt.Errorf("CloudWatch has no alarm %q in %s", unknown, place.Region))
	}
	return found, nil
}

// states are by the alarm's name.
type states map[string]types.StateValue

// in gives the sorted names of those in one state.
func (s states) in(state types.StateValue) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(name string) bool { return s[name] != state })
}

func (s states) read(ctx context.Context, client *sdk.Client, input *sdk.DescribeAlarmsInput) error {
	for pages := sdk.NewDescribeAlarmsPaginator(client, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, alarm := range page.MetricAlarms {
			s[aws.ToString(alarm.AlarmName)] = alarm.StateValue
		}
		for _, alarm := range page.CompositeAlarms {
			s[aws.ToString(alarm.AlarmName)] = alarm.StateValue
		}
		for _, alarm := range page.LogAlarms {
			s[aws.ToString(alarm.AlarmName)] = alarm.StateValue
		}
	}
	for name, state := range s {
		if name == "" || state == "" {
			return errors.New("CloudWatch's answer lists an alarm without its name or state")
		}
	}
	return nil
}
