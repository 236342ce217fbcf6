package autoscaling

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/specdrop/specdrop/shared/resource"
)

var warmPool = &resource.Declaration{
	Type:           "aws-native:autoscaling:WarmPool",
	Help:           "Instances that wait, already initialised, beside an Auto Scaling group. A group has one pool at most.",
	IDHelp:         "The group's name.",
	ParentProperty: groupName,
	Properties: []resource.Property{
		parentGroup(),
		count("minSize", "The fewest instances in the pool.").Or(0).Like(0, 1, 2),
		resets(resource.Int("maxGroupPreparedCapacity", "The most instances in the group and the pool together. The default is the group's `maxSize`.").
			AtLeast(-1).Like(-1, 2, 5), -1.0),
		choice[types.WarmPoolState]("poolState", "The state that instances wait in.").Or("Stopped"),
		resets(resource.Object("instanceReusePolicy", "What becomes of instances at scale-in.",
			resource.Bool("reuseOnScaleIn", "Whether they return to the pool.").Or(false),
		), map[string]any{"reuseOnScaleIn": false}),
	},
	SpecRules: []resource.SpecRule{checkPoolsGroup},
}

type warmPools struct{ service }

func (warmPools) Declaration() *resource.Declaration { return warmPool }

// findWarmPool gives a nil pool if the group has none. It reads one page of instances, which shows whether there are any.
func (r regional) findWarmPool(ctx context.Context, group string) (pool *types.WarmPoolConfiguration, occupied bool, err error) {
	out, err := r.DescribeWarmPool(ctx, &sdk.DescribeWarmPoolInput{AutoScalingGroupName: &group})
	if err != nil {
		return nil, false, unlessMissing(classifyRead(err))
	}
	if pool = out.WarmPoolConfiguration; pool == nil || *pool == (types.WarmPoolConfiguration{}) {
		return nil, false, nil
	}
	return pool, len(out.Instances) > 0 || aws.ToString(out.NextToken) != "", nil
}

func (k warmPools) Observe(ctx context.Context, q resource.Query) ([]resource.Live, error) {
	r, err := k.in(ctx, q.Place)
	if err != nil {
		return nil, err
	}
	return r.observeWarmPool(ctx, q.Place.Parent)
}

func (r regional) observeWarmPool(ctx context.Context, group string) ([]resource.Live, error) {
	pool, _, err := r.findWarmPool(ctx, group)
	if pool == nil || pool.Status == types.WarmPoolStatusPendingDelete {
		return nil, err
	}
	live, err := decode(warmPool, pool, resource.Document{groupName: group})
	live.ID = group
	return []resource.Live{live}, err
}

func (k warmPools) Create(ctx context.Context, place resource.Place, properties resource.Values) (resource.Result, error) {
	r, err := k.in(ctx, place)
	if err != nil {
		return resource.Result{}, err
	}
	pool, _, err := r.findWarmPool(ctx, place.Parent)
	if err != nil {
		return resource.Result{}, unstarted(err)
	}
	if pool != nil && pool.Status == types.WarmPoolStatusPendingDelete {
		return resource.Result{}, resource.Postpone(fmt.Errorf("an earlier warm pool of %q is still being deleted", place.Parent), 0)
	}
	if err := send(ctx, r.PutWarmPool, warmPool.Encode(properties.With(resource.Values{groupName: place.Parent}))); err != nil {
		return resource.Result{}, err
	}
	return resource.Result{ID: place.Parent}, nil
}

func (k warmPools) Update(ctx context.Context, u resource.Update) (resource.Result, error) {
	r, err := k.in(ctx, u.Place)
	if err != nil {
		return resource.Result{}, err
	}
	doc := warmPool.Encode(u.Live.Properties.With(u.Properties))
	maps.Copy(doc, warmPool.Replacements(u))
	doc[groupName] = u.ID
	return resource.Result{}, send(ctx, r.PutWarmPool, doc)
}

func (k warmPools) Delete(ctx context.Context, ref resource.Ref) (resource.Result, error) {
	return k.startDrain(ctx, ref, regional.drainWarmPool)
}

func (k warmPools) Follow(ctx context.Context, ref resource.Ref, op resource.Operation) (resource.Progress, error) {
	return k.followDrain(ctx, ref, op.Verb, regional.drainWarmPool)
}

func (r regional) drainWarmPool(ctx context.Context, group string) (string, error) {
	const deletion, emptying = "the warm pool to be deleted", "the warm pool to empty"
	switch pool, occupied, err := r.findWarmPool(ctx, group); {
	case pool == nil:
		return "", err
	case pool.Status == types.WarmPoolStatusPendingDelete && !occupied:
		return deletion, nil
	case pool.Status == types.WarmPoolStatusPendingDelete: // It takes no more changes, and goes once it is empty.
	case !occupied:
		return deletion, send(ctx, r.DeleteWarmPool, resource.Document{groupName: group})
	case aws.ToInt32(pool.MinSize) > 0 || pool.MaxGroupPreparedCapacity == nil || *pool.MaxGroupPreparedCapacity != 0:
		return emptying, send(ctx, r.PutWarmPool, resource.Document{groupName: group, "minSize": 0, "maxGroupPreparedCapacity": 0, "poolState": pool.PoolState})
	}
	warm, err := r.allWarmInstances(ctx, group)
	return cmp.Or(awaitedPerson(warm), emptying), err
}

func (r regional) allWarmInstances(ctx context.Context, group string) ([]types.Instance, error) {
	input := &sdk.DescribeWarmPoolInput{AutoScalingGroupName: &group}
	return collect(ctx, r.DescribeWarmPool, input, &input.NextToken,
		func(page *sdk.DescribeWarmPoolOutput) ([]types.Instance, *string) {
			return page.Instances, page.NextToken
		})
}
