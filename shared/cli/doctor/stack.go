package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/scope"
)

// Stack is a deployed installation, as the caller's settings describe it.
type Stack struct {
	Settings aws.Settings
	// Prefix is the caller's scope, or empty for the whole bucket.
	Prefix string
	AWS    awsapi.ConfigLoader
}

// examination is one run over a stack. Earlier checks leave in it what later ones need.
type examination struct {
	aws.Settings
	prefix string
	cfg    awssdk.Config
	s3     *s3.Client
	lambda *lambda.Client

	scopes scope.Set
	// deadLetters names the dead-letter queues that were met.
	deadLetters []string
	// lastFunction is the latest function that proved to be this installation's.
	lastFunction *lambda.GetFunctionConfigurationOutput
}

const (
	redeploy = "deploy the stack again; if that changes nothing, its drift detection shows what to put back"
	reexport = "export the stack's outputs again"
)

func (s Stack) Check(ctx context.Context) Report {
	var r Report
	e := &examination{Settings: s.Settings, prefix: s.Prefix}
	reachable := r.run(ctx, "settings", func(ctx context.Context) Finding { return e.settings(ctx, s.AWS) }) &&
		r.run(ctx, "AWS identity", e.identity)
	if !reachable {
		r.add("stack", skipped("that has to be fixed first"))
		return r
	}
	e.s3, e.lambda = s3.NewFromConfig(e.cfg), lambda.NewFromConfig(e.cfg)
	r.run(ctx, "bucket", e.bucket)
	if r.Count(Failed) == 0 {
		r.run(ctx, "bucket versioning", e.versioning)
		r.run(ctx, "bucket notifications", e.notifications)
	}
	r.run(ctx, "table", e.table)
	r.run(ctx, "scopes", e.readScopes)
	for _, t := range e.topics() {
		r.run(ctx, t.name, func(ctx context.Context) Finding { return e.topic(ctx, t) })
	}
	if r.run(ctx, "queue", e.queue) {
		checkGoogleSubject(&r, e.lastFunction)
	}
	if e.ChatQueueURL != "" {
		r.run(ctx, "chat queue", e.chatQueue)
	}
	r.run(ctx, "concurrency", e.concurrency)
	r.run(ctx, "sweep", e.sweep)
	r.run(ctx, "dead letters", e.deadLettersWaiting)
	return r
}

func (e *examination) identity(ctx context.Context) Finding {
	account, finding := whoAmI(ctx, e.cfg)
	home, _ := arn.Parse(e.CommandTopic) // The settings have been checked.
	// A table's bare name means the caller's own account.
	if finding.Result == OK && account != home.AccountID && !arn.IsARN(e.Table) {
		return failed("use credentials of the stack's account, such as by AWS_PROFILE", "you are in the account %s, and the stack is in %s", account, home.AccountID)
	}
	return finding
}

func unset(setting string) Finding { return skipped("%s is not set", setting) }

// unreadable is the finding for a call that failed. what is the thing that it asked for.
func unreadable(err error, action, what, fixIfAbsent string) Finding {
	switch {
	case awsapi.HasCode(err, "AccessDenied", "AccessDeniedException", "AuthorizationError"):
		return skipped("your policy does not allow %s on %s", action, what)
	case awsapi.HasCode(err, "NoSuchBucket", "NotFound", "ResourceNotFoundException", "AWS.SimpleQueueService.NonExistentQueue", "QueueDoesNotExist"):
		return failed(fixIfAbsent, "%s does not exist", what)
	}
	return failed("check the network, AWS_REGION and AWS_ENDPOINT_URL, and try again", "%s on %s: %s", action, what, explain(err))
}

func correct(setting string) string {
	return fmt.Sprintf("set %s from the stack's outputs; if it is so already, %s", setting, redeploy)
}

// function passes if a function that the wiring leads to is this installation's. Its settings are never shown.
func (e *examination) function(ctx context.Context, functionARN, setting, want string) Finding {
	_, name, _ := strings.Cut(functionARN, ":function:")
	name = cmp.Or(name, functionARN)
	found, err := e.lambda.GetFunctionConfiguration(ctx, &lambda.GetFunctionConfigurationInput{FunctionName: &functionARN})
	if err != nil {
		return unreadable(err, "lambda:GetFunctionConfiguration", "the function "+name, redeploy)
	}
	if found.Environment != nil && found.Environment.Error != nil {
		return skipped("your policy does not allow reading the settings of the function %s", name)
	}
	if found.Environment == nil || found.Environment.Variables[setting] != want {
		return failed(reexport+", since they may be from two stacks; if they are right, "+redeploy, "the function %s does not have your %s", name, setting)
	}
	e.lastFunction = found
	if found.DeadLetterConfig != nil {
		e.noteDeadLetters(awssdk.ToString(found.DeadLetterConfig.TargetArn))
	}
	return passed("the function %s", name)
}

// anyFunction is like function, where others may listen beside specdrop.
func (e *examination) anyFunction(ctx context.Context, functionARNs []string, setting, want string, ifNone Finding) Finding {
	best := ifNone
	for _, functionARN := range functionARNs {
		switch finding := e.function(ctx, functionARN, setting, want); {
		case finding.Result == OK:
			return finding
		case best.Result != NotChecked:
			best = finding
		}
	}
	return best
}

// leading says what leads to a function that passed.
func leading(words string, function Finding) Finding {
	if function.Result == OK {
		function.Message = words + " " + function.Message
	}
	return function
}
