package infra

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/jsii-runtime-go"
)

// topics are the ways in. SNS names no sender, so who may publish to each decides who may do what.
type topics struct{ commands, approvals, events awssns.Topic }

func (t topics) settings() map[string]*string {
	return map[string]*string{
		"SPECDROP_COMMAND_TOPIC":  t.commands.TopicArn(),
		"SPECDROP_APPROVAL_TOPIC": t.approvals.TopicArn(),
		"SPECDROP_EVENTS_TOPIC":   t.events.TopicArn(),
	}
}

func (s *Specdrop) addTrigger(props Props) {
	s.topics = topics{newTopic(s.scope, "Commands"), newTopic(s.scope, "Approvals"), newTopic(s.scope, "Events")}
	s.topics.events.AddToResourcePolicy(serviceMay("cloudwatch", "sns:Publish", s.topics.events.TopicArn(),
		condition("StringEquals", "aws:SourceAccount", awscdk.Aws_ACCOUNT_ID())))

	settings := s.topics.settings()
	maps.Copy(settings, s.intakeSettings())
	trigger, deadLetters := s.newEntryFunction("Trigger", props.BuildDir, 60, settings)
	trigger.setIfGiven("SPECDROP_EXTRA_TOPICS", strings.Join(props.ExtraTopicARNs, ","))
	s.allowIntake(trigger)

	s.subscribeOwnTopics(trigger, deadLetters)
	for _, arn := range props.ExtraTopicARNs {
		// Named by its topic: were it by its place, editing the list would end subscriptions that stay in it.
		hash := sha256.Sum256(fmt.Append(nil, awscdk.Stack_Of(s.scope).Resolve(arn)))
		if id := fmt.Sprintf("Extra%x", hash[:6]); s.scope.Node().TryFindChild(jsii.String(id+"Permission")) == nil {
			s.subscribe(trigger, id, &arn).SetRegion(regionOf(arn))
		}
	}
}

func (s *Specdrop) subscribeOwnTopics(trigger function, deadLetters awssqs.Queue) {
	var arns []*string
	for _, topic := range []awssns.Topic{s.topics.commands, s.topics.approvals, s.topics.events} {
		subscription := s.subscribe(trigger, *topic.Node().Id(), topic.TopicArn())
		subscription.SetRedrivePolicy(map[string]any{"deadLetterTargetArn": deadLetters.QueueArn()})
		arns = append(arns, topic.TopicArn())
	}
	deadLetters.AddToResourcePolicy(serviceMay("sns", "sqs:SendMessage", deadLetters.QueueArn(), condition("ArnEquals", "aws:SourceArn", arns)))
}

func (s *Specdrop) subscribe(trigger function, id string, topicARN *string) awssns.CfnSubscription {
	permission := awslambda.NewCfnPermission(s.scope, jsii.String(id+"Permission"), &awslambda.CfnPermissionProps{
		Action: jsii.String("lambda:InvokeFunction"), FunctionName: trigger.FunctionArn(),
		Principal: jsii.String("sns.amazonaws.com"), SourceArn: topicARN,
	})
	subscription := awssns.NewCfnSubscription(s.scope, jsii.String(id+"Subscription"), &awssns.CfnSubscriptionProps{
		Protocol: jsii.String("lambda"), Endpoint: trigger.FunctionArn(), TopicArn: topicARN,
	})
	subscription.Node().AddDependency(permission)
	return subscription
}

func regionOf(arn string) *string {
	if *awscdk.Token_IsUnresolved(&arn) {
		return awscdk.Fn_Select(jsii.Number(3), awscdk.Fn_Split(jsii.String(":"), &arn, nil))
	}
	if parts := topicARN.FindStringSubmatch(arn); parts != nil {
		return &parts[1]
	}
	return nil // Props.problems reports it.
}

// serviceMay is a statement for a topic's or a queue's own policy.
func serviceMay(service, action string, resource *string, conditions *map[string]any) awsiam.PolicyStatement {
	return awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
		Principals: &[]awsiam.IPrincipal{awsiam.NewServicePrincipal(jsii.String(service+".amazonaws.com"), nil)},
		Actions:    jsii.Strings(action), Resources: &[]*string{resource}, Conditions: conditions,
	})
}
