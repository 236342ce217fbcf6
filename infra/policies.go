package infra

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/constructs-go/constructs/v10"
)

// Policies are for the people and jobs that use specdrop. They add up: whoever uses the CLI needs Read too.
type Policies struct {
	// Read shows specs, status and history, and asks for previews.
	Read awsiam.IManagedPolicy
	// Drop writes and deletes specs, their values and their files.
	Drop awsiam.IManagedPolicy
	// Command sends every command but approve, forget and promote.
	Command awsiam.IManagedPolicy
	// Approve publishes to the approval topic, which takes every command.
	Approve awsiam.IManagedPolicy
}

// Settings are the policies' ARNs, as environment variables.
func (p Policies) Settings() map[string]*string {
	return map[string]*string{
		"SPECDROP_READ_POLICY": p.Read.ManagedPolicyArn(), "SPECDROP_DROP_POLICY": p.Drop.ManagedPolicyArn(),
		"SPECDROP_COMMAND_POLICY": p.Command.ManagedPolicyArn(), "SPECDROP_APPROVE_POLICY": p.Approve.ManagedPolicyArn(),
	}
}

// newPolicies covers the specs under a prefix, and with none, every spec.
func (s *Specdrop) newPolicies(scope constructs.Construct, prefix string, commands, approvals awssns.Topic) Policies {
	// A new description would replace a policy, which cannot be done while it is attached. So these name no prefix, and keep their words.
	drop, droppers := newPolicy(scope, "DropPolicy", "Drop and delete specs")
	droppers.allow("s3:PutObject s3:DeleteObject", s.keys(specsFolder+prefix))
	explain(drop, inFolders)
	command, commanders := newPolicy(scope, "CommandPolicy", "Send every command but approve and forget")
	commanders.allow("sns:Publish", *commands.TopicArn())
	if prefix == "" { // An event may fire the triggers of any spec.
		commanders.allow("sns:Publish", *s.topics.events.TopicArn())
	}
	approve, approvers := newPolicy(scope, "ApprovePolicy", "Approve plans, and send every other command")
	approvers.allow("sns:Publish", *approvals.TopicArn())
	read, readers := newPolicy(scope, "ReadPolicy", "Read specs, status and history, and ask for previews")
	s.allowReading(readers, prefix)
	explain(read, inFolders)
	return Policies{Read: read, Drop: drop, Command: command, Approve: approve}
}

func (s *Specdrop) allowReading(readers grantee, prefix string) {
	var listed, keys []string
	for _, folder := range []string{specsFolder, statusFolder, previewsFolder, plansFolder} {
		listed, keys = append(listed, folder+prefix+"*"), append(keys, s.keys(folder+prefix))
	}
	readers.allow("s3:GetObject", keys...)
	readers.allow("s3:PutObject", s.keys(previewsFolder+prefix))
	table := localARN("dynamodb", "table/"+*s.table.TableName())
	partitions := func(kind string) *map[string]any {
		return condition("ForAllValues:StringLike", "dynamodb:LeadingKeys", []string{kind + "#" + prefix + "*"})
	}
	readers.allowIf(partitions("history"), "dynamodb:Query", table)
	readers.allowIf(partitions("receipt"), "dynamodb:GetItem", table)
	if prefix == "" {
		readers.allow("s3:ListBucket", *s.bucketARN)
		return
	}
	readers.allowIf(condition("StringLike", "s3:prefix", listed), "s3:ListBucket", *s.bucketARN)
	readers.allow("ssm:GetParameter", localARN("ssm", "parameter"+s.settingsParameter(prefix)))
}
