package aws

import (
	"context"
	"fmt"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sns/types"

	"github.com/specdrop/specdrop/shared/platform"
)

type notifier struct {
	client *sns.Client
	topic  string
}

func NewNotifier(cfg awssdk.Config, topicARN string) platform.Notifier {
	return notifier{client: sns.NewFromConfig(cfg), topic: topicARN}
}

func (n notifier) Publish(ctx context.Context, notice platform.Notice) error {
	notice, err := notice.Clean()
	if err != nil {
		return err
	}
	in := &sns.PublishInput{TopicArn: &n.topic, Message: &notice.Body}
	if notice.Subject != "" {
		in.Subject = &notice.Subject
	}
	if len(notice.Attributes) > 0 {
		in.MessageAttributes = map[string]types.MessageAttributeValue{}
	}
	for name, value := range notice.Attributes {
		in.MessageAttributes[name] = types.MessageAttributeValue{DataType: new("String"), StringValue: &value}
	}
	return publish(ctx, n.client, in)
}

// Publish sends a message as it is to a topic in any region.
func Publish(ctx context.Context, cfg awssdk.Config, topicARN, message string) error {
	return PublishAs(ctx, cfg, topicARN, message, "")
}

// PublishAs names the sender, if there is one, in the attribute "actor". A stack that knows no such attribute passes over it, where it would refuse a field.
func PublishAs(ctx context.Context, cfg awssdk.Config, topicARN, message, actor string) error {
	in := &sns.PublishInput{TopicArn: &topicARN, Message: &message}
	if actor != "" {
		in.MessageAttributes = map[string]types.MessageAttributeValue{"actor": {DataType: awssdk.String("String"), StringValue: &actor}}
	}
	return publish(ctx, sns.NewFromConfig(cfg), in)
}

func publish(ctx context.Context, client *sns.Client, in *sns.PublishInput) error {
	if _, err := client.Publish(ctx, in, func(o *sns.Options) { o.Region = regionOf(*in.TopicArn, o.Region) }); err != nil {
		return fmt.Errorf("publish to topic %s: %w", *in.TopicArn, err)
	}
	return nil
}
