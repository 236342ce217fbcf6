package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/specdrop/specdrop/shared/platform/aws"
)

func (e *examination) queueAttributes(ctx context.Context, url string) (map[string]string, error) {
	found, err := sqs.NewFromConfig(e.cfg).GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
		QueueUrl: &url, AttributeNames: []types.QueueAttributeName{types.QueueAttributeNameAll},
	})
	if err != nil {
		return nil, err
	}
	return found.Attributes, nil
}

func (e *examination) queue(ctx context.Context) Finding {
	return e.eventSource(ctx, sourceQueue{url: e.QueueURL, setting: aws.EnvQueueURL, item: "a wake-up", reader: "the worker"})
}

func (e *examination) chatQueue(ctx context.Context) Finding {
	return e.eventSource(ctx, sourceQueue{url: e.ChatQueueURL, setting: aws.EnvChatQueueURL, item: "a message", reader: "the chat function"})
}

// sourceQueue is a queue that wakes a function. item and reader are what findings call its messages and that function.
type sourceQueue struct{ url, setting, item, reader string }

func (e *examination) eventSource(ctx context.Context, q sourceQueue) Finding {
	if q.url == "" {
		return unset(q.setting)
	}
	attributes, err := e.queueAttributes(ctx, q.url)
	if err != nil {
		return unreadable(err, "sqs:GetQueueAttributes", "the queue "+q.url, correct(q.setting))
	}
	var redrive struct{ DeadLetterTargetARN string }
	if json.Unmarshal([]byte(attributes["RedrivePolicy"]), &redrive) != nil || redrive.DeadLetterTargetARN == "" {
		return failed(redeploy, "it has no dead-letter queue, so %s that always fails is repeated for days", q.item)
	}
	e.noteDeadLetters(redrive.DeadLetterTargetARN)

	found, err := e.lambda.ListEventSourceMappings(ctx, &lambda.ListEventSourceMappingsInput{EventSourceArn: new(attributes["QueueArn"])})
	if err != nil {
		return unreadable(err, "lambda:ListEventSourceMappings", "the queue's event source", redeploy)
	}
	ifNone := failed(redeploy, "it is no function's event source, so %s is never woken", q.reader)
	var functions []string
	for _, mapping := range found.EventSourceMappings {
		if state := awssdk.ToString(mapping.State); slices.Contains([]string{"Enabled", "Enabling", "Updating"}, state) {
			functions = append(functions, awssdk.ToString(mapping.FunctionArn))
		} else {
			ifNone = failed("aws lambda update-event-source-mapping --enabled --uuid "+awssdk.ToString(mapping.UUID),
				"its event source is %s, so %s is not woken", strings.ToLower(state), q.reader)
		}
	}
	return leading("wakes", e.anyFunction(ctx, functions, aws.EnvTable, e.Table, ifNone))
}

func (e *examination) noteDeadLetters(queueARN string) {
	if parsed, err := arn.Parse(queueARN); err == nil && parsed.Service == "sqs" && !slices.Contains(e.deadLetters, parsed.Resource) {
		e.deadLetters = append(e.deadLetters, parsed.Resource)
	}
}

func (e *examination) deadLettersWaiting(ctx context.Context) Finding {
	if e.QueueURL == "" {
		return unset(aws.EnvQueueURL)
	}
	if len(e.deadLetters) == 0 {
		return skipped("the checks above found no dead-letter queue")
	}
	// They lie beside the wake-up queue. GetQueueUrl would not tell a denial from a missing queue.
	beside := e.QueueURL[:strings.LastIndex(e.QueueURL, "/")+1]
	finding := passed("none in %s", strings.Join(e.deadLetters, ", "))
	var waiting []string
	for _, name := range e.deadLetters {
		attributes, err := e.queueAttributes(ctx, beside+name)
		if err != nil && finding.Result != Failed {
			finding = unreadable(err, "sqs:GetQueueAttributes", "the queue "+name, redeploy)
		}
		if count := attributes["ApproximateNumberOfMessages"]; err == nil && count != "0" {
			waiting = append(waiting, fmt.Sprintf("%s in %s", count, beside+name))
		}
	}
	if len(waiting) > 0 {
		return failed("read them with `aws sqs receive-message`, find the cause in that function's log, send again any command that still matters, and delete them",
			"%s", strings.Join(waiting, ", "))
	}
	return finding
}
