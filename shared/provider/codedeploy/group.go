package codedeploy

import (
	"context"
	"errors"
	"slices"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/codedeploy"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy/types"

	"github.com/specdrop/specdrop/shared/resource"
)

type groups struct{ deployer }

func (groups) Declaration() *resource.Declaration { return deploymentGroup }

func groupARN(place resource.Place) string { return "deploymentgroup:" + place.Parent + "/" }

func (k groups) Observe(ctx context.Context, q resource.Query) ([]resource.Live, error) {
	if q.Place.Parent == "" {
		return nil, resource.Refuse(errors.New("a deployment group can only be found within its application; set appName"))
	}
	r, err := k.in(ctx, q.Place)
	if err != nil {
		return nil, err
	}
	return reader[types.DeploymentGroupInfo]{
		regional: r, declaration: deploymentGroup, arnPrefix: groupARN(q.Place),
		get: func(name string) (*types.DeploymentGroupInfo, error) {
			out, err := r.GetDeploymentGroup(ctx, &sdk.GetDeploymentGroupInput{ApplicationName: &q.Place.Parent, DeploymentGroupName: &name})
			return orZero(out).DeploymentGroupInfo, err
		},
		batch: func(names []string) ([]types.DeploymentGroupInfo, error) {
			out, err := r.BatchGetDeploymentGroups(ctx, &sdk.BatchGetDeploymentGroupsInput{ApplicationName: &q.Place.Parent, DeploymentGroupNames: names})
			return orZero(out).DeploymentGroupsInfo, err
		},
		identify: func(info *types.DeploymentGroupInfo) (string, time.Time) {
			return nameIfFound(info.DeploymentGroupId, info.DeploymentGroupName), time.Time{}
		},
	}.observe(ctx, q)
}

// platformDefaults are the defaults that a declaration cannot hold, as they depend on the application.
func platformDefaults(platform string) resource.Values {
	if platform == platformLambda || platform == platformECS {
		return resource.Values{
			"deploymentConfigName": builtInPrefix + platform + "AllAtOnce",
			"deploymentStyle":      map[string]any{"deploymentType": blueGreen, "deploymentOption": withTrafficControl},
		}
	}
	return resource.Values{
		"deploymentConfigName": builtInPrefix + "OneAtATime",
		"deploymentStyle":      map[string]any{"deploymentType": inPlace, "deploymentOption": withoutTrafficControl},
	}
}

func (k groups) Create(ctx context.Context, place resource.Place, properties resource.Values) (resource.Result, error) {
	r, err := k.in(ctx, place)
	if err != nil {
		return resource.Result{}, err
	}
	out, err := r.GetApplication(ctx, &sdk.GetApplicationInput{ApplicationName: &place.Parent})
	if err != nil {
		return resource.Result{}, beforeWrite(classify(err))
	}
	platform := string(orZero(out.Application).ComputePlatform)
	return create(ctx, r.CreateDeploymentGroup, deploymentGroup, platformDefaults(platform).With(properties))
}

func (k groups) Update(ctx context.Context, u resource.Update) (resource.Result, error) {
	r, err := k.in(ctx, u.Place)
	if err != nil {
		return resource.Result{}, err
	}
	if request := groupUpdate(u); len(request) > 0 {
		request["applicationName"], request["currentDeploymentGroupName"] = u.Place.Parent, u.ID
		if err := send(ctx, r.UpdateDeploymentGroup, request); err != nil {
			return resource.Result{}, err
		}
	}
	return resource.Result{}, r.retag(ctx, groupARN(u.Place)+u.ID, u)
}

// groupUpdate gives the settings that UpdateDeploymentGroup has to be sent.
func groupUpdate(u resource.Update) resource.Document {
	const options = "blueGreenDeploymentConfig"
	defaults := platformDefaults(u.Live.Outputs.Text("computePlatform"))
	u.Changes = slices.DeleteFunc(slices.Clone(u.Changes), func(c resource.Change) bool { return c.Name == "tags" })
	for i, change := range u.Changes {
		if change.New == nil {
			u.Changes[i].New = defaults[change.Name]
		}
	}
	changes := func(name string) bool {
		_, changed := u.Change(name)
		return changed
	}
	// Idle options read as none, so a group that turns blue/green may never have been sent them.
	if changes("deploymentStyle") && !changes(options) && !u.Live.Properties.Has(options) && !lacks(u.Properties, options) {
		u.Changes = append(u.Changes, resource.Change{Name: options, New: u.Properties[options]})
	}
	// CodeDeploy wants the group to copy in the same call, and by now that may be a copy itself.
	if changes(options) && copiesGroup(u.Properties) && !changes("autoscalingGroups") {
		u.Changes = append(u.Changes, resource.Change{Name: "autoscalingGroups", New: u.Live.Properties["autoscalingGroups"]})
	}
	return deploymentGroup.Replacements(u)
}

func (k groups) Delete(ctx context.Context, ref resource.Ref) (resource.Result, error) {
	r, err := k.in(ctx, ref.Place)
	if err != nil {
		return resource.Result{}, err
	}
	_, err = r.DeleteDeploymentGroup(ctx, &sdk.DeleteDeploymentGroupInput{ApplicationName: &ref.Place.Parent, DeploymentGroupName: &ref.ID})
	return deleted(err)
}
