package lookup

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/smithy-go"

	"github.com/specdrop/specdrop/shared/internal/text"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec/datasource"
)

// errNoMatch needs a whole, well-formed answer without the object, or the service's own "not found".
var errNoMatch = errors.New("no match")

// After these, nothing is known.
var (
	errEmptyReply = errors.New("unreadable answer from AWS: it lacks the object")
	errChanged    = errors.New("an object was deleted while the list was being read")
)

// finalCodes are the services' own words for what asking again would not change. A denial is not among them:
// it says nothing of the object, and the spec goes on by itself once the role has the permission.
var finalCodes = map[string]error{
	"NoSuchEntity":        errNoMatch,
	"TargetGroupNotFound": errNoMatch,

	"FilterLimitExceeded":         platform.ErrInvalid,
	"InvalidFilter":               platform.ErrInvalid,
	"InvalidParameter":            platform.ErrInvalid,
	"InvalidParameterCombination": platform.ErrInvalid,
	"InvalidParameterValue":       platform.ErrInvalid,
	"InvalidUserID.Malformed":     platform.ErrInvalid,
	"ValidationError":             platform.ErrInvalid,
}

// explain makes an error final, in platform's sense, if it is the look-up's answer.
func explain(err error, source *datasource.Source, q query) error {
	if _, unsent := errors.AsType[*resource.Fault](err); unsent { // Any code in it is from STS, about the credentials.
		return awsapi.Classify(err)
	}
	var final error
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		final = finalCodes[answer.ErrorCode()]
	}
	switch {
	case errors.Is(err, errNoMatch) || errors.Is(final, errNoMatch):
		where := q.region
		if source.Global {
			where = "the account"
		}
		arguments, _ := json.Marshal(q.Values) // They came from JSON.
		return fmt.Errorf("%w: nothing in %s matches %s", platform.ErrNotFound, where, text.Fit(string(arguments), 300))
	case final != nil:
		return fmt.Errorf("%w: %w", final, awsapi.Classify(err))
	}
	return awsapi.Classify(err)
}

// only gives the one match. Of several, its error names the first few by their labels.
func only[T any](matches []T, label func(T) string, advice string) (match T, err error) {
	const shown = 5
	switch len(matches) {
	case 0:
		return match, errNoMatch
	case 1:
		return matches[0], nil
	}
	labels := slices.Sorted(slices.Values(convert(matches, label)))
	if len(labels) > shown {
		labels = append(labels[:shown], "...")
	}
	return match, fmt.Errorf("%w: %d match (%s): %s", platform.ErrAmbiguous, len(matches), strings.Join(labels, ", "), advice)
}

const narrowIt = "add an argument that tells them apart"
