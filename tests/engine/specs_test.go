package engine_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// edits override a sample resource's properties. "options" holds its options, and "" removes a property.
type edits map[string]string

func entry(key, typeName string, base edits, changes []edits) string {
	properties := maps.Clone(base)
	for _, change := range changes {
		maps.Copy(properties, change)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "  %s:\n    type: %s\n    options: {%s}\n    properties:\n", key, typeName, properties["options"])
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if name != "options" && properties[name] != "" {
			fmt.Fprintf(&text, "      %s: %s\n", name, properties[name])
		}
	}
	return text.String()
}

func fleet(key string, changes ...edits) string {
	return entry(key, "spotinst:aws:Elastigroup", edits{
		"name": key, "region": "eu-west-1", "product": "Linux/UNIX", "imageId": "ami-1",
		"instanceTypesOndemand": "t3.small", "instanceTypesSpots": "[t3.small]", "securityGroups": "[sg-1]",
		"subnetIds": "[subnet-1]", "orientation": "balanced", "fallbackToOndemand": "true", "spotPercentage": "100",
		"minSize": "0", "desiredCapacity": "2", "maxSize": "20",
		"updatePolicy": "{shouldRoll: true, rollConfig: {batchSizePercentage: 50, gracePeriod: 60}}",
	}, changes)
}

func app(key string, changes ...edits) string {
	return entry(key, "aws:codedeploy:Application", edits{"name": key}, changes)
}

func deployGroup(key string, changes ...edits) string {
	return entry(key, "aws:codedeploy:DeploymentGroup", edits{
		"appName": "${app.name}", "deploymentGroupName": key, "serviceRoleArn": "arn:aws:iam::111122223333:role/deploy",
	}, changes)
}

func deployConfig(key string, changes ...edits) string {
	return entry(key, "aws:codedeploy:DeploymentConfig", edits{"minimumHealthyHosts": "{type: HOST_COUNT, value: 1}"}, changes)
}

// google is a deployment that holds a bucket for each name.
func google(key string, buckets ...string) string {
	var inside []string
	for _, name := range buckets {
		inside = append(inside, fmt.Sprintf("{name: b-%s, type: storage.v1.bucket, properties: {location: %s}}", name, name))
	}
	target := fmt.Sprintf("{config: {content: 'resources: [%s]'}}", strings.Join(inside, ", "))
	return entry(key, "gcp:deploymentmanager:Deployment", edits{"name": key, "target": target}, nil)
}

func specOf(resources ...string) string {
	if len(resources) == 0 {
		return "resources: {}\n"
	}
	return "resources:\n" + strings.Join(resources, "")
}

func approval(mode string) string { return "policy: {approval: " + mode + "}\n" }

const halting = "policy: {onFailure: halt}\n"

func image(id string) edits { return edits{"imageId": id} }

func options(text string) edits { return edits{"options": text} }

// lookAlike is the body of a create, by hand, of what fleet("fleet") describes.
const lookAlike = `{"group": {"name": "fleet", "region": "eu-west-1",
	"capacity": {"minimum": 0, "target": 7, "maximum": 20, "unit": "instance"},
	"strategy": {"risk": 100, "fallbackToOd": true, "availabilityVsCost": "balanced"},
	"compute": {"product": "Linux/UNIX", "subnetIds": ["subnet-1"],
		"instanceTypes": {"ondemand": "t3.small", "spot": ["t3.small"]},
		"launchSpecification": {"imageId": "ami-1", "securityGroupIds": ["sg-1"]}}}}`
