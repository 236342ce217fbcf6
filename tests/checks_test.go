package tests

import (
	"testing"

	"github.com/specdrop/specdrop/shared/sandbox/lambda"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
)

func TestTheDeployedWorkerCallsOnlyTheListedChecks(t *testing.T) {
	t.Parallel()
	s := startStack(t, harness.StartMoto(t))
	text := edited(t, fleetSpec, "    properties:", "    options: {rollout: {checks: {smoke: {function: smoke}}}}\n    properties:")
	s.drop(t, text)
	s.await(t, 1, status.Invalid)
	s.clouds.wantWrites(t)

	s.startWorker(t, "AWS_ENDPOINT_URL_LAMBDA="+s.clouds.url, scope.EnvCheckFunctions+"=smoke")
	s.clouds.SetFunction("smoke", lambda.Verdict("pass", "it sells"))
	s.drop(t, edited(t, text, "maxSize: 4", "maxSize: 5"))
	expect.Same(t, "the message", "it sells", s.await(t, 2, status.Ready).Resources["fleet"].Checks[0].Message)
	s.clouds.wantWrites(t, "spot CreateGroup", "lambda Invoke")
}
