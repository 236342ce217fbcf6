package autoscaling_test

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/tests/expect"
)

// nonAnswer is a reply that says nothing of the object.
type nonAnswer struct {
	status int
	body   string
}

var nonAnswers = []nonAnswer{
	{http.StatusUnauthorized, ""},
	{http.StatusForbidden, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>The policy was not found</Message></Error></ErrorResponse>"},
	{http.StatusNotFound, "<html>not found</html>"},
	{http.StatusOK, ""},
	{http.StatusOK, "{}"},
	{http.StatusOK, "<ACTIONResponse><ACTIONResult>"},
}

// proxy answers one request in the sandbox's place: the one that comes after it has passed on so many.
type proxy struct {
	sandbox  *http.Client
	passing  int
	answer   nonAnswer
	answered string
}

func (p *proxy) Do(request *http.Request) (*http.Response, error) {
	if p.passing--; p.passing != -1 {
		return p.sandbox.Do(request)
	}
	if err := request.ParseForm(); err != nil {
		return nil, err
	}
	p.answered = request.Form.Get("Action")
	body := strings.ReplaceAll(p.answer.body, "ACTION", p.answered)
	return &http.Response{StatusCode: p.answer.status, Header: http.Header{}, Body: io.NopCloser(bytes.NewBufferString(body))}, nil
}

// method sets a scene, and gives the call to disturb. Each request of the call comes from the cloud's own kinds.
type method func(c cloud) func() error

func only[T any](_ T, err error) error { return err }

func methodsOfEveryKind() map[string]method {
	all := map[string]method{}
	for kind, revisions := range map[string][2]resource.Values{
		groups: {
			web("{autoScalingGroupName: other, loadBalancerNames: [a], suspendedProcesses: [Terminate], newInstancesProtectedFromScaleIn: true}"),
			web(`{autoScalingGroupName: other, loadBalancerNames: [b], launchTemplate: {launchTemplateName: web, version: $Latest},
				metricsCollection: [{granularity: 1Minute}], lifecycleHookSpecificationList: [{lifecycleHookName: a, ` + terminating + `}]}`),
		},
		templates:      {templateOf("other", "ami-1"), templateOf("other", "ami-2").With(values("{tagSpecifications: [{tags: [{key: a, value: b}]}]}"))},
		configurations: {values("{launchConfigurationName: old, imageId: ami-1, instanceType: t3.small}")},
		hooks:          {inWeb("{lifecycleHookName: a, notificationMetadata: x, " + terminating + "}"), inWeb("{lifecycleHookName: a, " + terminating + "}")},
		policies:       {inWeb("{policyName: a, " + tracksCPU + "}"), inWeb("{policyName: a, enabled: false, " + tracksCPU + "}")},
		actions:        {inWeb("{scheduledActionName: a, minSize: 1, recurrence: '0 9 * * *'}"), inWeb("{scheduledActionName: a, maxSize: 4, recurrence: '0 9 * * *'}")},
		pools:          {inWeb("{minSize: 1}"), inWeb("{minSize: 2}")},
	} {
		existing := func(call func(o *object) func() error) method {
			return func(c cloud) func() error {
				c.fleet("{}")
				o := c.create(kind, revisions[0])
				time.Sleep(time.Minute)
				return call(o)
			}
		}
		all[kind+" Create"] = func(c cloud) func() error {
			c.fleet("{}")
			return func() error { return only(c.tryCreate(kind, revisions[0])) }
		}
		all[kind+" Observe"] = existing(func(o *object) func() error {
			return func() error {
				return only(o.kind.Observe(o.t.Context(), resource.Query{Place: o.Place, IDs: []string{o.ID}}))
			}
		})
		all[kind+" Delete"] = existing(func(o *object) func() error { return func() error { return only(o.kind.Delete(o.t.Context(), o.Ref)) } })
		if revisions[1] != nil {
			all[kind+" Update"] = existing(func(o *object) func() error {
				u := o.plan(revisions[1])
				return func() error { return only(o.kind.Update(o.t.Context(), u)) }
			})
		}
	}
	return all
}

func methodsOfGroups() map[string]method {
	const newer = "{" + onVersion2 + ", instanceRefresh: {}}"
	idle := func(call func(g *object) error) method {
		return func(c cloud) func() error {
			g := c.fleet("{}")
			return func() error { return call(g) }
		}
	}
	rolling := func(call func(g *object, ref resource.RollRef) error) method {
		return func(c cloud) func() error {
			g := c.fleet("{}")
			ref := g.start(g.owing(newer))
			return func() error { return call(g, ref) }
		}
	}
	return map[string]method{
		"Health":    idle(func(g *object) error { return only(g.kind.(resource.Fleet).Health(g.t.Context(), g.Ref)) }),
		"StartRoll": idle(func(g *object) error { return only(g.roller().StartRoll(g.t.Context(), g.owing(newer))) }),
		"Follow": idle(func(g *object) error {
			return only(g.kind.(resource.Follower).Follow(g.t.Context(), g.Ref, resource.Operation{Verb: resource.Deleting}))
		}),
		"Create with an alias": idle(func(g *object) error {
			return only(g.kind.Create(g.t.Context(), g.Place, web("{autoScalingGroupName: other, launchTemplate: {launchTemplateName: web, version: $Latest}}")))
		}),
		"Update before a roll": func(c cloud) func() error {
			g := c.fleet("{}")
			u := g.plan(web(newer))
			u.WillRoll = true
			return func() error { return only(g.kind.Update(c.t.Context(), u)) }
		},
		"Attachments": idle(func(g *object) error { return only(g.kind.(resource.Carrier).Attachments(g.t.Context(), g.Ref)) }),
		"Rolls":       rolling(func(g *object, ref resource.RollRef) error { return only(g.roller().Rolls(g.t.Context(), ref)) }),
		"ReadRoll":    rolling(func(g *object, ref resource.RollRef) error { return only(g.roller().ReadRoll(g.t.Context(), ref)) }),
		"StopRoll":    rolling(func(g *object, ref resource.RollRef) error { return g.roller().StopRoll(g.t.Context(), ref) }),
		"Carry": func(c cloud) func() error {
			old, carrier := c.fleet("{}"), c.kinds[groups].(resource.Carrier)
			c.create(hooks, inWeb("{lifecycleHookName: a, "+terminating+"}"))
			c.create(pools, inWeb("{}"))
			successor, attachments := c.create(groups, web("{autoScalingGroupName: web2}")), expect.Must(carrier.Attachments(c.t.Context(), old.Ref))
			return func() error { return carrier.Carry(c.t.Context(), old.Ref, successor.Ref, attachments) }
		},
	}
}

// disturb reports whether the method made the request to answer. A failed read that leads
// up to a write may be postponed, since it is then certain that nothing was written.
func disturb(t *testing.T, m method, writes bool, request int, answer nonAnswer) (reached bool) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		c := open(t)
		p := &proxy{sandbox: c.Client(), passing: -1, answer: answer}
		c.account = connect(t, sandboxConfig(p))
		call := m(c)
		p.passing = request
		err := call()
		if reached = p.answered != ""; !reached {
			return
		}
		class := resource.Classify(err).Class
		postponed := answer.status != http.StatusOK || strings.HasPrefix(p.answered, "Describe") && class == resource.NotYet
		if err == nil || postponed != (class == resource.NotYet) || class == resource.Refused || errors.Is(err, resource.ErrNothingToRoll) || errors.Is(err, resource.ErrAlreadyRolled) {
			t.Errorf("%v to %s gave %v, of class %d", answer, p.answered, err, class)
		}
		// Only a denial of the write itself may use up its patience.
		if fault := resource.Classify(err); writes && fault.Denied && (fault.WritePatience() == 0) != strings.HasPrefix(p.answered, "Describe") {
			t.Errorf("%v to %s leaves the write a patience of %s", answer, p.answered, fault.WritePatience())
		}
	})
	return reached
}

var onlyReads = regexp.MustCompile(`(Observe|Health|Attachments|Rolls|ReadRoll)$`)

func TestNoMethodTakesARefusedOrEmptyReplyForAnAnswer(t *testing.T) {
	for _, methods := range []map[string]method{methodsOfEveryKind(), methodsOfGroups()} {
		for name, m := range methods {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				writes, request := !onlyReads.MatchString(name), 0
				for ; disturb(t, m, writes, request, nonAnswers[0]); request++ {
					for _, answer := range nonAnswers[1:] {
						disturb(t, m, writes, request, answer)
					}
				}
				equal(t, "it made a request", request > 0, true)
			})
		}
	}
}
