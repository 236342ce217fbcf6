package spot

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
)

// settlingTime is how long something new may take to show everywhere.
const settlingTime = 2 * time.Minute

// passingRefusals go away by themselves. Those without a patience may last as long as a roll does.
var passingRefusals = []struct {
	code, inMessage string
	patience        time.Duration
}{
	{code: "DEPLOYMENT_ALREADY_IN_PROGRESS"},
	{code: "CANT_ROLL_CAPACITY_BELOW_MINIMUM"},
	{code: "DEPLOYMENT_DOESNT_EXIST", patience: settlingTime},
	{code: "InvalidParameterValue", inMessage: "invalid iam instance profile", patience: settlingTime},
	{code: "CANT_CREATE_GROUP", patience: settlingTime},
	{code: "CANT_VALIDATE_IMAGE", patience: settlingTime},
}

type cause struct{ Code, Message, Field string }

// apiError is a failure in Spot's own words.
type apiError struct {
	status int
	causes []cause
	text   string
}

func (e *apiError) Error() string { return e.text }

// faultIn classifies a reply. It returns nil for a success.
func faultIn(status int, body []byte, token string) error {
	var reply struct {
		Request  struct{ ID string }
		Response *struct {
			Status struct{ Code int }
			Errors []cause
		}
	}
	unreadable := json.Unmarshal(body, &reply) != nil || reply.Response == nil
	failure := &apiError{status: status}
	if reply.Response != nil {
		failure.causes = reply.Response.Errors
		if inner := reply.Response.Status.Code; status == http.StatusOK && inner >= http.StatusBadRequest {
			failure.status = inner
		}
	}
	if failure.status == http.StatusOK && len(failure.causes) == 0 {
		if unreadable {
			return errors.New("the reply is not in the format of Spot's API")
		}
		return nil
	}
	failure.text = redact(failure.describe(reply.Request.ID), token)
	return failure.classify()
}

func (e *apiError) describe(requestID string) string {
	parts := []string{strings.TrimSpace(fmt.Sprintf("Spot answered %d %s", e.status, http.StatusText(e.status)))}
	for _, c := range e.causes {
		part := strings.TrimPrefix(c.Code+": "+c.Message, ": ")
		if c.Field != "" {
			part += " (field " + c.Field + ")"
		}
		parts = append(parts, part)
	}
	if e.status == http.StatusUnauthorized || e.status == http.StatusForbidden {
		parts = append(parts, "check that SPOTINST_TOKEN is valid for this account")
	}
	if requestID != "" {
		parts = append(parts, "request "+requestID)
	}
	return strings.Join(parts, "; ")
}

func (e *apiError) classify() error {
	switch {
	case e.status == http.StatusTooManyRequests:
		return resource.Throttle(e)
	case e.status < http.StatusBadRequest, e.status >= http.StatusInternalServerError, e.status == http.StatusRequestTimeout:
		return &resource.Fault{Class: resource.Uncertain, Err: e}
	}
	for _, passing := range passingRefusals {
		if e.has(passing.code, passing.inMessage) {
			return resource.Postpone(e, passing.patience)
		}
	}
	return resource.Refuse(e)
}

func (e *apiError) has(code, inMessage string) bool {
	return slices.ContainsFunc(e.causes, func(c cause) bool {
		return c.Code == code && strings.Contains(strings.ToLower(c.Message), inMessage)
	})
}

// hasCode does not trust a code that comes with a server error.
func hasCode(err error, code string) bool {
	failure, ok := errors.AsType[*apiError](err)
	return ok && failure.status < http.StatusInternalServerError && failure.has(code, "")
}

// beforeWrite reclassifies an error met ahead of a write, which then has certainly not taken effect.
func beforeWrite(err error) error {
	if resource.Classify(err).Class == resource.Uncertain {
		return resource.Postpone(err, 0)
	}
	return err
}
