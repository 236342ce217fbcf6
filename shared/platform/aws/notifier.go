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
	if _, err := n.client.Publish(ctx, in); err != nil {
		return fmt.Errorf("publish to topic %s: %w", n.topic, err)
	}
	return nil
}
