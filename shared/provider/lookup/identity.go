package lookup

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

func getRole(ctx context.Context, api iamAPI, q query) (results, error) {
	out, err := api.role(ctx, &iam.GetRoleInput{RoleName: new(q.Text("name"))})
	if err != nil {
		return nil, err
	}
	role := out.Role
	if role == nil {
		return nil, errEmptyReply
	}
	if !hasTags(role.Tags, iamTag, q.Block("tags")) {
		return nil, errNoMatch
	}
	policy, err := url.PathUnescape(aws.ToString(role.AssumeRolePolicyDocument))
	if err != nil {
		return nil, fmt.Errorf("decoding the role's trust policy: %w", err)
	}
	return results{
		"id": aws.ToString(role.RoleName), "name": aws.ToString(role.RoleName), "arn": aws.ToString(role.Arn), "path": aws.ToString(role.Path),
		"uniqueId": aws.ToString(role.RoleId), "description": aws.ToString(role.Description), "assumeRolePolicy": policy,
		"permissionsBoundary": aws.ToString(cmp.Or(role.PermissionsBoundary, &types.AttachedPermissionsBoundary{}).PermissionsBoundaryArn),
		"maxSessionDuration":  aws.ToInt32(role.MaxSessionDuration), "createDate": date(role.CreateDate), "tags": tagMap(role.Tags, iamTag),
	}, nil
}

func iamTag(tag types.Tag) (key, value *string) { return tag.Key, tag.Value }

func date(t *time.Time) string { return aws.ToTime(t).UTC().Format(time.RFC3339) }

func getInstanceProfile(ctx context.Context, api iamAPI, q query) (results, error) {
	out, err := api.instanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: new(q.Text("name"))})
	if err != nil {
		return nil, err
	}
	profile := out.InstanceProfile
	if profile == nil {
		return nil, errEmptyReply
	}
	var role types.Role
	if len(profile.Roles) > 0 { // A profile holds at most one.
		role = profile.Roles[0]
	}
	return results{
		"id": aws.ToString(profile.InstanceProfileId), "arn": aws.ToString(profile.Arn), "name": aws.ToString(profile.InstanceProfileName),
		"path": aws.ToString(profile.Path), "createDate": date(profile.CreateDate),
		"roleArn": aws.ToString(role.Arn), "roleId": aws.ToString(role.RoleId), "roleName": aws.ToString(role.RoleName),
	}, nil
}

func getCallerIdentity(ctx context.Context, client *sts.Client, _ query) (results, error) {
	out, err := client.GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return nil, err
	}
	account := aws.ToString(out.Account)
	return results{"id": account, "accountId": account, "arn": aws.ToString(out.Arn), "userId": aws.ToString(out.UserId)}, nil
}
