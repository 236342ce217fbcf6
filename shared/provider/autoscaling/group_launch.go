package autoscaling

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/specdrop/specdrop/shared/resource"
)

// launchOf copies a group's launch template or mixed instances policy, and
// points at each template specification in the copy.
func launchOf(properties resource.Values) (launch resource.Values, specifications []resource.Values) {
	var duplicate func(value any) any
	duplicate = func(value any) any {
		switch v := value.(type) {
		case []any:
			list := make([]any, len(v))
			for i, item := range v {
				list[i] = duplicate(item)
			}
			return list
		case map[string]any:
			block := make(map[string]any, len(v))
			for name, field := range v {
				block[name] = duplicate(field)
			}
			if block[templateID] != nil || block[templateName] != nil {
				specifications = append(specifications, block)
			}
			return block
		}
		return value
	}
	launch = resource.Values{}
	for _, name := range []string{launchTemplate, mixedPolicy} {
		if properties.Has(name) {
			launch[name] = duplicate(properties[name])
		}
	}
	return launch, specifications
}

func isAlias(specification resource.Values) bool {
	return strings.HasPrefix(specification.Text("version"), "$")
}

func usesAlias(properties resource.Values) bool {
	_, specifications := launchOf(properties)
	return slices.ContainsFunc(specifications, isAlias)
}

// withoutAliases gives the launch settings with $Latest and $Default left open.
func withoutAliases(properties resource.Values) resource.Values {
	launch, specifications := launchOf(properties)
	for _, s := range specifications {
		if isAlias(s) {
			delete(s, "version")
		}
	}
	return launch
}

// hasLaunch reports whether live has the launch settings of desired.
func hasLaunch(live, desired resource.Values) bool {
	for name, value := range withoutAliases(desired) {
		if !satisfies(*group.Property(name), value, live[name]) {
			return false
		}
	}
	return true
}

// resolveLaunch gives the launch settings as they are sent. Versions are
// numbers, because a refresh cannot roll back to an alias.
func (r regional) resolveLaunch(ctx context.Context, properties resource.Values) (resource.Values, error) {
	launch, specifications := launchOf(properties)
	for _, s := range specifications {
		nameOnce(s)
		if !isAlias(s) {
			continue
		}
		version, err := r.ec2.version(ctx, s)
		if err != nil {
			return nil, fmt.Errorf("resolving %s: %w", s.Text("version"), classify(err))
		}
		s["version"] = versionText(version.VersionNumber)
	}
	return launch, nil
}

// nameOnce leaves a specification its id alone. One that was read back has the name too, and the API takes one.
func nameOnce(specification resource.Values) {
	if specification.Has(templateID) {
		delete(specification, templateName)
	}
}

// launchToSave gives the launch settings that an update sends. What the group has saved is what a refresh rolls
// back to, so before a roll they travel in the refresh. A group without instances takes them now, as it may be about to launch.
func (r regional) launchToSave(ctx context.Context, u resource.Update) (resource.Values, error) {
	if u.WillRoll {
		g, err := r.needGroup(ctx, u.ID)
		if err != nil {
			return nil, err
		}
		if hasInstances(g) {
			return r.resetsBeforeRoll(ctx, u)
		}
	}
	launch, err := r.resolveLaunch(ctx, u.Properties)
	if err != nil {
		return nil, err
	}
	e, err := r.editPolicy(ctx, launch, u.Live.Properties, u.Previous...)
	return e.complete(launch, true), err
}

// resetsBeforeRoll sends the distribution ahead if the spec has removed a part of it,
// since the refresh would take that part for someone else's, and keep it.
func (r regional) resetsBeforeRoll(ctx context.Context, u resource.Update) (resource.Values, error) {
	e := policyEditOf(u.Properties, u.Live.Properties, u.Previous...)
	if e.desired == nil || e.live == nil || len(e.resets()) == 0 {
		return nil, nil
	}
	ahead := e.desired.With(resource.Values{launchTemplate: e.live[launchTemplate]})
	e, err := r.editPolicy(ctx, resource.Values{mixedPolicy: map[string]any(ahead)}, u.Live.Properties, u.Previous...)
	if err != nil {
		return nil, err
	}
	return resource.Values{mixedPolicy: map[string]any{distribution: e.distribution()}}, nil
}

func launchDocument(launch resource.Values) resource.Document {
	return resource.EncodeFields([]resource.Property{*group.Property(launchTemplate), *group.Property(mixedPolicy)}, launch)
}

// saveLaunch gives the group launch settings for its next instances, and replaces none.
func (r regional) saveLaunch(ctx context.Context, name string, launch resource.Values) error {
	doc := launchDocument(launch)
	doc[groupName] = name
	return send(ctx, r.UpdateAutoScalingGroup, doc)
}

// staying are the instances that are not on their way out.
func staying(g *types.AutoScalingGroup) []types.Instance {
	return slices.DeleteFunc(slices.Clone(g.Instances), isLeaving)
}

func hasInstances(g *types.AutoScalingGroup) bool {
	return len(staying(g)) > 0 || aws.ToInt32(g.WarmPoolSize) > 0
}

func isLeaving(instance types.Instance) bool {
	return strings.HasPrefix(strings.TrimPrefix(string(instance.LifecycleState), "Warmed:"), "Terminat")
}

// pinSaved replaces the aliases that someone else saved on a group, so that a refresh can roll back.
// By now an alias may mean the very version that is on trial, so what the instances run comes first.
func (r regional) pinSaved(ctx context.Context, g *types.AutoScalingGroup, saved resource.Values) error {
	launch, specifications := launchOf(saved)
	for _, s := range slices.DeleteFunc(specifications, func(s resource.Values) bool { return !isAlias(s) }) {
		running, most := map[string]int{}, 0
		for _, instance := range staying(g) {
			if from := originOf(instance); from[templateID] == s[templateID] {
				version := from.Text("version")
				if running[version]++; running[version] > most {
					s["version"], most = version, running[version]
				}
			}
		}
	}
	launch, err := r.resolveLaunch(ctx, launch)
	if err != nil {
		return err
	}
	e, err := r.editPolicy(ctx, launch, saved)
	if err != nil {
		return err
	}
	return r.saveLaunch(ctx, aws.ToString(g.AutoScalingGroupName), e.complete(launch, true))
}

// originOf is the template specification that an instance came from, or nil.
func originOf(instance types.Instance) resource.Values {
	if instance.LaunchTemplate == nil {
		return nil
	}
	return resource.Values{
		templateID: aws.ToString(instance.LaunchTemplate.LaunchTemplateId), "version": aws.ToString(instance.LaunchTemplate.Version),
	}
}
