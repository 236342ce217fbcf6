package gcp_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/provider/gcp"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/tests/expect"
)

// nonAnswer is a reply that says nothing about the object that was asked for.
type nonAnswer struct {
	status int
	body   string
}

var nonAnswers = []nonAnswer{
	{401, `{"error": {"code": 401, "message": "Request had invalid authentication credentials.", "status": "UNAUTHENTICATED"}}`},
	{403, `{"error": {"code": 403, "message": "Permission denied on 'projects/shop-prod/global/deployments/web'", "status": "PERMISSION_DENIED"}}`},
	{404, `<html>No route to projects/shop-prod/global/deployments/web</html>`},
	{404, `{"error": {"code": 404, "message": "Method not found.", "status": "NOT_FOUND"}}`},
	{404, `{"error": {"code": 404, "message": "The resource 'projects/shop-prod' was not found", "errors": [{"reason": "notFound"}]}}`},
	{200, ``}, {204, ``}, {200, `{}`}, {200, `null`}, {200, `{"name": "web", "sta`}, {200, `{"message": "ok"}`},
}

// gate answers one request in the sandbox's place.
type gate struct {
	next     http.RoundTripper
	requests []string
	// at counts from 1. Zero lets everything through.
	at     int
	answer nonAnswer
}

func (g *gate) RoundTrip(r *http.Request) (*http.Response, error) {
	if g.requests = append(g.requests, r.Method+" "+r.URL.Path); len(g.requests) != g.at {
		return g.next.RoundTrip(r)
	}
	reply := httptest.NewRecorder()
	reply.WriteHeader(g.answer.status)
	reply.Body.WriteString(g.answer.body)
	return reply.Result(), nil
}

// subject is one of the two kinds, with properties for each occasion.
type subject struct {
	index                  int
	place                  resource.Place
	good, next, bad, rival resource.Values
}

var subjects = map[string]subject{
	"Deployment Manager": {
		0, place, web(buckets("a", "b")), web(buckets("a")), web(buckets("a", "b:unhealthy")), web(buckets("a", "b")).With(resource.Values{"name": "rival"}),
	},
	"Infrastructure Manager": {
		1, infraPlace, module(pinned, nil), module(pinned, resource.Values{"size": 2.0}), module("gs://modules/unhealthy", nil),
		module(pinned, nil).With(resource.Values{"name": "rival", "importExistingResources": true}),
	},
}

// method prepares the sandbox, and returns the call under test, which gives what its caller would learn.
type method func(r *rig, s subject) func() (string, error)

func observing(r *rig) func() (string, error) {
	return func() (string, error) {
		found, err := r.kind.Observe(r.t.Context(), resource.Query{Place: r.place, IDs: []string{"web"}})
		return fmt.Sprint(found), err
	}
}

func following(r *rig, verb resource.Verb, token string) func() (string, error) {
	op := resource.Operation{Verb: verb, Token: token, StartedAt: time.Now()}
	time.Sleep(5 * time.Minute)
	return func() (string, error) {
		progress, err := r.kind.(resource.Follower).Follow(r.t.Context(), r.ref(nil), op)
		return fmt.Sprint(progress.State, progress.Outputs), err
	}
}

func rolling(r *rig, s subject) (resource.Roller, resource.RollRef) {
	r.create(s.good)
	roller, ref := r.kind.(resource.Roller), resource.RollRef{Ref: r.ref(s.good), StartedAt: time.Now()}
	ref.RollID = expect.Must(roller.StartRoll(r.t.Context(), ref))
	return roller, ref
}

func deleting(r *rig) func() (string, error) {
	r.box.ResetCalls()
	return func() (string, error) {
		result, err := r.kind.Delete(r.t.Context(), r.ref(nil))
		var policies []string
		for _, call := range r.box.Writes() {
			policies = append(policies, call.Query.Get("deletePolicy"))
		}
		return fmt.Sprintf("%t %s", result.Operation != "", strings.Join(policies, " ")), err
	}
}

func updating(r *rig, desired resource.Values) func() (string, error) {
	u := r.plan(desired)
	return func() (string, error) {
		result, err := r.kind.Update(r.t.Context(), u)
		return result.Operation, err
	}
}

