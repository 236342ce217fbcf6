package codedeploy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

const maxGroups = 1000

type Group struct {
	Region, ID, Name string
	// Application is not stored, since it can be renamed.
	Application string `json:"-"`
	Tags        map[string]string
	GroupSettings
}

// groups are keyed by region, application id and name.
const groups core.Table[Group] = "codedeploy.group"

func (g Group) save(tx *core.Tx, app Application) { groups.Put(tx, g, g.Region, app.ID, g.Name) }

type autoScalingGroup struct {
	Name            string `json:"name"`
	Hook            string `json:"hook"`
	TerminationHook string `json:"terminationHook,omitempty"`
}

type groupInfo struct {
	GroupSettings
	ID              string `json:"deploymentGroupId"`
	Name            string `json:"deploymentGroupName"`
	ApplicationName string `json:"applicationName"`
	ComputePlatform string `json:"computePlatform"`
	// AutoScalingGroups go in as names and come back as objects.
	AutoScalingGroups []autoScalingGroup `json:"autoScalingGroups"`
}

func (g Group) info(app Application) groupInfo {
	info := groupInfo{g.GroupSettings, g.ID, g.Name, app.Name, app.ComputePlatform, []autoScalingGroup{}}
	for _, name := range g.AutoScalingGroups {
		attached := autoScalingGroup{Name: name, Hook: "CodeDeploy-managed-automatic-launch-deployment-hook-" + g.Name}
		if *g.TerminationHookEnabled {
			attached.TerminationHook = "CodeDeploy-managed-automatic-termination-deployment-hook-" + g.Name
		}
		info.AutoScalingGroups = append(info.AutoScalingGroups, attached)
	}
	return info
}

func (c call) group(appName, name string) (Application, Group, *apiError) {
	app, refused := c.application(appName)
	group, found := groups.Get(c.tx, c.region, app.ID, name)
	return app, group, cmp.Or(
		refused,
		checkName("DeploymentGroup", name),
		refuseIf(!found, "DeploymentGroupDoesNotExist", "No Deployment Group found for name: %s", name),
	)
}

func (c call) checkNewGroupName(app Application, name string) *apiError {
	return cmp.Or(
		checkName("DeploymentGroup", name),
		refuseIf(groups.Has(c.tx, c.region, app.ID, name), "DeploymentGroupAlreadyExists", "Deployment group already exists: %s", name),
	)
}

// configure applies a request's settings to the group, and saves it if it is then valid.
func (c call) configure(app Application, group Group, change GroupSettings) *apiError {
	group.GroupSettings = group.with(change)
	config, missing := c.config(group.DeploymentConfigName)
	if refused := cmp.Or(
		change.checkRequest(app.ComputePlatform),
		group.check(app.ComputePlatform),
		missing,
		refuseIf(config.ComputePlatform != app.ComputePlatform, "InvalidDeploymentConfigName",
			"The compute platform of deployment configuration %s is %s, but the application's is %s", config.Name, config.ComputePlatform, app.ComputePlatform),
		c.checkServiceIsFree(group, change.ECSServices),
	); refused != nil {
		return refused
	}
	group.save(c.tx, app)
	return nil
}

func (c call) checkServiceIsFree(group Group, services []ECSService) *apiError {
	for _, service := range services {
		for _, other := range groups.List(c.tx, c.region) {
			if other.ID != group.ID && slices.Contains(other.ECSServices, service) {
				return refuse("ECSServiceMappingLimitExceeded", "ECS service %s already belongs to deployment group %s", service.ServiceName, other.Name)
			}
		}
	}
	return nil
}

type groupInput struct {
	ApplicationName            string
	DeploymentGroupName        string
	CurrentDeploymentGroupName string
	NewDeploymentGroupName     string
	DeploymentGroupNames       []string
	Tags                       []tag
	pageInput
	GroupSettings
}

func createGroup(c call, in groupInput) (output, *apiError) {
	app, refused := c.application(in.ApplicationName)
	group := Group{
		Region: c.region, ID: c.tx.NextUUID(), Name: in.DeploymentGroupName,
		Tags: map[string]string{}, GroupSettings: defaultSettings(app.ComputePlatform),
	}
	if refused := cmp.Or(
		refused,
		c.checkNewGroupName(app, group.Name),
		addTags(group.Tags, in.Tags),
		refuseIf(groups.Count(c.tx, c.region, app.ID) >= maxGroups, "DeploymentGroupLimitExceeded", "An application holds at most %d deployment groups", maxGroups),
	); refused != nil {
		return nil, refused
	}
	return output{"deploymentGroupId": group.ID}, c.configure(app, group, in.GroupSettings)
}

func getGroup(c call, in groupInput) (output, *apiError) {
	app, group, refused := c.group(in.ApplicationName, in.DeploymentGroupName)
	return output{"deploymentGroupInfo": group.info(app)}, refused
}

// batchGetGroups leaves out a missing group, and names it in errorMessage.
func batchGetGroups(c call, in groupInput) (output, *apiError) {
	app, refused := c.application(in.ApplicationName)
	if refused := cmp.Or(refused, checkBatch("DeploymentGroup", in.DeploymentGroupNames)); refused != nil {
		return nil, refused
	}
	infos, missing := []groupInfo{}, []string{}
	for _, name := range in.DeploymentGroupNames {
		if refused := checkName("DeploymentGroup", name); refused != nil {
			return nil, refused
		}
		if group, found := groups.Get(c.tx, c.region, app.ID, name); found {
			infos = append(infos, group.info(app))
		} else {
			missing = append(missing, "No Deployment Group found for name: "+name)
		}
	}
	return output{"deploymentGroupsInfo": infos, "errorMessage": strings.Join(missing, "; ")}, nil
}

func listGroups(c call, in groupInput) (output, *apiError) {
	app, missing := c.application(in.ApplicationName)
	result, refused := in.page("deploymentGroups", groups.Names(c.tx, c.region, app.ID))
	if refused := cmp.Or(missing, refused); refused != nil {
		return nil, refused
	}
	result["applicationName"] = app.Name
	return result, nil
}

func allHooksCleanedUp() output { return output{"hooksNotCleanedUp": []autoScalingGroup{}} }

func updateGroup(c call, in groupInput) (output, *apiError) {
	app, group, refused := c.group(in.ApplicationName, in.CurrentDeploymentGroupName)
	if refused != nil {
		return nil, refused
	}
	if name := cmp.Or(in.NewDeploymentGroupName, group.Name); name != group.Name {
		if refused := c.checkNewGroupName(app, name); refused != nil {
			return nil, refused
		}
		groups.Delete(c.tx, c.region, app.ID, group.Name)
		group.Name = name
	}
	return allHooksCleanedUp(), c.configure(app, group, in.GroupSettings)
}

func deleteGroup(c call, in groupInput) (output, *apiError) {
	if app, found := applications.Get(c.tx, c.region, in.ApplicationName); found {
		groups.Delete(c.tx, c.region, app.ID, in.DeploymentGroupName)
	}
	return allHooksCleanedUp(), cmp.Or(checkName("Application", in.ApplicationName), checkName("DeploymentGroup", in.DeploymentGroupName))
}
