// Package autoscaling manages EC2 Auto Scaling groups, their parts, and the
// launch templates and launch configurations that they start instances from.
package autoscaling

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

// Kinds calls load when one of them first needs AWS settings.
func Kinds(load awsapi.ConfigLoader) []resource.Kind {
	session := awsapi.NewSession(load)
	s := service{session, awsapi.NewClients(session, func(config aws.Config) regional {
		return regional{sdk.NewFromConfig(config), newTemplateAPI(config)}
	})}
	return []resource.Kind{
		groups{s}, templates{s}, configurations{s}, warmPools{s},
		parts{s, hookCalls}, parts{s, policyCalls}, parts{s, actionCalls},
	}
}

// service is what the kinds share.
type service struct {
	session *awsapi.Session
	clients *awsapi.Clients[regional]
}

// regional is Auto Scaling and EC2 in one region.
type regional struct {
	*sdk.Client
	ec2 templateAPI
}

func (s service) Locate(ctx context.Context, config resource.Config, properties resource.Values) (resource.Place, error) {
	return s.session.Locate(ctx, resource.Config{"aws:region": cmp.Or(config["aws-native:region"], config["aws:region"])}, properties)
}

func (s service) in(ctx context.Context, place resource.Place) (regional, error) {
	return s.clients.In(ctx, place.Region)
}

// operation is a method of an SDK's client.
type operation[Input, Output, Options any] = func(context.Context, *Input, ...func(*Options)) (Output, error)

// ask makes a write whose input is a document in the API's shape.
func ask[Input, Output, Options any](ctx context.Context, call operation[Input, Output, Options], doc resource.Document) (Output, error) {
	var input Input
	if err := doc.Fill(&input); err != nil {
		var none Output
		return none, err
	}
	output, err := call(ctx, &input)
	return output, classify(err)
}

// send is ask for a write whose answer holds nothing of use.
func send[Input, Output, Options any](ctx context.Context, call operation[Input, Output, Options], doc resource.Document) error {
	_, err := ask(ctx, call, doc)
	return err
}

// collect reads every page: a short one does not mean the end. token points into the input.
func collect[Input, Output, Options, Item any](
	ctx context.Context, call operation[Input, Output, Options], input *Input, token **string, open func(Output) ([]Item, *string),
) ([]Item, error) {
	var all []Item
	for {
		output, err := call(ctx, input)
		if err != nil {
			return nil, classifyRead(err)
		}
		var items []Item
		items, *token = open(output)
		if all = append(all, items...); aws.ToString(*token) == "" {
			return all, nil
		}
	}
}

// largestBatch is how many names a describe call takes.
const largestBatch = 50

// asked lists what a query wants, for the types whose id is their name.
func asked(q resource.Query) []string { return distinct(slices.Concat(q.IDs, q.Names)) }

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// without lists the texts that are not among others.
func without(texts, others []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return slices.Contains(others, text) })
}

// decode reads an SDK's struct, and more beside it, as an object whose id is its name.
func decode(d *resource.Declaration, sdkValue any, more resource.Document) (resource.Live, error) {
	doc, err := resource.DocumentOf(sdkValue)
	if err != nil {
		return resource.Live{}, err
	}
	maps.DeleteFunc(doc, func(_ string, value any) bool { return value == "" }) // How Auto Scaling says "not set".
	maps.Copy(doc, more)
	var live resource.Live
	live.Properties, live.Outputs = d.Decode(doc)
	live.Undeclared = undeclared(slices.Concat(d.Properties, d.Outputs), map[string]any(doc), "")
	live.Name = live.Properties.Text(d.NameProperty)
	live.ID = live.Name
	return live, nil
}

const (
	// propagation is how long IAM, an attachment or a repointed group may take to catch up.
	propagation = 5 * time.Minute
	// settling is how long the services may take to see their own latest writes.
	settling = time.Minute
)

// classify is for writes. A role that is simply wrong gives the same error as a new one.
func classify(err error) error {
	switch err = awsapi.Classify(err); {
	case isBusy(err), complains(err, "active instance refresh"):
		return resource.Postpone(err, 0)
	case complains(err, "invalid iam instance profile", "invalid iaminstanceprofile", "unable to publish test message", "target group not attached"):
		return resource.Postpone(err, propagation)
	case isMissing(err):
		return resource.Postpone(err, settling)
	}
	return err
}

// classifyRead marks a denial as that of a read, so that it does not use up the patience of a write that the read is part of.
func classifyRead(err error) error {
	if err = awsapi.Classify(err); resource.Classify(err).Denied {
		return resource.BeforeWrite(err)
	}
	return err
}

func isBusy(err error) bool {
	return awsapi.HasCode(err, "ResourceInUse", "ScalingActivityInProgress", "ResourceContention", "InstanceRefreshInProgress")
}

// isMissing has to read Auto Scaling's words, as it has no code for this.
func isMissing(err error) bool {
	return complains(err, "not found", "does not exist", "no lifecycle hook found", "no warm pool found") || awsapi.HasCode(err,
		"InvalidLaunchTemplateId.NotFound", "InvalidLaunchTemplateName.NotFoundException", noVersion)
}

// complains reports a ValidationError that has one of the phrases, which are in lower case.
func complains(err error, phrases ...string) bool {
	return awsapi.HasCode(err, "ValidationError") &&
		slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(err.Error()), phrase) })
}

func unlessMissing(err error) error {
	if isMissing(err) {
		return nil
	}
	return err
}
