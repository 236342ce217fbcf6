package infra

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/specdrop/specdrop/shared/chat"
	"github.com/specdrop/specdrop/shared/scope"
)

const (
	chatSeconds = 60
	// A result that did not go comes again after chatRetrySeconds, for an hour in all. By then a dead sender's claim on it has ended.
	chatRetrySeconds = 120
	chatTries        = 30
)

// chatRelay takes results from the results topic to Slack and to Amazon Q Developer.
type chatRelay struct {
	function
	queue awssqs.Queue
}

func (p Props) chat() scope.Chat {
	return scope.Chat{SlackSecret: p.SlackSecretARN, AmazonQTopic: p.AmazonQTopicARN, About: p.ChatAbout}
}

func (s Scope) chat() scope.Chat {
	return scope.Chat{SlackSecret: s.SlackSecretARN, AmazonQTopic: s.AmazonQTopicARN, About: items(s.ChatAbout)}
}

func goesSomewhere(c scope.Chat) bool { return c.SlackSecret != "" || c.AmazonQTopic != "" }

// addChat puts all of chat in a nested stack, since twenty scopes leave room for only a few of a stack's 500 resources.
func (s *Specdrop) addChat(props Props) {
	scopes := slices.DeleteFunc(slices.Clone(props.Scopes), func(one Scope) bool { return !goesSomewhere(one.chat()) })
	if !goesSomewhere(props.chat()) && len(scopes) == 0 {
		return
	}
	nested := awscdk.NewNestedStack(s.scope, jsii.String("Chat"), nil)
	queue, deadLetters := s.queueResults(nested)
	f := newFunction(nested, "Chat", props.BuildDir, deadLetters, awslambda.FunctionProps{
		Timeout:     awscdk.Duration_Seconds(jsii.Number(chatSeconds)),
		MemorySize:  jsii.Number(128),
		Environment: &map[string]*string{"SPECDROP_TABLE": s.table.TableName(), "SPECDROP_SCOPES_PATH": jsii.String(s.scopesPath())},
	})
	f.AddEventSourceMapping(jsii.String("Results"), &awslambda.EventSourceMappingOptions{
		EventSourceArn: queue.QueueArn(), BatchSize: jsii.Number(10), ReportBatchItemFailures: jsii.Bool(true),
		MaxConcurrency: jsii.Number(2), // The least that Lambda takes.
	})
	f.setIfGiven("SPECDROP_SLACK_SECRET", props.SlackSecretARN)
	f.setIfGiven("SPECDROP_AMAZON_Q_TOPIC", props.AmazonQTopicARN)
	f.setIfGiven("SPECDROP_CHAT_ABOUT", strings.Join(props.ChatAbout, ","))
	f.allow("sqs:ReceiveMessage sqs:DeleteMessage sqs:GetQueueAttributes", *queue.QueueArn())
	f.allowIf(condition("ForAllValues:StringLike", "dynamodb:LeadingKeys", []string{chat.Partition + "*"}), "dynamodb:GetItem dynamodb:PutItem", *s.table.TableArn())
	s.allowReadingScopes(f)
	for _, sending := range statementsToSend(props.chat()) {
		f.grantee(sending)
	}
	for _, one := range scopes {
		awsiam.NewPolicy(constructs.NewConstruct(nested, s.idOf(one)), jsii.String("ChatPolicy"), &awsiam.PolicyProps{
			PolicyName: jsii.String(scopeName(one.Prefix)), Roles: &[]awsiam.IRole{f.Role()}, Statements: new(statementsToSend(one.chat())),
		})
	}
	s.alarmOnFunction(nested, f)
	s.newAlarm(nested, "ChatQueueAge", alarm{
		metric: queueMetric(queue, queueAge), statistic: "Maximum", limit: 600,
		description: "A result has waited for 10 minutes to reach chat. The chat function's log says why.",
	})
	s.chat = &chatRelay{f, queue}
}

// queueResults gives chat a queue of its own, so that it can fall behind without the worker knowing.
func (s *Specdrop) queueResults(nested constructs.Construct) (queue, deadLetters awssqs.Queue) {
	deadLetters = newQueue(nested, "ChatDeadLetters", awssqs.QueueProps{})
	queue = newQueue(nested, "ChatQueue", awssqs.QueueProps{
		VisibilityTimeout: awscdk.Duration_Seconds(jsii.Number(chatRetrySeconds)),
		DeadLetterQueue:   &awssqs.DeadLetterQueue{Queue: deadLetters, MaxReceiveCount: jsii.Number(chatTries)},
	})
	subscription := awssns.NewCfnSubscription(nested, jsii.String("ChatSubscription"), &awssns.CfnSubscriptionProps{
		Protocol: jsii.String("sqs"), Endpoint: queue.QueueArn(), TopicArn: s.results.TopicArn(), RawMessageDelivery: true,
		RedrivePolicy: map[string]any{"deadLetterTargetArn": deadLetters.QueueArn()},
	})
	for _, q := range []awssqs.Queue{queue, deadLetters} {
		added := q.AddToResourcePolicy(serviceMay("sns", "sqs:SendMessage", *q.QueueArn(), condition("ArnEquals", "aws:SourceArn", s.results.TopicArn())))
		subscription.Node().AddDependency(added.PolicyDependable)
	}
	return queue, deadLetters
}

func statementsToSend(c scope.Chat) (statements []awsiam.PolicyStatement) {
	if c.SlackSecret != "" {
		statements = append(statements, statement(nil, "secretsmanager:GetSecretValue", c.SlackSecret))
	}
	if c.AmazonQTopic != "" {
		statements = append(statements, statement(nil, "sns:Publish", c.AmazonQTopic))
	}
	return statements
}

// chatProblems takes the topics that triggers hear.
func chatProblems(whose string, c scope.Chat, heard []string) (problems []string) {
	add := func(format string, args ...any) { problems = append(problems, whose+": "+fmt.Sprintf(format, args...)) }
	// Neither value is repeated, in case it is the webhook itself.
	if c.SlackSecret != "" && !fits(c.SlackSecret, secretARN) {
		add("put the Slack webhook's URL in a secret, and give that by its complete ARN, which ends in a hyphen and six characters")
	}
	if c.AmazonQTopic != "" && !fits(c.AmazonQTopic, topicARN) {
		add("give Amazon Q's topic by the ARN of a standard SNS topic")
	} else if c.AmazonQTopic != "" && slices.Contains(heard, c.AmazonQTopic) {
		add("Amazon Q needs a topic of its own, or its messages would fire triggers")
	}
	if len(c.About) > 0 && !goesSomewhere(c) {
		add("chatAbout needs a Slack secret or a topic for Amazon Q")
	}
	for _, kind := range c.About {
		if !slices.Contains(chat.Kinds, chat.Kind(kind)) && !isToken(kind) {
			add("chatAbout lists any of %v, and not %q", chat.Kinds, kind)
		}
	}
	return problems
}
