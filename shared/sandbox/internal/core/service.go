// Package core is what every simulated service shares: the request cycle,
// storage, ids, the call log and faults.
//
// Nothing runs in the background. A service stores when its work began, and
// derives the state at Tx.Now whenever it is asked, so reads never write.
package core

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Service is one simulated API.
type Service interface {
	Name() string
	// Route reports whether the request is addressed to this service.
	Route(*Request) (Route, bool)
	// Reject answers in the service's own error shape. The kind is never LostReply.
	Reject(r *Request, kind FaultKind, message string) Response
}

// Route is the operation that a request asks for.
type Route struct {
	Operation string
	Write     bool
	// Handle's changes are kept only if its response is a success.
	Handle func(*Tx) Response
}

// UnknownOperation names a call to a path that a service does not model.
const UnknownOperation = "Unknown"

// Request is an HTTP request that has been read to its end.
type Request struct {
	ID     string
	Time   time.Time
	Method string
	URL    *url.URL
	Query  url.Values
	Header http.Header
	Body   []byte
}

// Params holds the path segments that a pattern captured.
type Params map[string]string

// Match compares the request with a pattern such as "GET /groups/{id}".
// A trailing slash in the request is ignored.
func (r *Request) Match(pattern string) (Params, bool) {
	method, path, _ := strings.Cut(pattern, " ")
	if method != r.Method {
		return nil, false
	}
	wanted := strings.Split(path, "/")
	given := strings.Split(strings.TrimSuffix(r.URL.EscapedPath(), "/"), "/")
	if len(wanted) != len(given) {
		return nil, false
	}
	params := Params{}
	for i, want := range wanted {
		segment, err := url.PathUnescape(given[i])
		switch {
		case err != nil || (segment == "" && want != ""):
			return nil, false
		case strings.HasPrefix(want, "{"):
			params[strings.Trim(want, "{}")] = segment
		case want != segment:
			return nil, false
		}
	}
	return params, true
}

// Response is a whole HTTP response.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

func JSON(status int, body any) Response {
	encoded, err := json.Marshal(body)
	if err != nil {
		return Text(http.StatusInternalServerError, "text/plain", "sandbox: encode the response: "+err.Error())
	}
	return Response{Status: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: encoded}
}

func Text(status int, contentType, body string) Response {
	return Response{Status: status, Header: http.Header{"Content-Type": {contentType}}, Body: []byte(body)}
}