var methods = map[string]method{
	"Observe": func(r *rig, s subject) func() (string, error) { r.create(s.good); return observing(r) },
	"Observe after a failure": func(r *rig, s subject) func() (string, error) {
		r.create(s.good)
		r.update(s.bad)
		return observing(r)
	},
	"Create": func(r *rig, s subject) func() (string, error) {
		return func() (string, error) {
			result, err := r.kind.Create(r.t.Context(), r.place, s.good)
			return result.Operation, err
		}
	},
	"Update": func(r *rig, s subject) func() (string, error) { r.create(s.good); return updating(r, s.next) },
	"Update that commits a preview": func(r *rig, s subject) func() (string, error) {
		if s.index == 0 {
			r.create(previewed(s.next))
		} else {
			r.create(s.bad) // It has no previews, so this completes a failed create.
		}
		return updating(r, s.next)
	},
	"Delete": func(r *rig, s subject) func() (string, error) { r.create(s.good); return deleting(r) },
	"Delete of what is shared": func(r *rig, s subject) func() (string, error) {
		expect.Must(r.kind.Create(r.t.Context(), r.place, s.rival))
		r.create(s.good)
		return deleting(r)
	},
	"Follow a create": func(r *rig, s subject) func() (string, error) {
		return following(r, resource.Creating, expect.Must(r.kind.Create(r.t.Context(), r.place, s.good)).Operation)
	},
	"Follow a lost reply": func(r *rig, s subject) func() (string, error) {
		r.create(s.good)
		return following(r, resource.Updating, "")
	},
	"Follow a delete that never arrived": func(r *rig, s subject) func() (string, error) {
		r.create(s.good)
		return following(r, resource.Deleting, "")
	},
	"Rolls": func(r *rig, s subject) func() (string, error) {
		roller, ref := rolling(r, s)
		return func() (string, error) {
			rolls, err := roller.Rolls(r.t.Context(), ref)
			return fmt.Sprint(rolls), err
		}
	},
	"StartRoll": func(r *rig, s subject) func() (string, error) {
		r.create(s.good)
		return func() (string, error) {
			return r.kind.(resource.Roller).StartRoll(r.t.Context(), resource.RollRef{Ref: r.ref(s.good)})
		}
	},
	"ReadRoll": func(r *rig, s subject) func() (string, error) {
		roller, ref := rolling(r, s)
		time.Sleep(5 * time.Minute)
		return func() (string, error) {
			progress, err := roller.ReadRoll(r.t.Context(), ref)
			return fmt.Sprint(progress), err
		}
	},
	"StopRoll": func(r *rig, s subject) func() (string, error) {
		roller, ref := rolling(r, s)
		return func() (string, error) { return "", roller.StopRoll(r.t.Context(), ref) }
	},
}

// attempt makes the call on a fresh sandbox.
func attempt(t *testing.T, s subject, prepare method, at int, answer nonAnswer) (learnt string, requests []string, err error) {
	t.Helper()
	withRig(t, func(r *rig) {
		g := &gate{next: r.box.Client().Transport}
		r.kind, r.place = gcp.Kinds(gcp.Settings{URL: standIn, HTTPClient: &http.Client{Transport: g}})[s.index], s.place
		call := prepare(r, s)
		g.requests, g.at, g.answer = nil, at, answer
		learnt, err = call()
		requests = g.requests
	})
	return learnt, requests, err
}

// isMetBy reports whether a call that got this answer failed as it should, or learnt the truth all the same.
func (a nonAnswer) isMetBy(request string, leadsToWrite, learntTruth bool, err error) bool {
	if err == nil {
		// An object without members is the true answer to a cancel, and an empty list of resources is asked for again.
		return learntTruth && a.status == http.StatusOK && strings.HasSuffix(a.body, "}") &&
			(strings.HasSuffix(request, ":cancel") || strings.HasSuffix(request, "/resources"))
	}
	got, want := resource.Classify(err), resource.Fault{Class: resource.Uncertain}
	if a.status >= http.StatusBadRequest {
		want = resource.Classify(resource.Deny(io.EOF))
	}
	if leadsToWrite { // Nothing has been sent, and nothing is known of whether it would be allowed.
		return got.Class == resource.NotYet && got.WritePatience() == 0
	}
	return got.Class == want.Class && got.WritePatience() == want.Patience
}

func TestNonAnswerAtAnyRequestIsNeverTakenForAnAnswer(t *testing.T) {
	for service, s := range subjects {
		for name, prepare := range methods {
			t.Run(service+"/"+name, func(t *testing.T) {
				truth, requests, err := attempt(t, s, prepare, 0, nonAnswer{})
				expect.NoError(t, err)
				for i, request := range requests {
					leadsToWrite := strings.HasPrefix(request, "GET") && !strings.HasPrefix(requests[len(requests)-1], "GET")
					for _, answer := range nonAnswers {
						learnt, _, err := attempt(t, s, prepare, i+1, answer)
						if !answer.isMetBy(request, leadsToWrite, learnt == truth, err) {
							t.Errorf("%v to %s gave %q and %v of class %d; undisturbed, it gives %q", answer, request, learnt, err, resource.Classify(err).Class, truth)
						}
					}
				}
			})
		}
	}
}

func TestDeploymentWithoutResourcesIsStillDeleted(t *testing.T) {
	for _, config := range []string{"resources: []", "resources: [{name: call, action: 'gcp-types/storage-v1:storage.buckets.list'}]"} {
		withRig(t, func(r *rig) {
			equal(r.t, "create", resource.Succeeded, r.create(web(config)).State)
			equal(r.t, "the delete", "true DELETE", expect.Must(deleting(r)()))
		})
	}
}

func TestResourcesAreSparedAfterARevisionThatListsNone(t *testing.T) {
	s := subjects["Infrastructure Manager"]
	withInfraRig(t, func(r *rig) {
		expect.Must(r.kind.Create(r.t.Context(), r.place, s.rival))
		r.create(s.good)
		equal(r.t, "the update", resource.Failed, r.update(s.bad).State)
		equal(r.t, "the delete", "true ABANDON", expect.Must(deleting(r)()))
	})
}
