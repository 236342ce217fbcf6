package autoscaling

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

// refreshPlan is what is known of a roll before its refresh is asked for.
type refreshPlan struct {
	resource.RollRef
	group *types.AutoScalingGroup
	// saved holds the group's live properties, and launch the settings to refresh to, if any travel in the refresh.
	saved, launch resource.Values
}

func (k groups) StartRoll(ctx context.Context, ref resource.RollRef) (string, error) {
	r, err := k.in(ctx, ref.Place)
	if err != nil {
		return "", err
	}
	plan, err := r.planRefresh(ctx, ref)
	if err != nil {
		return "", unstarted(err)
	}
	if err := r.prepareRefresh(ctx, plan); err != nil {
		return "", err
	}
	started, err := ask(ctx, r.StartInstanceRefresh, plan.request())
	if isRefusal := awsapi.HasCode(err, "ValidationError") && resource.Classify(err).Class == resource.Refused; isRefusal {
		return r.refreshParameter(ctx, plan, err)
	}
	if err != nil {
		return "", err
	}
	return aws.ToString(started.InstanceRefreshId), nil
}

func (r regional) planRefresh(ctx context.Context, ref resource.RollRef) (refreshPlan, error) {
	g, err := r.needGroup(ctx, ref.ID)
	if err != nil {
		return refreshPlan{}, err
	}
	live, err := decodeGroup(*g, nil)
	if err != nil {
		return refreshPlan{}, resource.Refuse(err)
	}
	launch, err := r.resolveLaunch(ctx, carried(ref))
	if err != nil {
		return refreshPlan{}, err
	}
	e, err := r.editPolicy(ctx, launch, live.Properties)
	// A command changes nothing that the spec says, so overrides that the spec lacks are someone else's.
	return refreshPlan{ref, g, live.Properties, e.complete(launch, ref.Commanded)}, err
}

// prepareRefresh saves the launch settings on the group where no instance needs replacing, and says so in its error.
func (r regional) prepareRefresh(ctx context.Context, p refreshPlan) (err error) {
	var needless error
	switch {
	case !hasInstances(p.group) && aws.ToInt32(p.group.DesiredCapacity) == 0:
		needless = resource.ErrNothingToRoll
	case !hasInstances(p.group):
		needless = resource.ErrNeedsCapacity
		if cause := r.explainedHealth(ctx, p.group).Cause; cause != "" {
			needless = fmt.Errorf("%w: %s", needless, cause)
		}
	case !p.Commanded:
		current, err := r.runsAlready(ctx, p.group, p.saved, p.launch)
		if err != nil {
			return unstarted(err)
		}
		if current {
			needless = resource.ErrAlreadyRolled
		}
	}
	switch {
	case needless != nil && !isSaved(p.saved, p.launch):
		err = r.saveLaunch(ctx, p.ID, p.launch)
	case needless == nil && len(p.launch) > 0 && p.Policy.IsTrue(autoRollback) && usesAlias(p.saved):
		err = r.pinSaved(ctx, p.group, p.saved)
	}
	return cmp.Or(unstarted(err), needless)
}

// isSaved reports whether saving the launch settings would change nothing.
func isSaved(live, launch resource.Values) bool {
	sent, err := decode(group, launchDocument(launch), nil)
	return err == nil && hasLaunch(live, sent.Properties)
}

func (p refreshPlan) request() resource.Document {
	preferences := resource.EncodeFields(instanceRefresh.Fields, p.Policy)
	doc := resource.Document{groupName: p.ID, "preferences": preferences}
	if len(p.launch) > 0 {
		doc["desiredConfiguration"] = launchDocument(p.launch)
	} else { // A roll that is still owed keeps its policy, even if the group has gone over to a launch configuration.
		delete(preferences, autoRollback)
	}
	if len(p.launch) == 0 || p.Commanded {
		delete(preferences, skipMatching)
	}
	if p.IgnoreAlarms {
		delete(preferences, refreshAlarms)
	}
	if p.Policy.Text(strategy) == rootVolumes && p.changesOnlyImages() {
		doc[strategy] = rootVolumes
	}
	return doc
}

// changesOnlyImages reports whether new root volumes are all that the instances need, and every override has an image for one.
func (p refreshPlan) changesOnlyImages() bool {
	rest, _ := launchOf(p.launch)
	delete(rest.Block(mixedPolicy), distribution)
	for _, override := range overridesOf(rest) {
		if !override.Has("imageId") {
			return false
		}
		delete(override, "imageId")
	}
	return len(overridesOf(rest)) > 0 && hasLaunch(p.saved, rest) && p.runsSavedTemplates()
}

// runsSavedTemplates is false if an instance is from another template version, which Auto Scaling gives no new root volume.
func (p refreshPlan) runsSavedTemplates() bool {
	_, saved := launchOf(p.saved)
	return !slices.ContainsFunc(staying(p.group), func(instance types.Instance) bool {
		origin := originOf(instance)
		return !slices.ContainsFunc(saved, func(s resource.Values) bool {
			return s[templateID] == origin[templateID] && s["version"] == origin["version"]
		})
	})
}

// refreshParameter answers a refusal. By the user guide, no settings can travel in the refresh of a group whose image
// is a Systems Manager parameter, so they are saved first. That would leave autoRollback nothing to return to.
func (r regional) refreshParameter(ctx context.Context, p refreshPlan, refusal error) (string, error) {
	if len(p.launch) == 0 || p.Policy.IsTrue(autoRollback) {
		return "", refusal
	}
	if uses, err := r.usesParameter(ctx, p.saved, p.launch); err != nil || !uses {
		return "", cmp.Or(unstarted(err), refusal)
	}
	if err := r.saveLaunch(ctx, p.ID, p.launch); err != nil {
		return "", unstarted(err)
	}
	if uses, err := r.usesParameter(ctx, p.launch); err != nil {
		return "", unstarted(err)
	} else if uses { // Otherwise the parameter has gone now, and the refresh can say what it brings.
		p.launch = nil
	}
	started, err := ask(ctx, r.StartInstanceRefresh, p.request())
	if err != nil {
		return "", err
	}
	return aws.ToString(started.InstanceRefreshId), nil
}

func (r regional) usesParameter(ctx context.Context, launches ...resource.Values) (bool, error) {
	contents := r.ec2.contents()
	for _, launch := range launches {
		_, specifications := launchOf(launch)
		for _, s := range specifications {
			if from, err := contents(ctx, s); err != nil || from.fromParameter {
				return from.fromParameter, err
			}
		}
	}
	return false, nil
}

// savedParameterLaunch gives a group's properties if its image is a parameter, and else nil.
// They are then what a refresh of ours brings, though it has no desired configuration.
func (r regional) savedParameterLaunch(ctx context.Context, name string) (resource.Values, error) {
	g, err := r.needGroup(ctx, name)
	if err != nil {
		return nil, err
	}
	live, err := decodeGroup(*g, nil)
	if err != nil {
		return nil, err
	}
	if uses, err := r.usesParameter(ctx, live.Properties); !uses {
		return nil, err
	}
	return live.Properties, nil
}
