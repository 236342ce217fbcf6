package aws

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/cenkalti/backoff/v5"

	"github.com/specdrop/specdrop/shared/platform"
)

// The pauses between tries add up to about five seconds.
const (
	writeTries   = 10
	firstPause   = 25 * time.Millisecond
	longestPause = time.Second
)

// passingReasons cancel a transaction that may well succeed a moment later.
var passingReasons = []string{"TransactionConflict", "ThrottlingError", "ProvisionedThroughputExceeded", "RequestLimitExceeded"}

func (s store) Write(ctx context.Context, ops ...platform.Op) error {
	if err := platform.ValidateWrite(ops); err != nil {
		return err
	}
	// DynamoDB refuses a check without a condition, and an empty transaction.
	ops = slices.DeleteFunc(slices.Clone(ops), func(op platform.Op) bool { return op.Action == platform.Check && !op.If.Set })
	if len(ops) == 0 {
		return ctx.Err()
	}
	in := &dynamodb.TransactWriteItemsInput{ClientRequestToken: new(rand.Text())}
	for _, op := range ops {
		in.TransactItems = append(in.TransactItems, s.encodeOp(op))
	}
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval, pauses.Multiplier = firstPause, longestPause, 2
	try := func() (struct{}, error) { return struct{}{}, s.transact(ctx, in, ops) }
	if _, err := backoff.Retry(ctx, try, backoff.WithBackOff(pauses), backoff.WithMaxTries(writeTries)); err != nil {
		return fmt.Errorf("write to table %s: %w", s.table, err)
	}
	return nil
}

// transact makes one try, and marks as permanent what another would not mend.
// The token changes only once its transaction is known not to have happened,
// so a repeat after a lost reply cannot conflict with its own first try.
func (s store) transact(ctx context.Context, in *dynamodb.TransactWriteItemsInput, ops []platform.Op) error {
	_, err := s.client.TransactWriteItems(ctx, in)
	if _, running := errors.AsType[*types.TransactionInProgressException](err); running || err == nil {
		return err
	}
	cancelled, ok := errors.AsType[*types.TransactionCanceledException](err)
	if !ok {
		return backoff.Permanent(err)
	}
	passing := false
	for i, reason := range cancelled.CancellationReasons[:min(len(cancelled.CancellationReasons), len(ops))] {
		code := awssdk.ToString(reason.Code)
		if code == "ConditionalCheckFailed" {
			return backoff.Permanent(fmt.Errorf("item %s: %w", ops[i].Key, platform.ErrConflict))
		}
		passing = passing || slices.Contains(passingReasons, code)
	}
	if !passing {
		return backoff.Permanent(err)
	}
	in.ClientRequestToken = new(rand.Text())
	return err
}

func (s store) encodeOp(op platform.Op) types.TransactWriteItem {
	key := encodeKey(op.Key)
	expression, names, values := encodeCondition(op.If)
	switch op.Action {
	case platform.Delete:
		return types.TransactWriteItem{Delete: &types.Delete{
			TableName: &s.table, Key: key,
			ConditionExpression: expression, ExpressionAttributeNames: names, ExpressionAttributeValues: values,
		}}
	case platform.Check:
		return types.TransactWriteItem{ConditionCheck: &types.ConditionCheck{
			TableName: &s.table, Key: key,
			ConditionExpression: expression, ExpressionAttributeNames: names, ExpressionAttributeValues: values,
		}}
	default:
		return types.TransactWriteItem{Put: &types.Put{
			TableName: &s.table, Item: encodeItem(op),
			ConditionExpression: expression, ExpressionAttributeNames: names, ExpressionAttributeValues: values,
		}}
	}
}

func encodeItem(op platform.Op) attributes {
	item := encodeKey(op.Key)
	item[dataAttribute] = &types.AttributeValueMemberB{Value: op.Data}
	if !op.Expires.IsZero() {
		item[ExpiresAttribute] = &types.AttributeValueMemberN{Value: strconv.FormatInt(op.Expires.Unix(), 10)}
	}
	return item
}

func encodeCondition(c platform.Condition) (expression *string, names map[string]string, values attributes) {
	switch {
	case !c.Set:
		return nil, nil, nil
	case len(c.Data) == 0:
		return new("attribute_not_exists(" + PartitionAttribute + ")"), nil, nil
	default:
		// DATA is a reserved word in expressions.
		return new("#data = :read"), map[string]string{"#data": dataAttribute}, attributes{":read": &types.AttributeValueMemberB{Value: c.Data}}
	}
}
