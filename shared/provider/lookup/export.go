package lookup

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
)

func getExport(ctx context.Context, api stacksAPI, q query) (results, error) {
	in := &cloudformation.ListExportsInput{}
	exports, err := everyPage(ctx, api.exports, in, &in.NextToken, func(page *cloudformation.ListExportsOutput) ([]types.Export, *string) {
		return page.Exports, page.NextToken
	})
	name := q.Text("name")
	i := slices.IndexFunc(exports, func(export types.Export) bool { return aws.ToString(export.Name) == name })
	if i < 0 {
		return nil, cmp.Or(err, errNoMatch)
	}
	return results{
		"id": "cloudformation-exports-" + q.region + "-" + name, "name": name,
		"value": aws.ToString(exports[i].Value), "exportingStackId": aws.ToString(exports[i].ExportingStackId),
	}, nil
}
