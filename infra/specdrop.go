// Package infra is the AWS CDK construct that deploys specdrop.
package infra

import (
	"fmt"
	"regexp"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
)

// Props are the operator's choices. Only BuildDir is required.
type Props struct {
	// BuildDir is the folder that `make build` fills, with a <function>/bootstrap for each function.
	BuildDir string
	// BucketName names the spec bucket. The default is specdrop-<account>-<region>.
	BucketName string
	// SpotSecretARN is the complete ARN of a Secrets Manager secret that holds {"token": ..., "account": ...}.
	SpotSecretARN string
	// GCPSecretARN is the complete ARN of a secret that holds a Google service-account key.
	GCPSecretARN string
	// GCPProject is the project for specs that name none.
	GCPProject string
	// PassRoleARNs are the only roles that specs may give to the services they manage. A name may hold a *.
	PassRoleARNs []string
}

// Specdrop is one installation. Its buckets, table and logs outlive the stack.
type Specdrop struct {
	scope constructs.Construct
	storage
}

// NewSpecdrop adds an installation to a stack. Bad props are reported as error annotations, which stop a deployment.
func NewSpecdrop(scope constructs.Construct, id string, props Props) *Specdrop {
	this := constructs.NewConstruct(scope, &id)
	for _, problem := range props.problems() {
		awscdk.Annotations_Of(this).AddError(&problem)
	}
	s := &Specdrop{this, newStorage(this, props.BucketName)}
	s.addUpload(props)
	s.addWorker(props)
	return s
}

// Bucket holds specs/ and status/. Its event notifications are specdrop's own: add none.
func (s *Specdrop) Bucket() awss3.IBucket { return s.bucket }

// ResultsTopic gets each change of phase and each command's outcome.
func (s *Specdrop) ResultsTopic() awssns.ITopic { return s.results }

// Settings are the environment variables that point the CLI at this installation.
func (s *Specdrop) Settings() map[string]*string {
	return map[string]*string{
		"SPECDROP_BUCKET":        s.bucketName,
		"SPECDROP_STATE_BUCKET":  s.state.BucketName(),
		"SPECDROP_TABLE":         s.table.TableName(),
		"SPECDROP_QUEUE_URL":     s.queue.QueueUrl(),
		"SPECDROP_RESULTS_TOPIC": s.results.TopicArn(),
	}
}

var (
	secretARN = regexp.MustCompile(`^arn:[a-z-]+:secretsmanager:[a-z0-9-]+:\d{12}:secret:[\w/+=.@-]+-[A-Za-z0-9]{6}$`)
	roleARN   = regexp.MustCompile(`^arn:[a-z-]+:iam::\d{12}:role/[^\s,]+$`)
)

func (p Props) problems() (problems []string) {
	check := func(arn string, shape *regexp.Regexp, problem string) {
		if !shape.MatchString(arn) && !*awscdk.Token_IsUnresolved(jsii.String(arn)) {
			problems = append(problems, problem)
		}
	}
	// The value is not repeated, in case it is the secret itself.
	const wanted = " secret must be given by its complete ARN, which ends in a hyphen and six characters"
	if p.SpotSecretARN != "" {
		check(p.SpotSecretARN, secretARN, "the Spot"+wanted)
	}
	if p.GCPSecretARN != "" {
		check(p.GCPSecretARN, secretARN, "the Google"+wanted)
	}
	for _, arn := range p.PassRoleARNs {
		check(arn, roleARN, fmt.Sprintf("%q is not the ARN of a role", arn))
	}
	return problems
}
