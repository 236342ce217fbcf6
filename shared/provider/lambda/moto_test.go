package lambda_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/specdrop/specdrop/shared/provider/lambda"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
)

// moto was written by others, so it checks the wire format that the sandbox also has. Without Docker it gives queued results.
func TestFunctionsAreCalledOnMoto(t *testing.T) {
	moto := harness.StartMoto(t)
	tell := func(path, body string) {
		request := expect.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, moto.URL+"/moto-api/"+path, strings.NewReader(body)))
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		expect.NoError(t, err)
		defer response.Body.Close()
		expect.Same(t, "moto's answer to "+path, http.StatusCreated, response.StatusCode)
	}
	tell("config", `{"batch": {"use_docker": false}, "lambda": {"use_docker": false}}`)
	tell("static/lambda-simple/response", `{"results": ["{\"verdict\": \"fail\", \"message\": \"no basket\"}"]}`)

	functions := lambda.Functions(func(context.Context) (aws.Config, error) { return moto.Config(), nil })
	answer, err := functions.Ask(t.Context(), "", "smoke:live", resource.Question{ID: "q"})
	expect.NoError(t, err)
	expect.Same(t, "the answer", resource.Answer{Verdict: "fail", Message: "no basket"}, answer)
	if answer, err := functions.Ask(t.Context(), "", "smoke", resource.Question{ID: "q"}); err == nil {
		t.Errorf("moto echoed the question, which was taken for the answer %+v", answer)
	}
}
