package cloudwatch_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/smithy-go/encoding/cbor"

	"github.com/specdrop/specdrop/shared/provider/cloudwatch"
	"github.com/specdrop/specdrop/shared/resource"
)

type answer struct {
	status int
	body   []byte
}

func (a answer) Do(*http.Request) (*http.Response, error) {
	header := http.Header{"Smithy-Protocol": {"rpc-v2-cbor"}}
	return &http.Response{StatusCode: a.status, Header: header, Body: io.NopCloser(bytes.NewReader(a.body))}, nil
}

func TestAnAlarmThatCannotBeReadIsNeitherMissingNorQuiet(t *testing.T) {
	stateless := cbor.Encode(cbor.Map{"MetricAlarms": cbor.List{cbor.Map{"AlarmName": cbor.String("5xx")}}})
	for name, c := range map[string]struct {
		answer
		want resource.FaultClass
	}{
		"401":          {answer{status: http.StatusUnauthorized}, resource.NotYet},
		"403":          {answer{status: http.StatusForbidden}, resource.NotYet},
		"404":          {answer{status: http.StatusNotFound}, resource.NotYet},
		"no body":      {answer{status: http.StatusOK}, resource.Uncertain},
		"JSON":         {answer{http.StatusOK, []byte("{}")}, resource.Uncertain},
		"an empty map": {answer{http.StatusOK, cbor.Encode(cbor.Map{})}, resource.Uncertain},
		"truncated":    {answer{http.StatusOK, stateless[:20]}, resource.Uncertain},
		"no state":     {answer{http.StatusOK, stateless}, resource.Uncertain},
	} {
		alarms := cloudwatch.Alarms(func(context.Context) (aws.Config, error) {
			return aws.Config{
				BaseEndpoint: new("http://aws.invalid"), HTTPClient: c.answer, Credentials: credentials.NewStaticCredentialsProvider("made-up", "made-up", ""),
			}, nil
		})
		if _, err := alarms.States(t.Context(), "eu-west-1", []string{"5xx"}); err == nil || resource.Classify(err).Class != c.want {
			t.Errorf("%s: got %v, want a fault of class %d", name, err, c.want)
		}
	}
}
