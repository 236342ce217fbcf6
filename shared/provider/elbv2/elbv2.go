// Package elbv2 manages the target groups of Elastic Load Balancing. Load balancers and listeners stay with the tools that own them.
package elbv2

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

// Kinds calls load when one of them first needs AWS settings.
func Kinds(load awsapi.ConfigLoader) []resource.Kind {
	session := awsapi.NewSession(load)
	return []resource.Kind{targetGroups{session, awsapi.NewClients(session, func(config aws.Config) *sdk.Client { return sdk.NewFromConfig(config) })}}
}

type targetGroups struct {
	session *awsapi.Session
	clients *awsapi.Clients[*sdk.Client]
}

// regional is Elastic Load Balancing in one region.
type regional struct{ *sdk.Client }

func (targetGroups) Declaration() *resource.Declaration { return targetGroup }

func (k targetGroups) Locate(ctx context.Context, config resource.Config, properties resource.Values) (resource.Place, error) {
	return k.session.Locate(ctx, resource.Config{"aws:region": cmp.Or(config["aws-native:region"], config["aws:region"])}, properties)
}

func (k targetGroups) in(ctx context.Context, place resource.Place) (regional, error) {
	client, err := k.clients.In(ctx, place.Region)
	return regional{client}, err
}

const (
	// settling is how long the service may take to see its own latest writes.
	settling = time.Minute
	// releasing is how long a listener's change may take to free a target group.
	releasing = 5 * time.Minute
)

func isMissing(err error) bool { return awsapi.HasCode(err, "TargetGroupNotFound") }

// send is for a write to a target group that should be there.
func send[Input, Output any](ctx context.Context, call func(context.Context, *Input, ...func(*sdk.Options)) (Output, error), doc resource.Document) error {
	_, err := awsapi.Send(ctx, call, doc)
	if isMissing(err) {
		return resource.Postpone(err, settling)
	}
	return err
}

// Create looks first, because CreateTargetGroup answers with someone else's group if that has the same name and settings.
func (k targetGroups) Create(ctx context.Context, place resource.Place, properties resource.Values) (resource.Result, error) {
	r, err := k.in(ctx, place)
	if err != nil {
		return resource.Result{}, err
	}
	name := properties.Text(groupName)
	switch namesakes, err := r.describe(ctx, []string{name}, byNames); {
	case err != nil:
		return resource.Result{}, resource.BeforeWrite(err)
	case len(namesakes) > 0: // It may be one that has just been deleted.
		return resource.Result{}, resource.Postpone(fmt.Errorf("a target group named %q exists already", name), settling)
	}
	doc := targetGroup.Encode(properties)
	delete(doc, targets)
	delete(doc, targetGroup.Property(attributes).Path)
	if resource.IsEmpty(doc["tags"]) {
		delete(doc, "tags")
	}
	out, err := awsapi.Send(ctx, r.CreateTargetGroup, doc)
	if err != nil {
		return resource.Result{}, err
	}
	if len(out.TargetGroups) != 1 {
		return resource.Result{}, errors.New("the answer from Elastic Load Balancing describes no target group")
	}
	made, err := decode(out.TargetGroups[0])
	if err != nil {
		return resource.Result{}, err
	}
	u := resource.Update{Ref: resource.Ref{ID: made.ID, Properties: properties}, Live: made}
	if err = r.syncAttributes(ctx, u); err == nil {
		err = r.syncTargets(ctx, u)
	}
	return resource.Result{ID: made.ID, Outputs: made.Outputs}, err
}

// Update changes targets last, so that those that come or go meet the new health check and draining time.
func (k targetGroups) Update(ctx context.Context, u resource.Update) (resource.Result, error) {
	r, err := k.in(ctx, u.Place)
	if err != nil {
		return resource.Result{}, err
	}
	for _, step := range []struct {
		names []string
		sync  func(context.Context, resource.Update) error
	}{
		{[]string{"tags"}, r.syncTags},
		{healthCheckNames, r.syncHealthCheck},
		{[]string{attributes}, r.syncAttributes},
		{[]string{targets}, r.syncTargets},
	} {
		if !slices.ContainsFunc(u.Changes, func(c resource.Change) bool { return slices.Contains(step.names, c.Name) }) {
			continue
		}
		if err := step.sync(ctx, u); err != nil {
			return resource.Result{}, err
		}
	}
	return resource.Result{}, nil
}

// syncTags removes first, to make room.
func (r regional) syncTags(ctx context.Context, u resource.Update) error {
	written, removed := awsapi.TagChanges(u)
	if len(removed) > 0 {
		if err := send(ctx, r.RemoveTags, resource.Document{"resourceArns": []string{u.ID}, "tagKeys": removed}); err != nil {
			return err
		}
	}
	if len(written) == 0 {
		return nil
	}
	return send(ctx, r.AddTags, resource.Document{"resourceArns": []string{u.ID}, "tags": written})
}

func (k targetGroups) Delete(ctx context.Context, ref resource.Ref) (resource.Result, error) {
	r, err := k.in(ctx, ref.Place)
	if err != nil {
		return resource.Result{}, err
	}
	switch _, err = awsapi.Send(ctx, r.DeleteTargetGroup, resource.Document{groupARN: ref.ID}); {
	case isMissing(err):
		err = nil
	case awsapi.HasCode(err, "ResourceInUse"):
		err = resource.Postpone(err, releasing)
	}
	return resource.Result{}, err
}
