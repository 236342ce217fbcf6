package autoscaling

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/specdrop/specdrop/shared/resource"
)

// runsAlready reports whether a refresh would only swap healthy instances for
// their like, as when a template returns to its earlier content in a new version.
func (r regional) runsAlready(ctx context.Context, g *types.AutoScalingGroup, saved, launch resource.Values) (bool, error) {
	if len(launch) == 0 {
		return false, nil
	}
	contents := r.ec2.contents()
	wanted, err := byContent(ctx, contents, launch)
	if err != nil {
		return false, err
	}
	if have, err := byContent(ctx, contents, saved); err != nil || !reflect.DeepEqual(wanted, have) {
		return false, err
	}
	variants, err := variantsOf(ctx, contents, launch)
	if err != nil {
		return false, err
	}
	warm, err := r.warmInstances(ctx, g)
	if err != nil {
		return false, err
	}
	for _, instance := range slices.Concat(staying(g), warm) {
		origin := originOf(instance)
		if origin == nil || !isHealthy(instance) {
			return false, nil
		}
		from, err := contents(ctx, origin)
		if err != nil || !slices.ContainsFunc(variants, func(v content) bool { return v.data == from.data && v.fits(instance, from) }) {
			return false, err
		}
	}
	if slices.ContainsFunc(g.Instances, func(i types.Instance) bool { return strings.HasPrefix(string(i.LifecycleState), "Pending") }) {
		return false, resource.Postpone(errors.New("instances with the new settings have not come into service"), time.Hour)
	}
	return true, nil
}

// warmInstances are those of the warm pool that are not on their way out.
func (r regional) warmInstances(ctx context.Context, g *types.AutoScalingGroup) ([]types.Instance, error) {
	if aws.ToInt32(g.WarmPoolSize) == 0 {
		return nil, nil
	}
	warm, err := r.allWarmInstances(ctx, aws.ToString(g.AutoScalingGroupName))
	return slices.DeleteFunc(warm, isLeaving), err
}

// byContent gives what a group launches, with each template's content in place of its name and version.
func byContent(ctx context.Context, contents contentReader, properties resource.Values) (resource.Values, error) {
	launch, specifications := launchOf(properties)
	delete(launch.Block(mixedPolicy), distribution)
	for _, s := range specifications {
		from, err := contents(ctx, s)
		if err != nil {
			return nil, err
		}
		clear(s)
		s[templateName] = from.data
	}
	asRead, _ := group.Decode(group.Encode(launch))
	return asRead, nil
}

// variantsOf lists the instances that launch settings can give. It leaves out an
// override that chooses by attributes, as an instance does not show whether it meets them.
func variantsOf(ctx context.Context, contents contentReader, launch resource.Values) ([]content, error) {
	base, choices := launch.Block(launchTemplate), []resource.Values{{}}
	if mixed := launch.Block(mixedPolicy).Block(launchTemplate); mixed != nil {
		base = mixed.Block(specification)
		if given := mixed.Blocks(overrides); len(given) > 0 {
			choices = given
		}
	}
	var variants []content
	for _, override := range choices {
		if override.Has("instanceRequirements") {
			continue
		}
		source := base
		if override.Has(specification) {
			source = override.Block(specification)
		}
		variant, err := contents(ctx, source)
		if err != nil {
			return nil, err
		}
		variant.instanceType = cmp.Or(override.Text("instanceType"), variant.instanceType)
		variant.image = cmp.Or(override.Text("imageId"), variant.image)
		variants = append(variants, variant)
	}
	return variants, nil
}

// fits compares what an override can change, as an instance names its template but not its override.
// It shows an image only if that is not the one of the version that it came from.
func (c content) fits(instance types.Instance, from content) bool {
	return (c.instanceType == "" || c.instanceType == cmp.Or(aws.ToString(instance.InstanceType), from.instanceType)) &&
		(c.image == "" || c.image == cmp.Or(aws.ToString(instance.ImageId), from.image))
}
