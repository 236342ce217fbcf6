package awsapi_test

import (
	"errors"
	"net/http"
	"testing"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
)

func TestOnlyAnEmulatorsUncodedServerErrorMeansUnimplemented(t *testing.T) {
	emulator, unreadable := new("http://127.0.0.1:5000"), errors.New("not XML")
	for name, c := range map[string]struct {
		endpoint *string
		status   int
		cause    error
		want     bool
	}{
		"an error page":           {emulator, http.StatusInternalServerError, unreadable, true},
		"an AWS error":            {emulator, http.StatusInternalServerError, &smithy.GenericAPIError{Code: "InternalFailure"}, false},
		"a proxy's outage":        {emulator, http.StatusBadGateway, unreadable, false},
		"an error page from AWS":  {nil, http.StatusInternalServerError, unreadable, false},
		"the same, named by host": {new("https://autoscaling.eu-west-1.amazonaws.com"), http.StatusInternalServerError, unreadable, false},
	} {
		err := &smithyhttp.ResponseError{Response: &smithyhttp.Response{Response: &http.Response{StatusCode: c.status}}, Err: c.cause}
		if got := awsapi.Unimplemented(c.endpoint, err); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
