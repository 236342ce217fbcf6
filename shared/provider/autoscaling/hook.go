package autoscaling

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	sdk "github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"github.com/specdrop/specdrop/shared/resource"
)

const (
	hookName        = "lifecycleHookName"
	hookTarget      = "notificationTargetArn"
	hookRole        = "roleArn"
	codeDeployHooks = "CodeDeploy-managed-"
)

var hook = &resource.Declaration{
	Type:           "aws-native:autoscaling:LifecycleHook",
	Help:           "Holds a group's instances as they launch or terminate, until something lets them go on.",
	IDHelp:         "The hook's name, within the group that `autoScalingGroupName` names.",
	NameProperty:   hookName,
	ParentProperty: groupName,
	OutlivesParent: true,
	ListedIn:       hookList,
	Properties:     append(hookFields(), parentGroup(), hookNameProperty().Is(resource.Fixed)),
	Rules:          hookRules,
	SpecRules:      []resource.SpecRule{warnOfHookDeclaredTwice},
}

var hookRules = []resource.Rule{notStarting(hookName, codeDeployHooks), checkHookRole, checkHookTarget}

// checkHookRole spares a Lambda function, which Auto Scaling calls without a role of the hook's.
func checkHookRole(v resource.Values) []resource.Problem {
	target, _ := arn.Parse(v.Text(hookTarget))
	switch isFunction := target.Service == "lambda"; {
	case isFunction && v.Has(hookRole):
		return resource.Warn(hookRole, "is only for a topic or a queue, so AWS may refuse it with a Lambda function")
	case isFunction, !resource.IsKnown(v[hookTarget]):
		return nil
	}
	return needs(hookTarget, hookRole)(v)
}

func checkHookTarget(v resource.Values) []resource.Problem {
	if strings.HasSuffix(v.Text(hookTarget), ".fifo") {
		return resource.Reject(hookTarget, "cannot be a FIFO queue or topic")
	}
	return nil
}

func hookNameProperty() resource.Property {
	return text(hookName, "The hook's name.", "warm-up", "drain", "save_logs").Matching(`^[A-Za-z0-9_/-]{1,255}$`, "1 to 255 letters, digits or any of _/-")
}

func hookFields() []resource.Property {
	return []resource.Property{
		required(resource.String("lifecycleTransition", "When instances are held.").
			OneOf("autoscaling:EC2_INSTANCE_LAUNCHING", "autoscaling:EC2_INSTANCE_TERMINATING")),
		resource.Int("heartbeatTimeout", "The seconds for which an instance is held.").Between(30, 7200).Or(3600).Like(30, 300),
		resource.String("defaultResult", "What follows when that time runs out.").OneOf("CONTINUE", "ABANDON").Or("ABANDON"),
		arnText(hookTarget, "The SNS topic, SQS queue or Lambda function to tell.", "sqs:eu-west-1:123456789012:hooks").Alias("notificationTargetARN"),
		arnText(hookRole, "The role that may publish to the topic or queue.", "iam::123456789012:role/hooks").
			Alias("roleARN").Grants(resource.ServiceRole).Needing(passRole),
		resource.String("notificationMetadata", "Text to add to each message.").Between(1, 4000),
	}
}

var hookCalls = partCalls{
	declaration: hook,
	list: func(ctx context.Context, r regional, group string) ([]resource.Live, error) {
		out, err := r.DescribeLifecycleHooks(ctx, &sdk.DescribeLifecycleHooksInput{AutoScalingGroupName: &group})
		if err != nil {
			return nil, classifyRead(err)
		}
		return decodeAll(hook, out.LifecycleHooks, nil)
	},
	put: func(ctx context.Context, r regional, doc resource.Document, u resource.Update) (resource.Values, error) {
		losesRole := doc[hookRole] == nil && u.Live.Properties.Has(hookRole)
		if (doc[hookTarget] == nil || losesRole) && u.Live.Properties.Has(hookTarget) {
			// This may take the role with it, so it is a call of its own. Nothing else clears a role.
			cleared := resource.Document{groupName: doc[groupName], hookName: doc[hookName], "lifecycleTransition": doc["lifecycleTransition"], hookTarget: ""}
			if err := send(ctx, r.PutLifecycleHook, cleared); err != nil {
				return nil, err
			}
		}
		return nil, send(ctx, r.PutLifecycleHook, doc)
	},
	remove:  func(r regional) writer { return writerOf(r.DeleteLifecycleHook) },
	mayKeep: []string{hookRole, "notificationMetadata"},
}
