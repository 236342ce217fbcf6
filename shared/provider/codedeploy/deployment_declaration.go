package codedeploy

import (
	"slices"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

// longestDescription leaves room for the marker within CodeDeploy's 256 characters.
const longestDescription = 200

var deployment = &resource.Declaration{
	Type: "specdrop:codedeploy:Deployment",
	Help: "Keeps a revision deployed to a deployment group. A changed `revision` starts a deployment, and the other properties apply to the next one. " +
		"Removing the resource leaves what was deployed in place.",
	IDHelp:        "The application's name and the group's, as `shop/web`.",
	Virtual:       true,
	RollsOnCreate: true,
	RollTimeout:   rollTimeout,
	Runs:          releaseName,
	Properties: slices.Concat(
		[]resource.Property{
			nameProperty("appName", "The application that holds the group.", "shop", "billing").
				At("applicationName").Alias("applicationName").Is(resource.Placing | resource.Required).Refers(application.Type),
			nameProperty("deploymentGroupName", "The group to deploy to.", "web", "web.eu+1").
				Is(resource.Placing | resource.Required).Refers(deploymentGroup.Type),
		},
		unread(
			revisionProperty(),
			resource.String("description", "A comment on each deployment.").AtMost(longestDescription),
			nameProperty("deploymentConfigName", "A deployment config to use instead of the group's.", "CodeDeployDefault.AllAtOnce", "careful").
				Refers(deploymentConfig.Type),
			resource.String("fileExistsBehavior", "What to do about a file that is on an instance, but was not in the last revision. CodeDeploy's default is DISALLOW.").
				OneOf("DISALLOW", "OVERWRITE", "RETAIN"),
			resource.Bool("ignoreApplicationStopFailures", "Whether a deployment goes on when the last revision's ApplicationStop or traffic-blocking scripts fail."),
			rollbackSettings("Rollback settings to use instead of the group's."),
			alarmSettings("overrideAlarmConfiguration", "Alarms to watch instead of the group's. `enabled: false` lets a fix through while an alarm fires.").
				Needs("codedeploy:UpdateDeploymentGroup"),
			targetInstances(),
			scalingOptions(),
		),
		[]resource.Property{awsapi.RegionProperty()},
	),
	Outputs: []resource.Property{
		resource.String(deploymentID, "The id of the group's latest successful deployment.").Is(resource.Volatile),
	},
	Rules:     []resource.Rule{warnOfServerOptions},
	SpecRules: []resource.SpecRule{deploymentFitsGroup},
}

const deploymentID = "deploymentId"

func unread(properties ...resource.Property) []resource.Property {
	for i := range properties {
		properties[i] = properties[i].Is(resource.Unread)
	}
	return properties
}

var bundleTypes = []string{"zip", "tar", "tgz", "YAML", "JSON"}

// revisionTypes gives the type that goes with each kind of location.
var revisionTypes = map[string]string{"s3Location": "S3", "gitHubLocation": "GitHub", "appSpecContent": "AppSpecContent"}

func revisionProperty() resource.Property {
	return resource.Object("revision", "What to deploy: one of `s3Location`, `gitHubLocation` and `appSpecContent`.",
		resource.String("revisionType", "Follows from the location, so it can be left out.").OneOf("S3", "GitHub", "AppSpecContent"),
		resource.Object("s3Location", "A bundle for Server, or an AppSpec file for ECS and Lambda.",
			resource.String("bucket", "The bucket.").Is(resource.Required).Like("builds", "releases"),
			resource.String("key", "The object's key.").Is(resource.Required).Like("shop/1.zip", "shop/2 (final).zip"),
			resource.String("bundleType", "The object's format.").OneOf(bundleTypes...).Is(resource.Required|resource.CaseBlind).Via(spelledAs(bundleTypes)),
			resource.String("version", "The object's version. Without this or `eTag`, overwriting the object deploys nothing.").AtLeast(1),
			resource.String("eTag", "The ETag that the object must have.").AtLeast(1),
		).Obeying(warnOfS3Traps),
		resource.Object("gitHubLocation", "A commit, for a Server application that is connected to GitHub.",
			resource.String("repository", "The repository.").Is(resource.Required).Matching(`^[^/\s]+/[^/\s]+$`, "account/repository").Like("example/shop", "example/billing"),
			resource.String("commitId", "The commit's SHA-1.").Is(resource.Required).Like("0a11c0de", "5eed1e55"),
		),
		resource.Object("appSpecContent", "An AppSpec for ECS or Lambda.",
			resource.String("content", "The AppSpec, as YAML or JSON text.").Is(resource.Required),
		).Obeying(warnOfAppSpecTraps),
	).Obeying(resource.Exclusive("s3Location", "gitHubLocation", "appSpecContent"), typeMatchesLocation).Is(resource.Required|resource.Rolls|resource.Build).
		Needs("codedeploy:RegisterApplicationRevision", "codedeploy:GetApplicationRevision", "codedeploy:GetDeploymentConfig")
}

func typeMatchesLocation(v resource.Values) []resource.Problem {
	located, matched := false, v.Text("revisionType") == ""
	for location, revisionType := range revisionTypes {
		if v.Has(location) {
			located, matched = true, matched || v.Text("revisionType") == revisionType
		}
	}
	if !located {
		return resource.Reject("", "needs one of s3Location, gitHubLocation and appSpecContent")
	}
	return rejectIf(!matched, "revisionType", "does not match the location; leave it out")
}

func targetInstances() resource.Property {
	return resource.Object("targetInstances", "The new fleet, for a blue/green group on Server that does not copy its Auto Scaling group.",
		set(resource.String("autoScalingGroups", "Auto Scaling groups.").Between(1, 255).Like("green", "spare")).Between(1, 10).Touching(autoScalingGroupType),
		tagFilters("tagFilters", "The EC2 instances that match any of these.").AtLeast(1),
		tagSet("ec2TagSet", "The EC2 instances that match all of its groups."),
	).Obeying(distinct("autoScalingGroups", ""), resource.Exclusive("tagFilters", "ec2TagSet"), func(v resource.Values) []resource.Problem {
		return rejectIf(len(v) == 0, "", "needs autoScalingGroups, tagFilters or ec2TagSet")
	})
}
