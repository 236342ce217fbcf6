// Package lambda calls the functions that a rollout's checks name.
package lambda

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/smithy-go/middleware"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

type functions struct {
	session *awsapi.Session
	clients *awsapi.Clients[*sdk.Client]
}

func Functions(load awsapi.ConfigLoader) resource.Functions {
	session := awsapi.NewSession(load)
	return functions{session, awsapi.NewClients(session, func(config aws.Config) *sdk.Client {
		return sdk.NewFromConfig(config, sdk.WithAPIOptions(withoutReplyCheck))
	})}
}

// withoutReplyCheck drops the session's look for the service's envelope. The body is the function's own, and readAnswer checks it.
func withoutReplyCheck(stack *middleware.Stack) error {
	_, err := stack.Deserialize.Remove("CheckReply")
	return err
}

func (f functions) Ask(ctx context.Context, region, function string, question resource.Question) (resource.Answer, error) {
	place, err := f.session.Locate(ctx, resource.Config{"aws:region": region}, nil)
	if err != nil {
		return resource.Answer{}, err
	}
	client, err := f.clients.In(ctx, place.Region)
	if err != nil {
		return resource.Answer{}, err
	}
	payload, _ := json.Marshal(question) // It holds only text and a number.
	reply, err := client.Invoke(ctx, &sdk.InvokeInput{FunctionName: &function, InvocationType: types.InvocationTypeRequestResponse, Payload: payload})
	switch fault := awsapi.Classify(err); {
	case err == nil:
		return readAnswer(reply)
	case errors.Is(err, context.DeadlineExceeded):
		return resource.Answer{}, errors.New(`it did not answer in time: a long test should answer "again"`)
	case resource.Classify(fault).Class == resource.Throttled: // One function's lack of concurrency must not pause the whole account.
		return resource.Answer{}, resource.Postpone(fault, 0)
	default:
		return resource.Answer{}, fault
	}
}

// readAnswer looks at FunctionError first, since Lambda answers 200 for a function that has crashed or timed out.
func readAnswer(reply *sdk.InvokeOutput) (resource.Answer, error) {
	if reply.FunctionError != nil {
		var failure struct{ ErrorMessage string }
		if json.Unmarshal(reply.Payload, &failure) != nil || failure.ErrorMessage == "" {
			failure.ErrorMessage = *reply.FunctionError
		}
		return resource.Answer{}, fmt.Errorf("it ended with an error: %s", failure.ErrorMessage)
	}
	var answer resource.Answer
	verdicts := []string{resource.AnswerPass, resource.AnswerFail, resource.AnswerAgain}
	if json.Unmarshal(reply.Payload, &answer) != nil || !slices.Contains(verdicts, answer.Verdict) {
		return resource.Answer{}, errors.New(`its answer is not {"verdict": "pass", "fail" or "again", "message": text}`)
	}
	return answer, nil
}
