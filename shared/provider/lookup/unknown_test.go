package lookup_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/spec/datasource"
	"github.com/specdrop/specdrop/tests/expect"
)

// samples have one answer each in a new sandbox that has a target group.
var samples = map[*datasource.Source]string{
	datasource.Image: named("shop-102"), datasource.Subnets: "", datasource.SecurityGroup: "name: web", datasource.SecurityGroups: "",
	datasource.VPC: "", datasource.AvailabilityZones: "", datasource.Role: "name: web", datasource.InstanceProfile: "name: web",
	datasource.Topic: "name: alerts", datasource.Export: "name: network-VpcId", datasource.CallerIdentity: "", datasource.TargetGroup: "name: web",
}

// tamperer changes the sandbox's replies, from the one after the first few.
type tamperer struct {
	next   http.RoundTripper
	spared int
	change func(body string) (int, string)
}

func (t *tamperer) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if t.spared--; err != nil || t.spared >= 0 {
		return response, err
	}
	body, err := io.ReadAll(response.Body)
	status, changed := t.change(string(body))
	response.StatusCode, response.Body, response.ContentLength = status, io.NopCloser(strings.NewReader(changed)), int64(len(changed))
	return response, err
}

func always(status int, body string) func(string) (int, string) {
	return func(string) (int, string) { return status, body }
}

// coded is an error in the format of the service that sent the reply.
func coded(status int, code string) func(string) (int, string) {
	return func(reply string) (int, string) {
		detail := "<Error><Code>" + code + "</Code><Message>no</Message></Error>"
		if strings.Contains(reply, "ec2.amazonaws.com/doc") {
			return status, "<Response><Errors>" + detail + "</Errors></Response>"
		}
		return status, "<ErrorResponse>" + detail + "</ErrorResponse>"
	}
}

// atEachCall spoils each call of each look-up in turn.
func atEachCall(t *testing.T, change func(string) (int, string), acceptable func(error) bool) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		a, box := simulated(t)
		addTargetGroup(t, box, "web")
		for source, arguments := range samples {
			box.ResetCalls()
			a.get(source, arguments)
			for i, call := range box.Calls() {
				client := &http.Client{Transport: &tamperer{box.Client().Transport, i, change}}
				if _, err := connect(t, configFor(client)).try(source, arguments); !acceptable(err) {
					t.Errorf("%s, at %s, gave %v", source.Token, call.Operation, err)
				}
			}
		}
	})
}

func isUnknown(err error) bool { return err != nil && !platform.IsFinal(err) }

func TestAnAnswerThatIsNotTheServicesOwnSaysNothing(t *testing.T) {
	for name, change := range map[string]func(string) (int, string){
		"401": always(401, ""), "403": always(403, "<html>Forbidden</html>"), "404": always(404, ""), "500": always(500, ""),
		"empty": always(200, ""), "an empty object": always(200, "{}"),
		"truncated": func(reply string) (int, string) { return 200, reply[:len(reply)*2/3] },
		"only the envelope": func(reply string) (int, string) {
			return 200, reply[:strings.Index(reply, ">")+1] + reply[strings.LastIndex(reply, "<"):]
		},
		"throttled": coded(400, "Throttling"), "expired": coded(403, "ExpiredToken"),
	} {
		t.Run(name, func(t *testing.T) { atEachCall(t, change, isUnknown) })
	}
}

func TestADenialSaysNothingButIsNamed(t *testing.T) {
	for _, code := range []string{"AccessDenied", "UnauthorizedOperation", "AuthorizationError"} {
		atEachCall(t, coded(403, code), func(err error) bool { return isUnknown(err) && strings.Contains(err.Error(), code) })
	}
}

func TestALostPageIsNotTheEndOfTheList(t *testing.T) {
	_, box := simulated(t)
	for i := range 150 {
		box.CloudFormation(region).SetExport(strings.Repeat("z", i+1), "a")
	}
	a := connect(t, configFor(&http.Client{Transport: &tamperer{box.Client().Transport, 1, always(200, "")}}))
	_, err := a.try(datasource.Export, "name: "+strings.Repeat("z", 150))
	expect.Same(t, "not known", true, isUnknown(err))
}

func TestARoleThatCannotBeAssumedIsNoFaultOfTheSpec(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := configFor(expect.Must(sandbox.New(sandbox.Options{})).Client())
		config.Credentials = aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{}, &smithy.GenericAPIError{Code: "AccessDenied", Message: "not authorized to perform sts:AssumeRole"}
		})
		_, err := connect(t, config).try(datasource.VPC, "")
		expect.Same(t, "not known, with the cause", true, isUnknown(err) && strings.Contains(err.Error(), "sts:AssumeRole"))
	})
}
