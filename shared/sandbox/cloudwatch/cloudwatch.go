// Package cloudwatch simulates CloudWatch's alarms and GetMetricData, in the RPC v2 CBOR protocol.
package cloudwatch

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/aws/smithy-go/encoding/cbor"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

type operation func(*core.Tx, *core.Request) core.Response

var operations = map[string]operation{
	"PutMetricAlarm": putAlarm, "DescribeAlarms": describeAlarms, "DeleteAlarms": deleteAlarms,
	"TagResource": onTags(tagAlarm), "ListTagsForResource": onTags(listTags), "UntagResource": onTags(untagAlarm),
	"GetMetricData": getMetricData,
}

var reads = []string{"DescribeAlarms", "ListTagsForResource", "GetMetricData"}

type Service struct{}

func (Service) Name() string { return "cloudwatch" }

func (Service) Route(r *core.Request) (core.Route, bool) {
	params, ok := r.Match("POST /service/GraniteServiceVersion20100801/operation/{name}")
	if !ok {
		return core.Route{}, false
	}
	name := params["name"]
	return core.Route{Operation: name, Write: !slices.Contains(reads, name), Handle: func(tx *core.Tx) core.Response {
		if _, signed := r.AWSRegion(); !signed {
			return fail(r, http.StatusForbidden, "MissingAuthenticationToken", "The request must be signed with Signature Version 4")
		}
		if operations[name] == nil {
			return fail(r, http.StatusBadRequest, "UnknownOperationException", fmt.Sprintf("The sandbox does not model %q", name))
		}
		return operations[name](tx, r)
	}}, true
}

func (Service) Reject(r *core.Request, kind core.FaultKind, message string) core.Response {
	switch kind {
	case core.Throttle:
		return fail(r, http.StatusBadRequest, "Throttling", message)
	case core.Refuse:
		return invalid(r, message)
	default:
		return fail(r, http.StatusInternalServerError, "InternalFailure", message)
	}
}

func invalid(r *core.Request, message string) core.Response {
	return fail(r, http.StatusBadRequest, "ValidationError", message)
}

func fail(r *core.Request, status int, code, message string) core.Response {
	response := respond(r, status, cbor.Map{"__type": cbor.String("com.amazonaws.cloudwatch#" + code), "message": cbor.String(message)})
	culprit := "Sender"
	if status >= http.StatusInternalServerError {
		culprit = "Receiver"
	}
	response.Header.Set("X-Amzn-Query-Error", code+";"+culprit)
	return response
}

func respond(r *core.Request, status int, body cbor.Map) core.Response {
	response := core.Text(status, "application/cbor", string(cbor.Encode(body)))
	response.Header.Set("Smithy-Protocol", "rpc-v2-cbor")
	response.Header.Set("X-Amzn-Requestid", r.ID)
	return response
}
