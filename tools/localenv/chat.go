package main

import (
	"context"
	"encoding/json"
	"strings"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/tests/rig"
)

// chatName is that of the topic for Amazon Q, and of the queue that reads it in Amazon Q's place.
const chatName = stackName + "-chat"

func provisionChat(ctx context.Context, cfg awssdk.Config) (topicARN string, err error) {
	if _, err := sqs.NewFromConfig(cfg).CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: new(chatName)}); err != nil {
		return "", err
	}
	topics := sns.NewFromConfig(cfg)
	topic, err := topics.CreateTopic(ctx, &sns.CreateTopicInput{Name: new(chatName)})
	if err != nil {
		return "", err
	}
	_, err = topics.Subscribe(ctx, &sns.SubscribeInput{TopicArn: topic.TopicArn, Protocol: new("sqs"), Endpoint: new(rig.ARN("sqs", chatName))})
	return *topic.TopicArn, err
}

func (s *session) showChat(ctx context.Context) error {
	notices, err := rig.TakeNotices(ctx, aws.NewQueue(rig.ConfigFor(s.env.URL), s.env.URL+"/"+rig.Account+"/"+chatName))
	if err == nil && len(notices) == 0 {
		s.say("There is none: these results are no news, or have been sent before.")
	}
	for _, notice := range notices {
		var message struct {
			Content struct{ Title, Description string }
		}
		if err := json.Unmarshal([]byte(notice.Body), &message); err != nil {
			return err
		}
		s.say("%s", message.Content.Title)
		for line := range strings.Lines(message.Content.Description) {
			s.say("  %s", line)
		}
	}
	return err
}
