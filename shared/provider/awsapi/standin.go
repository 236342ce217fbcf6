package awsapi

import (
	"errors"
	"net/http"

	"github.com/aws/smithy-go"
)

// Unimplemented reports that an emulator lacks the call: it answered with a
// server error in none of AWS's formats. endpoint is the client's BaseEndpoint,
// and for AWS itself the answer is always no.
func Unimplemented(endpoint *string, err error) bool {
	answer, coded := errors.AsType[smithy.APIError](err)
	if coded && answer.ErrorCode() != "UnknownError" {
		return false
	}
	status := statusOf(err)
	return isStandIn(endpoint) && (status == http.StatusInternalServerError || status == http.StatusNotImplemented)
}
