package autoscaling

import (
	"cmp"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

const (
	configurationName = "LaunchConfigurationName"
	maxConfigurations = 200
)

type LaunchConfiguration struct {
	Region, Name, ARN string
	CreatedAt         time.Time
	Document          query.Doc
}

// configurations are keyed by region and name.
const configurations core.Table[LaunchConfiguration] = "autoscaling.configuration"

func checkName(in doc, member string) *refusal {
	return cmp.Or(in.Require(member), query.InvalidIf(utf8.RuneCountInString(in.Text(member)) > 255, "%s is longer than 255 characters", member))
}

func checkConfigurationFound(found bool, name string) *refusal {
	return query.InvalidIf(!found, "Launch configuration name not found - Launch configuration %s not found", name)
}

func createConfiguration(c call, in doc) (doc, *refusal) {
	name := in.Text(configurationName)
	settings := doc{"EbsOptimized": "false", "InstanceMonitoring": doc{"Enabled": "true"}, "KeyName": "", "KernelId": "", "RamdiskId": "", "UserData": ""}
	if id := in.Text("InstanceId"); id != "" {
		settings["ImageId"], settings["InstanceType"] = "ami-of-"+id, "m5.large"
	}
	settings = settings.With(in.Without("InstanceId"))
	if refused := cmp.Or(
		checkName(in, configurationName),
		settings.Require("ImageId", "InstanceType"),
		in.CheckUserData("ValidationError"),
		in.OneOf("PlacementTenancy", "default", "dedicated"),
		in.Doc("MetadataOptions").Between("HttpPutResponseHopLimit", 1, 64),
		query.If(configurations.Has(c.Tx, c.Region, name), "AlreadyExists",
			"Launch Configuration by this name already exists - A launch configuration already exists with the name %s", name),
		checkLimit(configurations.Count(c.Tx, c.Region)+1, maxConfigurations, "launch configurations"),
	); refused != nil {
		return nil, refused
	}
	arn := newARN(c, "launchConfiguration", "launchConfigurationName/"+name)
	configurations.Put(c.Tx, LaunchConfiguration{c.Region, name, arn, c.Now, settings}, c.Region, name)
	return nil, nil
}

func describeConfigurations(c call, in doc) (doc, *refusal) {
	found := map[string]doc{}
	for _, config := range configurations.List(c.Tx, c.Region) {
		if query.Selects(in.Texts("LaunchConfigurationNames"), config.Name) {
			found[config.Name] = config.Document.With(doc{"LaunchConfigurationARN": config.ARN, "CreatedTime": config.CreatedAt})
		}
	}
	return page(in, "LaunchConfigurations", found)
}

func deleteConfiguration(c call, in doc) (doc, *refusal) {
	name := in.Text(configurationName)
	if refused := checkConfigurationFound(configurations.Has(c.Tx, c.Region, name), name); refused != nil {
		return nil, refused
	}
	Settle(c.Tx)
	all := loadAll(c, nil)
	if i := slices.IndexFunc(all, func(g *Group) bool { return g.Document.Text(configurationName) == name }); i >= 0 {
		return nil, query.Errorf("ResourceInUse", "Cannot delete launch configuration %s because it is attached to AutoScalingGroup %s", name, all[i].Name)
	}
	configurations.Delete(c.Tx, c.Region, name)
	return nil, nil
}
