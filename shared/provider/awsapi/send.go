package awsapi

import (
	"context"

	"github.com/specdrop/specdrop/shared/resource"
)

// Send makes a call whose input is a document in the API's shape, and classifies its error.
func Send[Input, Output, Options any](
	ctx context.Context, call func(context.Context, *Input, ...func(*Options)) (Output, error), doc resource.Document,
) (Output, error) {
	var input Input
	if err := doc.Fill(&input); err != nil {
		var none Output
		return none, err
	}
	output, err := call(ctx, &input)
	return output, Classify(err)
}
