package aws

import (
	"context"
	"fmt"
	"math"
	"strings"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/specdrop/specdrop/shared/platform"
)

// The table's attributes. Both keys are strings, and the expiry is its TTL attribute.
const (
	PartitionAttribute = "pk"
	SortAttribute      = "sk"
	ExpiresAttribute   = "expires"
	dataAttribute      = "data"
)

type attributes = map[string]types.AttributeValue

type store struct {
	client *dynamodb.Client
	table  string
}

func NewStore(cfg awssdk.Config, table string) platform.Store {
	return store{client: dynamodb.NewFromConfig(cfg), table: table}
}

func (s store) Get(ctx context.Context, key platform.Key) ([]byte, error) {
	if err := key.Validate(); err != nil {
		return nil, err
	}
	out, err := s.client.GetItem(ctx, &dynamodb.GetItemInput{TableName: &s.table, Key: encodeKey(key), ConsistentRead: new(true)})
	if err == nil && len(out.Item) == 0 {
		err = platform.ErrNotFound
	}
	if err != nil {
		return nil, fmt.Errorf("read item %s in table %s: %w", key, s.table, err)
	}
	item, err := s.decodeItem(key.Partition, out.Item)
	return item.Data, err
}

func (s store) List(ctx context.Context, r platform.Range) ([]platform.Item, error) {
	if err := r.Validate(); err != nil {
		return nil, err
	}
	// DynamoDB refuses a start outside the prefix. Such a start lies before every match or past them all.
	if r.After != "" && !strings.HasPrefix(r.After, r.Prefix) {
		if !r.Includes(r.Prefix) {
			return nil, nil
		}
		r.After = ""
	}
	var items []platform.Item
	for query := s.query(r); ; {
		if r.Limit > 0 {
			query.Limit = new(int32(min(r.Limit-len(items), math.MaxInt32)))
		}
		page, err := s.client.Query(ctx, query)
		if err != nil {
			return nil, fmt.Errorf("list the items of %q in table %s: %w", r.Partition, s.table, err)
		}
		for _, stored := range page.Items {
			item, err := s.decodeItem(r.Partition, stored)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		if len(page.LastEvaluatedKey) == 0 || r.Full(len(items)) {
			return items, nil
		}
		query.ExclusiveStartKey = page.LastEvaluatedKey
	}
}

func (s store) query(r platform.Range) *dynamodb.QueryInput {
	condition := PartitionAttribute + " = :partition"
	values := attributes{":partition": text(r.Partition)}
	if r.Prefix != "" {
		condition += " AND begins_with(" + SortAttribute + ", :prefix)"
		values[":prefix"] = text(r.Prefix)
	}
	query := &dynamodb.QueryInput{
		TableName:                 &s.table,
		KeyConditionExpression:    &condition,
		ExpressionAttributeValues: values,
		ConsistentRead:            new(true),
		ScanIndexForward:          new(!r.Reverse),
	}
	if r.After != "" {
		query.ExclusiveStartKey = encodeKey(platform.Key{Partition: r.Partition, Sort: r.After})
	}
	return query
}

func text(value string) types.AttributeValue { return &types.AttributeValueMemberS{Value: value} }

func encodeKey(key platform.Key) attributes {
	return attributes{PartitionAttribute: text(key.Partition), SortAttribute: text(key.Sort)}
}

func (s store) decodeItem(partition string, stored attributes) (platform.Item, error) {
	sort, hasSort := stored[SortAttribute].(*types.AttributeValueMemberS)
	data, hasData := stored[dataAttribute].(*types.AttributeValueMemberB)
	if !hasSort || !hasData {
		return platform.Item{}, fmt.Errorf("an item of %q in table %s was not written by specdrop: it needs a string %q and a binary %q",
			partition, s.table, SortAttribute, dataAttribute)
	}
	return platform.Item{Key: platform.Key{Partition: partition, Sort: sort.Value}, Data: data.Value}, nil
}
