package checks_test

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/sandbox/lambda"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

var again = lambda.Verdict("again", "3 of 9 tests")

func TestAFunctionIsAskedAgainWithTheSameQuestion(t *testing.T) {
	inWorld(t, func(w world) {
		id := w.Apply(elastigroup.spec(checks(after))).Resources["fleet"].ID
		w.Clouds.SetFunction("smoke", again, again, lambda.Verdict("pass", "9 of 9"))
		w.Set(web, "image", "ami-2")
		w.Expect(web, status.Ready, "")
		want := resource.Question{
			ID: w.check("smoke").ID, Spec: web, Revision: 2, Resource: "fleet", ResourceID: id, Type: "spotinst:aws:Elastigroup", Check: "smoke", When: "after",
		}
		expect.Same(w.T, "questions", []resource.Question{want, want, want}, w.questions("smoke"))
		expect.Same(w.T, "message", "9 of 9", w.check("smoke").Message)
		expect.Same(w.T, "waits that a person is told of", 0, len(w.events(waitsForData)))
	})
}

func TestAFunctionThatNeverDecidesComesToAPerson(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(elastigroup.spec(checks(before)))
		w.Clouds.SetFunction("migrate", again)
		w.Set(web, "image", "ami-2")
		w.Expect(web, status.Applying, "the function migrate is still at work: 3 of 9 tests")
		w.Wait(time.Hour)
		id := w.Expect(web, status.Waiting, "data").Plan.ID
		expect.Same(w.T, "updates", 0, w.calls("UpdateGroup"))
		expect.Same(w.T, "announcements of the wait", 1, len(w.events(waitsForData)))
		w.Do(override(id))
		w.Expect(web, status.Ready, "")
		w.expectRuns(elastigroup, "ami-2")
	})
}

func TestAFunctionWithoutAVerdictIsNotKnown(t *testing.T) {
	t.Parallel()
	for want, answer := range map[string]lambda.Answer{
		"it ended with an error: out of memory": {Error: "out of memory"},
		"its answer is not":                     {Payload: `{"statusCode": 200}`},
	} {
		t.Run(want, func(t *testing.T) {
			inWorld(t, func(w world) {
				w.Apply(elastigroup.spec(checks(after)))
				w.Clouds.SetFunction("smoke", answer)
				w.Set(web, "image", "ami-2")
				w.Expect(web, status.Waiting, want)
				w.Clouds.SetFunction("smoke", lambda.Verdict("pass", ""))
				w.Wait(2 * time.Minute)
				w.Expect(web, status.Ready, "")
				w.expectRuns(elastigroup, "ami-2")
			})
		})
	}
}

func TestARetryAsksANewQuestion(t *testing.T) {
	inWorld(t, func(w world) {
		w.Apply(elastigroup.spec(checks(before, after)))
		w.Clouds.SetFunction("smoke", lambda.Verdict("fail", "no basket"), lambda.Verdict("pass", ""))
		w.Set(web, "image", "ami-2")
		w.Expect(web, status.RolledBack, "no basket")
		w.Do(command.Command{Action: command.Retry})
		w.Expect(web, status.Ready, "")
		w.expectRuns(elastigroup, "ami-2")
		for _, function := range []string{"migrate", "smoke"} {
			asked := w.questions(function)
			expect.Same(w.T, function+" has two ids", true, len(asked) == 2 && asked[0].ID != asked[1].ID)
		}
	})
}

func TestOnlyTheStacksFunctionsAreCalled(t *testing.T) {
	inWorld(t, func(w world) {
		list := func(functions string) {
			w.Engine.Scopes = scope.Source(func(context.Context, time.Duration) (scope.Set, error) { return nil, nil }).WithStackFunctions(functions)
		}
		list("probe-*")
		w.DropAndSettle(web, elastigroup.spec(checks(after)))
		w.Expect(web, status.Invalid, `the stack does not let checks call the function "smoke": its checkFunctions allows probe-*`)
		w.ExpectWrites()
		w.Apply(elastigroup.spec(checks(`smoke: {function: "probe-a:live"}`)))
		expect.Same(w.T, "verdict", status.Pass, w.check("smoke").Verdict)

		list("") // The revision in force is held to the list as it is now.
		w.Submit(roll)
		w.Settle()
		expect.Same(w.T, "calls", 0, w.calls("Invoke"))
		expect.Same(w.T, "the reason", true, strings.Contains(w.Status(web).HeldCommand.Message, "its checkFunctions allows none"))
	})
}

