// Package ec2 simulates EC2's launch templates, and the searches for images and networks.
package ec2

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

type (
	doc     = query.Doc
	call    = query.Call
	refusal = query.Error
)

// Service calls beforeChange ahead of every write, so that the users of a template can catch up first.
func Service(beforeChange func(*core.Tx)) core.Service {
	actions := map[string]query.Action{
		"CreateLaunchTemplate":           once(createTemplate),
		"DescribeLaunchTemplates":        describeTemplates,
		"ModifyLaunchTemplate":           once(onTemplate(modifyTemplate)),
		"DeleteLaunchTemplate":           onTemplate(deleteTemplate),
		"CreateLaunchTemplateVersion":    once(onTemplate(createVersion)),
		"DescribeLaunchTemplateVersions": onTemplate(describeVersions),
		"DeleteLaunchTemplateVersions":   onTemplate(deleteVersions),
		"CreateTags":                     createTags,
		"DeleteTags":                     deleteTags,
		"DescribeTags":                   describeTags,

		"DescribeAvailabilityZones": describeZones,
		"DescribeImages":            describeImages,
		"DescribeRouteTables":       describeRouteTables,
		"DescribeSecurityGroups":    describeSecurityGroups,
		"DescribeSubnets":           describeSubnets,
		"DescribeVpcAttribute":      describeVPCAttribute,
		"DescribeVpcs":              describeVPCs,
	}
	for name, action := range actions {
		actions[name] = withDryRun(action)
	}
	return &query.API{
		Service: "ec2", Version: "2016-11-15", Namespace: "http://ec2.amazonaws.com/doc/2016-11-15/", EC2: true,
		ItemNames: map[string]string{"groupSet": "groupId"},
		Actions:   actions,
		Prepare: func(tx *core.Tx, write bool) {
			if write {
				beforeChange(tx)
			}
		},
	}
}

func withDryRun(action query.Action) query.Action {
	return func(c call, in doc) (doc, *refusal) {
		out, refused := action(c, in)
		return out, cmp.Or(refused, query.If(in.Bool("DryRun"), "DryRunOperation", "Request would have succeeded, but DryRun flag is set."))
	}
}

type answered struct {
	Digest string
	Reply  doc
}

// answers are keyed by region and client token.
const answers core.Table[answered] = "ec2.token"

// once repeats the first reply to a request whose client token has been used.
// The action's reply must hold only what a request could.
func once(action query.Action) query.Action {
	return func(c call, in doc) (doc, *refusal) {
		token := in.Text("ClientToken")
		if token == "" {
			return action(c, in)
		}
		digest := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", in)))
		if first, used := answers.Get(c.Tx, c.Region, token); used {
			return first.Reply, query.If(first.Digest != digest, "IdempotentParameterMismatch", "Client token already used before with different parameters.")
		}
		out, refused := action(c, in)
		answers.Put(c.Tx, answered{digest, out}, c.Region, token)
		return out, cmp.Or(query.InvalidIf(len(token) > 128, "ClientToken is longer than 128 characters"), refused)
	}
}

func page(in doc, member string, items map[string]doc) (doc, *refusal) {
	if refused := in.Between("MaxResults", 1, 200); refused != nil {
		return nil, refused
	}
	list, next, refused := query.Page(items, in.Text("NextToken"), cmp.Or(in.Int("MaxResults"), 200))
	return doc{member: list, "nextToken": next}, refused
}

// irregularLists holds the reply's name for a list, by its parent's and its own name in a request.
var irregularLists = map[string]string{
	"LaunchTemplateData.LicenseSpecification": "licenseSet",
	"NetworkInterface.SecurityGroupId":        "groupSet",
	"SecondaryInterface.PrivateIpAddress":     "privateIpAddressesSet",
}

// respell renames a request's members as replies spell them: BlockDeviceMapping becomes blockDeviceMappingSet.
func respell(name string, value any) any {
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = respell(name, item)
		}
		return items
	case doc:
		members := doc{}
		for member, inner := range value {
			spelled := strings.ToLower(member[:1]) + member[1:]
			if _, list := inner.([]any); list {
				spelled = cmp.Or(irregularLists[name+"."+member], spelled+"Set")
			}
			members[spelled] = respell(member, inner)
		}
		return members
	}
	return value
}
