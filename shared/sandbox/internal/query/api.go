package query

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

// Account owns everything, whatever the caller's key.
const Account = "123456789012"

// Call is a transaction in one region.
type Call struct {
	*core.Tx
	Region string
}

type Action func(c Call, in Doc) (Doc, *Error)

// API is a core.Service that speaks the Query protocol.
type API struct {
	Service, Version, Namespace string
	// EC2 selects that service's envelopes, error codes and list items.
	EC2 bool
	// ItemNames holds the lists whose items are named in a way of their own.
	ItemNames map[string]string
	Actions   map[string]Action
	// Statuses holds the error codes that come with another HTTP status than 400.
	Statuses map[string]int
	// Prepare, if set, runs in each transaction before the action.
	Prepare func(tx *core.Tx, write bool)
}

func (a *API) Name() string { return a.Service }

func (a *API) Route(r *core.Request) (core.Route, bool) {
	if r.Method != http.MethodPost || !strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		return core.Route{}, false
	}
	form, err := url.ParseQuery(string(r.Body))
	if form.Get("Version") != a.Version {
		return core.Route{}, false
	}
	name := form.Get("Action")
	write := !strings.HasPrefix(name, "Describe") && !strings.HasPrefix(name, "Get") && !strings.HasPrefix(name, "List")
	return core.Route{Operation: name, Write: write, Handle: func(tx *core.Tx) core.Response {
		region, signed := r.AWSRegion()
		in, malformed := decode(form)
		if refused := cmp.Or(
			If(!signed, "MissingAuthenticationToken", "The request must be signed with Signature Version 4"),
			If(err != nil, "MalformedQueryString", "%v", err),
			malformed,
			If(a.Actions[name] == nil, "InvalidAction", "The sandbox does not model %q", name),
		); refused != nil {
			return a.fail(r, http.StatusBadRequest, refused)
		}
		if a.Prepare != nil {
			a.Prepare(tx, write)
		}
		out, refused := a.Actions[name](Call{tx, region}, in.Without("Action", "Version"))
		if refused != nil {
			return a.fail(r, cmp.Or(a.Statuses[refused.Code], http.StatusBadRequest), refused)
		}
		return a.succeed(r, name, out)
	}}, true
}

func (a *API) Reject(r *core.Request, kind core.FaultKind, message string) core.Response {
	switch {
	case kind == core.Throttle && a.EC2:
		return a.fail(r, http.StatusServiceUnavailable, &Error{"RequestLimitExceeded", message})
	case kind == core.Throttle:
		return a.fail(r, http.StatusBadRequest, &Error{"Throttling", message})
	case kind == core.Refuse:
		return a.fail(r, http.StatusBadRequest, &Error{validationError, message})
	case a.EC2:
		return a.fail(r, http.StatusInternalServerError, &Error{"InternalError", message})
	default:
		return a.fail(r, http.StatusInternalServerError, &Error{"InternalFailure", message})
	}
}

func (a *API) succeed(r *core.Request, action string, out Doc) core.Response {
	body := Doc{action + "Result": out.With(nil), "ResponseMetadata": Doc{"RequestId": r.ID}}
	if a.EC2 {
		body = out.With(Doc{"requestId": r.ID})
	}
	return a.respond(r, http.StatusOK, action+"Response", body)
}

func (a *API) fail(r *core.Request, status int, refused *Error) core.Response {
	detail := Doc{"Code": refused.Code, "Message": refused.Message}
	if a.EC2 {
		if refused.Code == validationError {
			detail["Code"] = "InvalidParameterValue"
		}
		return a.respond(r, status, "Response", Doc{"Errors": Doc{"Error": detail}, "RequestID": r.ID})
	}
	detail["Type"] = "Sender"
	if status >= http.StatusInternalServerError {
		detail["Type"] = "Receiver"
	}
	return a.respond(r, status, "ErrorResponse", Doc{"Error": detail, "RequestId": r.ID})
}

func (a *API) respond(r *core.Request, status int, root string, body Doc) core.Response {
	e := &encoder{api: a}
	fmt.Fprintf(e, "<%s xmlns=%q>", root, a.Namespace)
	e.members(body)
	fmt.Fprintf(e, "</%s>", root)
	response := core.Text(status, "text/xml", e.String())
	response.Header.Set("X-Amzn-Requestid", r.ID)
	return response
}

func (a *API) itemName(list string) string {
	if a.EC2 {
		return cmp.Or(a.ItemNames[list], "item")
	}
	return cmp.Or(a.ItemNames[list], "member")
}
