package core

import (
	"fmt"
	"net/http"
)

// GoogleError is a failure in the shape that all of Google's JSON APIs share.
type GoogleError struct {
	Code            int
	Reason, Message string
}

func GoogleErrorf(code int, reason, format string, args ...any) *GoogleError {
	return &GoogleError{code, reason, fmt.Sprintf(format, args...)}
}

var googleStatuses = map[int]string{
	http.StatusBadRequest:         "INVALID_ARGUMENT",
	http.StatusForbidden:          "PERMISSION_DENIED",
	http.StatusNotFound:           "NOT_FOUND",
	http.StatusConflict:           "ABORTED",
	http.StatusPreconditionFailed: "FAILED_PRECONDITION",
	http.StatusTooManyRequests:    "RESOURCE_EXHAUSTED",
	http.StatusServiceUnavailable: "UNAVAILABLE",
}

func (e *GoogleError) Response() Response {
	return JSON(e.Code, map[string]any{"error": map[string]any{
		"code": e.Code, "message": e.Message, "status": googleStatuses[e.Code],
		"errors": []map[string]string{{"domain": "global", "reason": e.Reason, "message": e.Message}},
	}})
}

// GoogleService gives the Service that embeds it Google's answers to faults.
type GoogleService struct{}

func (GoogleService) Reject(_ *Request, kind FaultKind, message string) Response {
	switch kind {
	case Throttle:
		return (&GoogleError{http.StatusTooManyRequests, "rateLimitExceeded", message}).Response()
	case Refuse:
		return (&GoogleError{http.StatusBadRequest, "invalid", message}).Response()
	default:
		return (&GoogleError{http.StatusServiceUnavailable, "backendError", message}).Response()
	}
}

// GoogleAnswer is the refusal if there is one, or else the result.
func GoogleAnswer(result any, refused *GoogleError) Response {
	if refused != nil {
		return refused.Response()
	}
	return JSON(http.StatusOK, result)
}

// UnknownGoogleRoute is for a request that a service does not model.
func UnknownGoogleRoute(r *Request) Route {
	return Route{Operation: UnknownOperation, Write: r.Method != http.MethodGet, Handle: func(*Tx) Response {
		return GoogleErrorf(http.StatusNotFound, "notFound", "The sandbox does not model %s %q", r.Method, r.URL.Path).Response()
	}}
}
