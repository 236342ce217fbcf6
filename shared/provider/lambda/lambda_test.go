package lambda_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/specdrop/specdrop/shared/provider/lambda"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/sandbox"
	simulated "github.com/specdrop/specdrop/shared/sandbox/lambda"
	"github.com/specdrop/specdrop/tests/expect"
)

func start() (*sandbox.Sandbox, resource.Functions) {
	box := expect.Must(sandbox.New(sandbox.Options{}))
	return box, lambda.Functions(func(context.Context) (aws.Config, error) {
		return aws.Config{
			Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1"), HTTPClient: box.Client(),
			Credentials: credentials.NewStaticCredentialsProvider("made-up", "made-up", ""),
		}, nil
	})
}

func TestAFunctionGetsTheDocumentedEvent(t *testing.T) {
	box, functions := start()
	question := resource.Question{ID: "q", Spec: `a "b".yaml`, Revision: 2, Resource: "web", ResourceID: "sig-1", Type: "t", Check: "smoke", When: resource.AfterRoll}
	expect.Same(t, "verdict", "pass", expect.Must(functions.Ask(t.Context(), "", "smoke:$LATEST", question)).Verdict)
	const want = `{"id":"q","spec":"a \"b\".yaml","revision":2,"resource":"web","resourceId":"sig-1","type":"t","check":"smoke","when":"after"}`
	expect.Same(t, "event", want, string(box.Calls()[0].Body))
}

func TestOnlyAWellFormedAnswerIsAVerdict(t *testing.T) {
	const malformed = "its answer is not"
	for answer, want := range map[simulated.Answer]string{
		{Payload: `{"verdict": "fail", "message": "no", "more": 1}`}: "{fail no} <nil>",
		{Payload: `{"verdict": "again"}`}:                            "{again } <nil>",
		{Error: "Task timed out"}:                                    "it ended with an error: Task timed out",
		{Payload: ""}:                                                malformed,
		{Payload: "null"}:                                            malformed,
		{Payload: `"pass"`}:                                          malformed,
		{Payload: `{"verdict": "PASS"}`}:                             malformed,
		{Payload: `{"verdict": "pass", "message": {}}`}:              malformed,
		{Payload: `{"verdict": "pass"`}:                              malformed,
	} {
		box, functions := start()
		box.SetFunction("smoke", answer)
		got, err := functions.Ask(t.Context(), "", "smoke", resource.Question{})
		if text := fmt.Sprint(got, " ", err); !strings.Contains(text, want) {
			t.Errorf("%+v gave %s, want %s", answer, text, want)
		}
	}
}

func TestAFaultIsNotRetriedAndPausesNoOtherCall(t *testing.T) {
	for _, kind := range []sandbox.FaultKind{sandbox.Throttle, sandbox.Refuse, sandbox.ServerError, sandbox.LostReply} {
		box, functions := start()
		box.Inject(sandbox.Fault{Service: "lambda", Kind: kind})
		_, err := functions.Ask(t.Context(), "", "smoke", resource.Question{})
		if err == nil || resource.Classify(err).Class == resource.Throttled || len(box.Calls()) != 1 {
			t.Errorf("fault %v gave %v in %d calls", kind, err, len(box.Calls()))
		}
	}
	_, functions := start()
	if _, err := functions.Ask(t.Context(), "", "missing", resource.Question{}); err == nil || !strings.Contains(err.Error(), "Function not found") {
		t.Errorf("got %v, want Lambda's own words", err)
	}
}
