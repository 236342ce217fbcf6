package gcp

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/googleapi"

	"github.com/specdrop/specdrop/shared/internal/lazy"
	"github.com/specdrop/specdrop/shared/resource"
)

// readLag is how long an object that should exist may be missing from reads.
const readLag = time.Minute

func hasStatus(err error, codes ...int) bool {
	reply, ok := errors.AsType[*googleapi.Error](err)
	return ok && slices.Contains(codes, reply.Code)
}

var namesAnObject = lazy.Regexp(`projects/\S+/(deployments|operations)/\S`)

// isNotFound is true only of the service's own answer, which names the object. A proxy,
// a missing project and a method that Google has withdrawn answer 404 as well.
func isNotFound(err error) bool {
	reply, ok := errors.AsType[*googleapi.Error](err)
	return ok && reply.Code == http.StatusNotFound && namesAnObject().MatchString(reply.Message)
}

// isDenial is true of an answer that is about the caller, or the way to the service.
func isDenial(err error) bool {
	reply, ok := errors.AsType[*googleapi.Error](err)
	return ok && reply.Code < http.StatusBadRequest ||
		hasStatus(err, http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired) ||
		hasStatus(err, http.StatusNotFound) && !isNotFound(err)
}

// classify turns the error of a call into a Fault that carries Google's own message.
func classify(doing string, err error) error {
	if fault, ok := errors.AsType[*resource.Fault](err); ok { // from signing in
		return fault
	}
	reply, ok := errors.AsType[*googleapi.Error](err)
	if !ok {
		return fmt.Errorf("%s: %w", doing, err)
	}
	because := func(reasons ...string) bool {
		return slices.ContainsFunc(reply.Errors, func(item googleapi.ErrorItem) bool { return slices.Contains(reasons, item.Reason) })
	}
	denied := isDenial(err)
	err = fmt.Errorf("%s: %s (HTTP %d)", doing, cmp.Or(reply.Message, http.StatusText(reply.Code)), reply.Code)
	limited := reply.Code == http.StatusTooManyRequests || because("rateLimitExceeded", "userRateLimitExceeded")
	switch {
	case because("dailyLimitExceeded"), limited && strings.Contains(strings.ToLower(reply.Message), "per day"):
		return resource.Refuse(fmt.Errorf("%w; the project's daily quota is used up, so retry tomorrow or have it raised", err))
	case limited:
		return resource.Throttle(err)
	case reply.Code >= http.StatusInternalServerError, reply.Code == http.StatusRequestTimeout:
		return err
	case denied:
		return resource.Deny(err)
	}
	return resource.Refuse(err)
}

// classifyExisting is classify for a call on an object that was there a moment
// ago. If someone else has moved or removed it, the cure is to look again.
func classifyExisting(doing string, err error) error {
	fault := classify(doing, err)
	switch {
	case hasStatus(err, http.StatusConflict, http.StatusPreconditionFailed):
		return resource.Postpone(fault, 0)
	case isNotFound(err):
		return resource.Postpone(fault, readLag)
	}
	return fault
}
