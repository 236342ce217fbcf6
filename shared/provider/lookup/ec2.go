package lookup

import (
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
)

// ec2PageSize is the most that EC2 gives at once.
const ec2PageSize int32 = 1000

// filters has the query's own filters and tags, and one for each argument that named gives a filter's name for.
func (q query) filters(named map[string]string) (filters []types.Filter) {
	for _, argument := range slices.Sorted(maps.Keys(named)) {
		if q.Has(argument) {
			filters = append(filters, filter(named[argument], fmt.Sprint(q.Values[argument])))
		}
	}
	tags := q.Block("tags")
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		filters = append(filters, filter("tag:"+key, tags.Text(key)))
	}
	for _, given := range q.Blocks("filters") {
		filters = append(filters, filter(given.Text("name"), given.Strings("values")...))
	}
	return filters
}

func filter(name string, values ...string) types.Filter {
	return types.Filter{Name: &name, Values: values}
}

func ec2Tag(tag types.Tag) (key, value *string) { return tag.Key, tag.Value }

func ec2ARN(region string, owner *string, path string) string {
	return arn.ARN{Partition: awsapi.Partition(region), Service: "ec2", Region: region, AccountID: aws.ToString(owner), Resource: path}.String()
}