func TestAScopeCallsItsOwnFunctionsInItsOwnAccount(t *testing.T) {
	inWorld(t, func(w world) {
		const role = "arn:aws:iam::444455556666:role/shop"
		own := expect.Must(sandbox.New(pace))
		w.Spec, w.Accounts[role] = "shop/web.yaml", own
		w.Scopes = scope.Set{{Prefix: "shop/", Role: role, Functions: []string{"smoke"}}}
		w.DropAndSettle(w.Spec, autoScalingGroup.spec(checks(before, after)))
		w.Expect(w.Spec, status.Invalid, `the scope "shop/" does not allow the function "migrate": it allows smoke`)
		expect.Same(w.T, "writes", 0, len(own.Writes()))

		own.SetFunction("smoke", lambda.Verdict("pass", "from the shop's account"))
		results := w.Apply(autoScalingGroup.spec(checks(after))).Resources["fleet"].Checks
		expect.Same(w.T, "message", "from the shop's account", results[0].Message)
	})
}

func TestAFunctionIsCalledInTheRegionThatTheFleetIsToHave(t *testing.T) {
	inWorld(t, func(w world) {
		var regions []string
		clouds := w.Transport
		w.Transport = roundTripper(func(request *http.Request) (*http.Response, error) {
			if signed := strings.Split(request.Header.Get("Authorization"), "/"); slices.Contains(signed, "lambda") {
				regions = append(regions, signed[2])
			}
			return clouds.RoundTrip(request)
		})
		w.Restart()
		text := elastigroup.spec(checks(before))
		w.Clouds.SetFunction("migrate", lambda.Verdict("fail", "no database here"), lambda.Verdict("pass", ""))
		w.DropAndSettle(web, text)
		w.Apply(strings.Replace(text, "eu-west-1", "eu-north-1", 1))
		expect.Same(w.T, "regions", []string{"eu-west-1", "eu-north-1"}, regions)
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

const token = "variables: {token: {fn::invoke: {function: 'aws:secretsmanager:getSecretVersion', arguments: {secretId: shop}, return: secretString}}}"

func TestNoSecretGetsIntoADimension(t *testing.T) {
	inWorld(t, func(w world) {
		w.Services.SetSecret("shop", "c4nary")
		for _, source := range []string{"${token}", "a-${fleet.description}", "${shop.tags.owner}"} {
			text := strings.Replace(elastigroup.spec(checks(strings.Replace(latency, "${image}", source, 1)), token), "name: web,", `name: web, description: "${token}",`, 1)
			w.DropAndSettle(web, text+`  shop: {type: 'aws:codedeploy:Application', properties: {name: shop, tags: {owner: "${token}"}}}`)
			w.Expect(web, status.Invalid, "dimensions cannot be secret")
		}
		expect.Same(w.T, "calls", 0, len(w.Clouds.Calls()))
	})
}

func TestASecretThatAFunctionEchoesIsNeverShown(t *testing.T) {
	inWorld(t, func(w world) {
		const secret = "c4nary-s3cret-value"
		w.Services.SetSecret("shop", secret)
		w.Apply(strings.Replace(elastigroup.spec(checks(after), token), "name: web,", `name: web, description: "${token}",`, 1))
		atTheCut := strings.Repeat("x", 485) + secret
		w.Clouds.SetFunction("smoke", lambda.Answer{Error: "bad token " + secret}, lambda.Verdict("again", atTheCut), lambda.Verdict("fail", "bad token "+secret))
		w.SettleFor = time.Second
		w.Set(web, "image", "ami-2")
		var shown []any
		for range 16 {
			w.Wait(30 * time.Second)
			shown = append(shown, w.Status(web))
		}
		w.Expect(web, status.RolledBack, "bad token")
		shown = append(shown, w.events(func(status.Event) bool { return true }), w.questions("smoke"))
		expect.Same(w.T, "a part of the secret is shown", false, strings.Contains(string(expect.Must(json.Marshal(shown))), secret[:6]))
	})
}
