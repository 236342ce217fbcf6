package codedeploy

import (
	"context"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/codedeploy"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

var (
	_ = []resource.Finder{applications{}, groups{}}
	_ = []resource.Guided{configs{}, groups{}}
)

func (k applications) Find(ctx context.Context, place resource.Place, tags resource.Tags) ([]string, error) {
	r, err := k.in(ctx, place)
	if err != nil {
		return nil, err
	}
	var names []string
	for pages := sdk.NewListApplicationsPaginator(r.Client, &sdk.ListApplicationsInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, awsapi.Classify(err)
		}
		names = append(names, page.Applications...)
	}
	return r.thoseTagged(ctx, applicationARN, names, tags)
}

func (k groups) Find(ctx context.Context, place resource.Place, tags resource.Tags) ([]string, error) {
	r, err := k.in(ctx, place)
	if err != nil {
		return nil, err
	}
	var names []string
	for pages := sdk.NewListDeploymentGroupsPaginator(r.Client, &sdk.ListDeploymentGroupsInput{ApplicationName: &place.Parent}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if isMissing(err) {
			return nil, nil
		}
		if err != nil {
			return nil, awsapi.Classify(err)
		}
		names = append(names, page.DeploymentGroups...)
	}
	return r.thoseTagged(ctx, groupARN(place), names, tags)
}

// thoseTagged takes a call for each name, as no list of CodeDeploy's has tags.
func (r regional) thoseTagged(ctx context.Context, arnPrefix string, names []string, tags resource.Tags) (tagged []string, err error) {
	if len(tags) == 0 {
		return names, nil
	}
	for _, name := range names {
		arn, err := r.arn(ctx, arnPrefix+name)
		if err != nil {
			return nil, err
		}
		held, err := resource.Patiently(ctx, func() (any, error) { return r.tags(ctx, arn) })
		if err != nil && !isMissing(err) {
			return nil, err
		}
		if tags.AreOn(tagMap(held)) {
			tagged = append(tagged, name)
		}
	}
	return tagged, nil
}

func (configs) ImportGuide() resource.ImportGuide {
	return resource.ImportGuide{IsServicesOwn: func(live resource.Live) bool { return strings.HasPrefix(live.Name, builtInPrefix) }}
}

func (groups) ImportGuide() resource.ImportGuide {
	return resource.ImportGuide{Links: []resource.Link{{Path: "alarmConfiguration.alarms", Type: "aws-native:cloudwatch:Alarm"}}}
}
