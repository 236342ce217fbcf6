package cloudwatch

import (
	"cmp"
	"errors"
	"maps"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/specdrop/specdrop/shared/resource"
)

// This file maps an alarm to and from the SDK's types. The declaration does all of that except the two unions, which are interfaces.

func putInput(properties resource.Values) (*sdk.PutMetricAlarmInput, error) {
	doc, input := alarm.Encode(properties), &sdk.PutMetricAlarmInput{}
	var err error
	switch clock := resource.AsValues(doc.Get(window + "." + wallClock)); {
	case clock != nil:
		input.EvaluationWindow = &types.EvaluationWindowMemberWallClockWindow{Value: types.WallClockWindow{Timezone: new(clock.Text("timezone"))}}
	case doc[window] != nil:
		input.EvaluationWindow = &types.EvaluationWindowMemberSlidingWindow{}
	}
	if query := resource.AsValues(doc.Get(criteria + "." + promQL)); query != nil {
		member := &types.EvaluationCriteriaMemberPromQLCriteria{}
		input.EvaluationCriteria, err = member, resource.Document(query).Fill(&member.Value)
	}
	maps.DeleteFunc(doc, func(name string, value any) bool {
		return name == window || name == criteria || resource.IsEmpty(value)
	})
	return input, cmp.Or(err, doc.Fill(input))
}

func decodeAlarm(described types.MetricAlarm) (resource.Live, error) {
	name := aws.ToString(described.AlarmName)
	if name == "" || aws.ToString(described.AlarmArn) == "" {
		return resource.Live{}, errors.New("CloudWatch's answer lists an alarm without its name or ARN")
	}
	live, unions := resource.Live{ID: name, Name: name}, map[string]any{}
	switch member := described.EvaluationWindow.(type) {
	case *types.EvaluationWindowMemberWallClockWindow:
		unions[window] = map[string]any{wallClock: map[string]any{"timezone": cmp.Or(aws.ToString(member.Value.Timezone), "UTC")}}
	case *types.UnknownUnionMember:
		live.Undeclared = append(live.Undeclared, window+"."+member.Tag)
	}
	switch member := described.EvaluationCriteria.(type) {
	case *types.EvaluationCriteriaMemberPromQLCriteria:
		unions[criteria] = map[string]any{promQL: member.Value}
	case *types.UnknownUnionMember:
		live.Undeclared = append(live.Undeclared, criteria+"."+member.Tag)
	}
	described.EvaluationWindow, described.EvaluationCriteria = nil, nil
	for i := range described.Metrics {
		described.Metrics[i].ReturnData = cmp.Or(described.Metrics[i].ReturnData, new(true))
	}
	doc, err := resource.DocumentOf(described)
	more, moreErr := resource.DocumentOf(unions)
	if err = cmp.Or(err, moreErr); err != nil {
		return resource.Live{}, err
	}
	maps.DeleteFunc(doc, func(_ string, value any) bool { return value == nil || value == "" })
	maps.Copy(doc, more)
	live.Properties, live.Outputs = alarm.Decode(doc)
	return live, nil
}
