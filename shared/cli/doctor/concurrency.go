package doctor

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/lambda"
)

const (
	// leastConcurrency is the stack's ten workers, and one of each entry function.
	leastConcurrency = 10 + 3
	// chatConcurrency comes on top, in a stack with chat.
	chatConcurrency = 2
)

// concurrency is a check because a new account's quota can be so low that busy workers keep uploads and commands waiting.
func (e *examination) concurrency(ctx context.Context) Finding {
	found, err := e.lambda.GetAccountSettings(ctx, &lambda.GetAccountSettingsInput{})
	if err != nil {
		return skipped("lambda:GetAccountSettings on the account: %s", explain(err))
	}
	if found.AccountLimit == nil || found.AccountLimit.UnreservedConcurrentExecutions == nil {
		return skipped("Lambda did not give the account's limits")
	}
	unreserved := *found.AccountLimit.UnreservedConcurrentExecutions
	needed := int32(leastConcurrency)
	if e.ChatQueueURL != "" {
		needed += chatConcurrency
	}
	if unreserved < needed {
		return failed(`ask for more of Lambda's "Concurrent executions" in Service Quotas, or reserve less for other functions`,
			"the account runs %d functions at once, and the stack needs %d, so busy workers would hold up uploads and commands", unreserved, needed)
	}
	return passed("the account runs %d functions at once", unreserved)
}
