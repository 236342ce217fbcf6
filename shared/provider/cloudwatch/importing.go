package cloudwatch

import (
	"context"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/cloudwatch"

	"github.com/specdrop/specdrop/shared/internal/lazy"
	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

var (
	_ resource.Finder = alarmKind{}
	_ resource.Guided = alarmKind{}
)

// Find takes a call for each alarm if there are tags to match, as the list has none.
func (k alarmKind) Find(ctx context.Context, place resource.Place, tags resource.Tags) (names []string, err error) {
	client, err := k.clients.In(ctx, place.Region)
	if err != nil {
		return nil, err
	}
	for pages := sdk.NewDescribeAlarmsPaginator(client, &sdk.DescribeAlarmsInput{MaxRecords: aws.Int32(namesPerCall)}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, awsapi.Classify(err)
		}
		for _, described := range page.MetricAlarms {
			live, err := decodeAlarm(described)
			if err == nil && len(tags) > 0 {
				live, err = resource.Patiently(ctx, func() (resource.Live, error) { return live, readTags(ctx, client, live) })
			}
			if err != nil {
				return nil, err
			}
			if tags.AreOn(live.Properties[alarmTags]) {
				names = append(names, live.ID)
			}
		}
	}
	return names, nil
}

func (alarmKind) ImportGuide() resource.ImportGuide {
	const value = dimensions + ".value"
	links := []resource.Link{
		{Path: value, Type: groupType, Beside: map[string]string{"name": "AutoScalingGroupName"}},
		{Path: value, Type: awsapi.TargetGroupType, Beside: map[string]string{"name": "TargetGroup"}, Split: splitBy(targetGroupFullName)},
	}
	for _, list := range actionLists {
		links = append(links, resource.Link{Path: list, Type: policyType, Split: splitBy(policyARN)})
	}
	// Auto Scaling makes and edits the alarms of a target tracking policy.
	return resource.ImportGuide{Links: links, IsServicesOwn: func(live resource.Live) bool { return strings.HasPrefix(live.Name, "TargetTracking-") }}
}

// Each has two groups: the parent, and the name.
var (
	policyARN           = lazy.Regexp(`^arn:[^:]+:autoscaling:.*:autoScalingGroupName/([^:]+):policyName/(.+)$`)
	targetGroupFullName = lazy.Regexp(`^()targetgroup/([A-Za-z0-9-]{1,32})/\w+$`)
)

func splitBy(pattern func() *regexp.Regexp) func(string) (parent, name string) {
	return func(text string) (parent, name string) {
		if groups := pattern().FindStringSubmatch(text); groups != nil {
			return groups[1], groups[2]
		}
		return "", ""
	}
}
