package lookup

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sns/types"
)

func getTopic(ctx context.Context, client *sns.Client, q query) (results, error) {
	in := &sns.ListTopicsInput{}
	arns, err := everyPage(ctx, client.ListTopics, in, &in.NextToken, func(page *sns.ListTopicsOutput) ([]string, *string) {
		return convert(page.Topics, func(topic types.Topic) string { return aws.ToString(topic.TopicArn) }), page.NextToken
	})
	name := q.Text("name")
	i := slices.IndexFunc(arns, func(arn string) bool { return arn[strings.LastIndex(arn, ":")+1:] == name })
	if i < 0 {
		return nil, cmp.Or(err, errNoMatch)
	}
	out, err := client.ListTagsForResource(ctx, &sns.ListTagsForResourceInput{ResourceArn: &arns[i]})
	if err != nil {
		return nil, err
	}
	if !hasTags(out.Tags, topicTag, q.Block("tags")) {
		return nil, errNoMatch
	}
	return results{"id": arns[i], "arn": arns[i], "name": name, "tags": tagMap(out.Tags, topicTag)}, nil
}

func topicTag(tag types.Tag) (key, value *string) { return tag.Key, tag.Value }
