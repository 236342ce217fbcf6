package main

import (
	"maps"
	"slices"
	"testing"

	"github.com/specdrop/specdrop/shared/layout"
)

const (
	read, drop, command, approve                 = "ReadPolicy", "DropPolicy", "CommandPolicy", "ApprovePolicy"
	shopRead, shopDrop, shopCommand, shopApprove = shop + read, shop + drop, shop + command, shop + approve

	ownParameters = "arn:aws:ssm" + here + "parameter/specdrop/shop-specs/"
)

// whoMay names all the policies that allow each request, of the stack's four and the shop's four.
var whoMay = map[string][]string{
	"s3:GetObject " + bucketARN + "/specs/shop/web.yaml":        {read, shopRead},
	"s3:GetObject " + bucketARN + "/status/shop/web.yaml.json":  {read, shopRead},
	"s3:GetObject " + bucketARN + "/plans/shop/1.json":          {read, shopRead},
	"s3:GetObject " + bucketARN + "/specs/shopping/web.yaml":    {read},
	"s3:GetObject " + bucketARN + "/status/bank/core.yaml.json": {read},
	"s3:GetObject " + bucketARN + "/plans/bank/1.json":          {read},
	"s3:GetObject ${StateBucket.Arn}/0a11":                      nil,
	"s3:GetObject ${AccessLogs.Arn}/spec-bucket/1":              nil,

	"s3:ListBucket " + bucketARN + " s3:prefix=specs/shop/":  {read, shopRead},
	"s3:ListBucket " + bucketARN + " s3:prefix=status/shop/": {read, shopRead},
	"s3:ListBucket " + bucketARN + " s3:prefix=specs/":       {read},
	"s3:ListBucket " + bucketARN:                             {read},
	"s3:ListBucket ${StateBucket.Arn}":                       nil,

	"s3:PutObject " + bucketARN + "/previews/shop/1/web.yaml":                    {read, shopRead},
	"s3:PutObject " + bucketARN + "/previews/bank/1/core.yaml":                   {read},
	"s3:PutObject " + bucketARN + "/specs/shop/web.yaml":                         {drop, shopDrop},
	"s3:PutObject " + bucketARN + "/specs/shop/a.yaml aws:SecureTransport=false": nil,
	"s3:PutObject " + bucketARN + "/specs/_values.yaml":                          {drop},
	"s3:PutObject " + bucketARN + "/status/shop/web.yaml.json":                   nil,
	"s3:PutObject " + bucketARN + "/plans/shop/1.json":                           nil,
	"s3:DeleteObject " + bucketARN + "/specs/shop/web.yaml":                      {drop, shopDrop},
	"s3:DeleteObject " + bucketARN + "/specs/bank/core.yaml":                     {drop},
	"s3:PutObject " + bucketARN + "/" + layout.MoveKey("shop/web.yaml"):          {drop, shopDrop},
	"s3:DeleteObject " + bucketARN + "/" + layout.MoveKey("shop/web.yaml"):       {drop, shopDrop},
	"s3:PutObject " + bucketARN + "/" + layout.MoveKey("shop.yaml"):              {drop},
	"s3:PutObject " + bucketARN + "/specs/lib/platform.yaml":                     {drop},
	"s3:DeleteObjectVersion " + bucketARN + "/specs/shop/web.yaml":               nil,

	"dynamodb:Query ${Table.Arn} dynamodb:LeadingKeys=history#shop/web.yaml":   {read, shopRead},
	"dynamodb:Query ${Table.Arn} dynamodb:LeadingKeys=history#bank/core.yaml":  {read},
	"dynamodb:Query ${Table.Arn} dynamodb:LeadingKeys=spec#shop/web.yaml":      nil,
	"dynamodb:GetItem ${Table.Arn} dynamodb:LeadingKeys=receipt#shop/web.yaml": {read, shopRead},
	"dynamodb:GetItem ${Table.Arn} dynamodb:LeadingKeys=receipt#bank/a.yaml":   {read},
	"dynamodb:GetItem ${Table.Arn} dynamodb:LeadingKeys=spec#shop/web.yaml":    nil,
	"dynamodb:PutItem ${Table.Arn} dynamodb:LeadingKeys=history#shop/web.yaml": nil,
	"dynamodb:PutItem ${Table.Arn} dynamodb:LeadingKeys=chat#0a11":             nil,
	"dynamodb:Scan ${Table.Arn}": nil,

	"sns:Publish ${Commands}":                            {command},
	"sns:Publish ${Events}":                              {command},
	"sns:Publish ${Approvals}":                           {approve},
	"sns:Publish ${Approvals} aws:SecureTransport=false": nil,
	"sns:Publish ${" + shop + "Commands}":                {shopCommand},
	"sns:Publish ${" + shop + "Approvals}":               {shopApprove},
	"sns:Publish ${" + lab + "Commands}":                 nil,
	"sns:Publish ${Results}":                             nil,
	"sqs:SendMessage ${ChatQueue.Arn}":                   nil,
	"sqs:SendMessage ${Queue.Arn}":                       nil,
	"lambda:InvokeFunction ${Trigger.Arn}":               nil,
	"lambda:InvokeFunction ${Schedule.Arn}":              nil,

	"ssm:GetParameter " + ownParameters + "settings/shop/env":           {shopRead},
	"ssm:GetParameter " + ownParameters + "settings/teams/lab-v1.2/env": nil,
	"ssm:PutParameter " + ownParameters + "scopes/shop_scope":           nil,
}

func TestEachUserPolicyAllowsItsOwnRequestsAndNoOthers(t *testing.T) {
	t.Parallel()
	var trials []trial
	for _, s := range bothStacks(t) {
		for text, holders := range whoMay {
			for _, policy := range []string{read, drop, command, approve, shopRead, shopDrop, shopCommand, shopApprove} {
				trials = append(trials, trial{s, policy, ask(text), slices.Contains(holders, policy)})
			}
		}
	}
	checkTrials(t, trials)
}

func TestEvenAllOfS3DoesNotWriteStatusPlansOrState(t *testing.T) {
	t.Parallel()
	var trials []trial
	for _, s := range bothStacks(t) {
		s.Documents = maps.Clone(s.Documents)
		s.Documents["AllOfS3"] = []object{{"Version": "2012-10-17", "Statement": []any{object{"Effect": "Allow", "Action": "s3:*", "Resource": "*"}}}}
		for key, allowed := range map[string]bool{
			bucketARN + "/specs/a.yaml": true, bucketARN + "/status/a.yaml.json": false, bucketARN + "/plans/1.json": false, "${StateBucket.Arn}/0a11": false,
		} {
			for _, action := range []string{"s3:PutObject", "s3:DeleteObject", "s3:DeleteObjectVersion"} {
				trials = append(trials, trial{s, "AllOfS3", request{action: action, resource: key}, allowed})
			}
		}
	}
	checkTrials(t, trials)
}
