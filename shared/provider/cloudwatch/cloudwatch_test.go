package cloudwatch_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/specdrop/specdrop/shared/provider/cloudwatch"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/sandbox"
)

func start(t *testing.T) (*sandbox.Sandbox, resource.Alarms) {
	t.Helper()
	box, err := sandbox.New(sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return box, cloudwatch.Alarms(func(context.Context) (aws.Config, error) {
		return aws.Config{
			Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1"), HTTPClient: box.Client(),
			Credentials: credentials.NewStaticCredentialsProvider("made-up", "made-up", ""),
		}, nil
	})
}

func TestAlarmsOfEveryTypeAreNamedOnceWhileTheyFire(t *testing.T) {
	box, alarms := start(t)
	box.SetAlarm("5xx > 1%, über", true)
	box.SetAlarm("was-firing", false)
	names := []string{"quiet", "was-firing", "composite-firing", "composite", "logs-firing", "logs", "5xx > 1%, über", "logs-firing"}
	given := slices.Clone(names)
	got, err := alarms.States(t.Context(), "", names)
	if want := []string{"5xx > 1%, über", "composite-firing", "logs-firing"}; err != nil || !slices.Equal(got.Firing, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if !slices.Equal(names, given) || len(box.Writes()) > 0 {
		t.Errorf("the read left the names as %q, and made %d writes", names, len(box.Writes()))
	}
}

func TestManyAlarmsAreReadAcrossCallsAndPages(t *testing.T) {
	box, alarms := start(t)
	var names []string
	for i := range 230 {
		names = append(names, fmt.Sprintf("alarm-%03d", i))
	}
	want := []string{"alarm-000", "alarm-099", "alarm-229"}
	for _, name := range want {
		box.SetAlarm(name, true)
	}
	got, err := alarms.States(t.Context(), "eu-west-1", names)
	if err != nil || !slices.Equal(got.Firing, want) || len(box.Calls()) != 5 {
		t.Errorf("got %q, %v in %d calls; want %q in 5", got, err, len(box.Calls()), want)
	}
}

func TestBadNameOrRegionIsRefused(t *testing.T) {
	_, alarms := start(t)
	for _, c := range []struct{ region, name, want string }{
		{"", "missing", `no alarm ["missing"] in us-east-1`},
		{"eu-west-1", "missing", `no alarm ["missing"] in eu-west-1`},
		{"nowhere", "quiet", "is not an AWS region"},
		{"", strings.Repeat("a", 256), "ValidationError"},
	} {
		_, err := alarms.States(t.Context(), c.region, []string{"firing", c.name})
		if err == nil || resource.Classify(err).Class != resource.Refused || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want a refusal with %q", err, c.want)
		}
	}
}

func TestFaultsKeepTheirClassAndAreNotRetried(t *testing.T) {
	for kind, want := range map[sandbox.FaultKind]error{
		sandbox.Throttle: resource.Throttle(context.Canceled), sandbox.Refuse: resource.Refuse(context.Canceled),
		sandbox.ServerError: context.Canceled, sandbox.LostReply: context.Canceled,
	} {
		box, alarms := start(t)
		box.Inject(sandbox.Fault{Service: "cloudwatch", Kind: kind})
		_, err := alarms.States(t.Context(), "", []string{"quiet"})
		if err == nil || resource.Classify(err).Class != resource.Classify(want).Class || len(box.Calls()) != 1 {
			t.Errorf("fault %v gave %v in %d calls", kind, err, len(box.Calls()))
		}
	}
}
