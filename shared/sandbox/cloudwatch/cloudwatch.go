// Package cloudwatch simulates CloudWatch's DescribeAlarms and GetMetricData, in the RPC v2 CBOR protocol.
package cloudwatch

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/smithy-go/encoding/cbor"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

type Service struct{}

func (Service) Name() string { return "cloudwatch" }

func (Service) Route(r *core.Request) (core.Route, bool) {
	params, ok := r.Match("POST /service/GraniteServiceVersion20100801/operation/{name}")
	if !ok {
		return core.Route{}, false
	}
	name := params["name"]
	return core.Route{Operation: name, Write: name != "DescribeAlarms" && name != "GetMetricData", Handle: func(tx *core.Tx) core.Response {
		if _, signed := r.AWSRegion(); !signed {
			return fail(r, http.StatusForbidden, "MissingAuthenticationToken", "The request must be signed with Signature Version 4")
		}
		if name == "GetMetricData" {
			return getMetricData(tx, r)
		}
		if name != "DescribeAlarms" {
			return fail(r, http.StatusBadRequest, "UnknownOperationException", fmt.Sprintf("The sandbox does not model %q", name))
		}
		return describeAlarms(tx, r)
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

func describeAlarms(tx *core.Tx, r *core.Request) core.Response {
	q, err := readQuery(r.Body)
	if err != nil {
		return invalid(r, err.Error())
	}
	names := slices.DeleteFunc(q.names, func(name string) bool {
		return strings.Contains(name, "missing") || !slices.Contains(q.types, typeOf(name))
	})
	slices.Sort(names)
	page, next, ok := core.Page(slices.Compact(names), q.token, q.pageSize)
	if !ok {
		return fail(r, http.StatusBadRequest, "InvalidNextToken", "The next token is not valid")
	}
	result := cbor.Map{"MetricAlarms": cbor.List{}, "CompositeAlarms": cbor.List{}}
	for _, name := range page {
		state := "OK"
		if tx.AlarmFires(name) {
			state = "ALARM"
		} else if tx.AlarmLacksData(name) {
			state = "INSUFFICIENT_DATA"
		}
		member := typeOf(name) + "s"
		listed, _ := result[member].(cbor.List)
		result[member] = append(listed, cbor.Map{"AlarmName": cbor.String(name), "StateValue": cbor.String(state)})
	}
	if next != "" {
		result["NextToken"] = cbor.String(next)
	}
	return respond(r, http.StatusOK, result)
}

func typeOf(name string) string {
	switch {
	case strings.Contains(name, "composite"):
		return "CompositeAlarm"
	case strings.Contains(name, "logs"):
		return "LogAlarm"
	}
	return "MetricAlarm"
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
