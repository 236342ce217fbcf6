// Package lookup answers the data sources that package spec/datasource declares, through the AWS SDKs.
package lookup

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec/datasource"
)

// query is one look-up, with its region filled in.
type query struct {
	resource.Values
	region string
}

// results are under the names that the data source declares. No list or map in them is nil.
type results map[string]any

type answerer func(context.Context, query) (results, error)

type lookUps struct {
	others    platform.LookUps
	session   *awsapi.Session
	answerers map[*datasource.Source]answerer
}

// New answers the data sources in the account that load reaches, and leaves parameters and secrets to others.
func New(load awsapi.ConfigLoader, others platform.LookUps) platform.LookUps {
	session := awsapi.NewSession(load)
	compute, identity := clients(session, newEC2API), clients(session, newIAMAPI)
	return &lookUps{others, session, map[*datasource.Source]answerer{
		datasource.Image:             through(compute, getImage),
		datasource.Subnets:           through(compute, getSubnets),
		datasource.SecurityGroup:     through(compute, getSecurityGroup),
		datasource.SecurityGroups:    through(compute, getSecurityGroups),
		datasource.VPC:               through(compute, getVPC),
		datasource.AvailabilityZones: through(compute, getAvailabilityZones),
		datasource.Role:              through(identity, getRole),
		datasource.InstanceProfile:   through(identity, getInstanceProfile),
		datasource.TargetGroup:       through(clients(session, elb.NewFromConfig), getTargetGroup),
		datasource.Topic:             through(clients(session, sns.NewFromConfig), getTopic),
		datasource.Export:            through(clients(session, newStacksAPI), getExport),
		datasource.CallerIdentity:    through(clients(session, sts.NewFromConfig), getCallerIdentity),
		datasource.Region:            getRegion,
	}}
}

// clients retry as the SDK does by default. A read is safe to repeat, and one that fails makes the spec wait a minute.
func clients[Client, Options any](session *awsapi.Session, build func(aws.Config, ...func(*Options)) Client) *awsapi.Clients[Client] {
	return awsapi.NewClients(session, func(config aws.Config) Client {
		config.Retryer = nil
		return build(config)
	})
}

func through[Client any](clients *awsapi.Clients[Client], get func(context.Context, Client, query) (results, error)) answerer {
	return func(ctx context.Context, q query) (results, error) {
		client, err := clients.In(ctx, q.region)
		if err != nil {
			return nil, err
		}
		return get(ctx, client, q)
	}
}

func (u *lookUps) Read(ctx context.Context, l platform.LookUp) (platform.Found, error) {
	source := datasource.Find(l.Source)
	if source == nil {
		return u.others.Read(ctx, l)
	}
	place, err := u.session.Locate(ctx, resource.Config{"aws:region": l.Region}, nil)
	if err != nil {
		return platform.Found{}, err
	}
	q := query{region: place.Region}
	if err := json.Unmarshal([]byte(l.Arguments), &q.Values); err != nil {
		return platform.Found{}, fmt.Errorf("%w: its arguments: %w", platform.ErrInvalid, err)
	}
	found, err := u.answerers[source](ctx, q)
	if err != nil {
		return platform.Found{}, explain(err, source, q)
	}
	if !source.Global && found["region"] == nil {
		found["region"] = q.region
	}
	encoded, err := json.Marshal(found)
	return platform.Found{Value: string(encoded)}, err
}
