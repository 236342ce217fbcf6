// Package lambda simulates Lambda's Invoke. Every function exists unless its name holds "missing".
// Until its answers have been set, one with "failing" in its name fails a check, and any other passes it.
package lambda

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

// Answer is how one run of a function ends.
type Answer struct {
	// Payload is what it returns.
	Payload string
	// Error, if set, is the message of the error that it ends with instead.
	Error string
}

// Verdict is the answer that a check expects.
func Verdict(verdict, message string) Answer {
	payload, _ := json.Marshal(map[string]string{"verdict": verdict, "message": message}) // Text always marshals.
	return Answer{Payload: string(payload)}
}

const scripts core.Table[[]Answer] = "function"

// SetAnswers has a function give these in turn, and the last from then on.
func SetAnswers(tx *core.Tx, name string, answers []Answer) { scripts.Put(tx, answers, name) }

type Service struct{}

func (Service) Name() string { return "lambda" }

func (Service) Route(r *core.Request) (core.Route, bool) {
	params, ok := r.Match("POST /2015-03-31/functions/{name}/invocations")
	if !ok {
		return core.Route{}, false
	}
	return core.Route{Operation: "Invoke", Write: true, Handle: func(tx *core.Tx) core.Response { return invoke(tx, r, params["name"]) }}, true
}

func (Service) Reject(r *core.Request, kind core.FaultKind, message string) core.Response {
	switch kind {
	case core.Throttle:
		return fail(r, http.StatusTooManyRequests, "TooManyRequestsException", message)
	case core.Refuse:
		return fail(r, http.StatusBadRequest, "InvalidParameterValueException", message)
	default:
		return fail(r, http.StatusInternalServerError, "ServiceException", message)
	}
}

var qualifiedName = regexp.MustCompile(`^([\w-]{1,64})(?::(\$LATEST|[\w-]{1,128}))?$`)

func invoke(tx *core.Tx, r *core.Request, function string) core.Response {
	_, signed := r.AWSRegion()
	parts := qualifiedName.FindStringSubmatch(function)
	switch style := cmp.Or(r.Header.Get("X-Amz-Invocation-Type"), "RequestResponse"); {
	case !signed:
		return fail(r, http.StatusForbidden, "MissingAuthenticationTokenException", "Missing Authentication Token")
	case parts == nil:
		return fail(r, http.StatusBadRequest, "ValidationException", fmt.Sprintf("%q is not a function's name, and the sandbox takes no ARN", function))
	case style != "RequestResponse":
		return fail(r, http.StatusBadRequest, "InvalidParameterValueException", fmt.Sprintf("The sandbox does not model the invocation type %q", style))
	case len(r.Body) > 0 && !json.Valid(r.Body):
		return fail(r, http.StatusBadRequest, "InvalidRequestContentException", "Could not parse request body into json")
	case strings.Contains(function, "missing"):
		return fail(r, http.StatusNotFound, "ResourceNotFoundException", "Function not found: "+function)
	}
	answer := nextAnswer(tx, parts[1], function)
	response := core.Text(http.StatusOK, "application/json", answer.Payload)
	if answer.Error != "" {
		response = core.JSON(http.StatusOK, map[string]string{"errorType": "Error", "errorMessage": answer.Error})
		response.Header.Set("X-Amz-Function-Error", "Unhandled")
	}
	response.Header.Set("X-Amz-Executed-Version", "$LATEST")
	response.Header.Set("X-Amzn-Requestid", r.ID)
	return response
}

func nextAnswer(tx *core.Tx, name, qualified string) Answer {
	answers, _ := scripts.Get(tx, name)
	switch {
	case len(answers) > 1:
		scripts.Put(tx, answers[1:], name)
	case len(answers) == 1:
	case strings.Contains(qualified, "failing"):
		return Verdict("fail", `the sandbox fails every function with "failing" in its name`)
	default:
		return Verdict("pass", "")
	}
	return answers[0]
}

func fail(r *core.Request, status int, code, message string) core.Response {
	culprit := "User"
	if status >= http.StatusInternalServerError {
		culprit = "Service"
	}
	response := core.JSON(status, map[string]string{"Type": culprit, "message": message})
	response.Header.Set("X-Amzn-Errortype", code)
	response.Header.Set("X-Amzn-Requestid", r.ID)
	return response
}
