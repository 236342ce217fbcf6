package codedeploy

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/codedeploy"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy/types"

	"github.com/specdrop/specdrop/shared/resource"
)

type configs struct{ service }

func (configs) Declaration() *resource.Declaration { return deploymentConfig }

func (k configs) Observe(ctx context.Context, q resource.Query) ([]resource.Live, error) {
	r, err := k.in(ctx, q.Place)
	if err != nil {
		return nil, err
	}
	return reader[types.DeploymentConfigInfo]{
		regional: r, declaration: deploymentConfig, arnPrefix: "deploymentconfig:",
		get: func(name string) (*types.DeploymentConfigInfo, error) {
			out, err := r.GetDeploymentConfig(ctx, &sdk.GetDeploymentConfigInput{DeploymentConfigName: &name})
			return orZero(out).DeploymentConfigInfo, err
		},
		identify: func(info *types.DeploymentConfigInfo) (string, time.Time) {
			return aws.ToString(info.DeploymentConfigName), aws.ToTime(info.CreateTime)
		},
	}.observe(ctx, q)
}

func (k configs) Create(ctx context.Context, place resource.Place, properties resource.Values) (resource.Result, error) {
	r, err := k.in(ctx, place)
	if err != nil {
		return resource.Result{}, err
	}
	return create(ctx, r.CreateDeploymentConfig, deploymentConfig, properties)
}

// Update can only refuse: every property is fixed.
func (configs) Update(_ context.Context, u resource.Update) (resource.Result, error) {
	return resource.Result{}, refuseFixed(u.Changes)
}

func (k configs) Delete(ctx context.Context, ref resource.Ref) (resource.Result, error) {
	r, err := k.in(ctx, ref.Place)
	if err != nil {
		return resource.Result{}, err
	}
	_, err = r.DeleteDeploymentConfig(ctx, &sdk.DeleteDeploymentConfigInput{DeploymentConfigName: &ref.ID})
	return deleted(err)
}
