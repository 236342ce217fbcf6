package main

import (
	"slices"
	"testing"
)

const (
	upload, trigger, schedule, worker, scheduler, relay = "UploadRole", "TriggerRole", "ScheduleRole", "WorkerRole", "SchedulerRole", "ChatRole"

	ownSchedule     = " arn:aws:scheduler" + here + "schedule/${ScheduleGroup}/0a11"
	aSpec, aMessage = " dynamodb:LeadingKeys=spec#a.yaml", " dynamodb:LeadingKeys=chat#0a11"
	toScheduler     = " iam:PassedToService=scheduler.amazonaws.com"
)

// whichRolesMay names all the stack's roles that may make each request. Fleets have tests of their own.
var whichRolesMay = map[string][]string{
	"logs:PutLogEvents arn:aws:logs" + here + "log-group:${UploadLogs}:log-stream:1":   {upload},
	"logs:PutLogEvents arn:aws:logs" + here + "log-group:${TriggerLogs}:log-stream:1":  {trigger},
	"logs:PutLogEvents arn:aws:logs" + here + "log-group:${ScheduleLogs}:log-stream:1": {schedule},
	"logs:PutLogEvents arn:aws:logs" + here + "log-group:${WorkerLogs}:log-stream:1":   {worker},
	"logs:PutLogEvents arn:aws:logs" + here + "log-group:${ChatLogs}:log-stream:1":     {relay},

	"s3:ListBucket " + bucketARN + " s3:prefix=specs/":     {upload, schedule, worker},
	"s3:ListBucket " + bucketARN + " s3:prefix=status/":    {worker},
	"s3:ListBucket ${StateBucket.Arn}":                     {worker},
	"s3:GetObject " + bucketARN + "/specs/a.yaml":          {worker},
	"s3:GetObjectVersion " + bucketARN + "/specs/a.yaml":   {worker},
	"s3:GetObject " + bucketARN + "/previews/1/a.yaml":     {worker},
	"s3:PutObject " + bucketARN + "/specs/a.yaml":          nil,
	"s3:DeleteObject " + bucketARN + "/specs/a.yaml":       nil,
	"s3:PutObject " + bucketARN + "/status/a.yaml.json":    {worker},
	"s3:DeleteObject " + bucketARN + "/status/a.yaml.json": {worker},
	"s3:PutObject " + bucketARN + "/plans/1.json":          {worker},
	"s3:GetObject ${StateBucket.Arn}/0a11":                 {worker},
	"s3:PutObject ${StateBucket.Arn}/0a11":                 {worker},
	"s3:GetObject arn:aws:s3:::payroll/specs/a.yaml":       nil,

	"s3:GetBucketVersioning ${StateBucket.Arn}":             {worker},
	"s3:ListBucketVersions ${StateBucket.Arn}":              {worker},
	"s3:DeleteObjectVersion ${StateBucket.Arn}/0a11":        {worker},
	"s3:DeleteObject ${StateBucket.Arn}/0a11":               nil,
	"s3:PutBucketVersioning ${StateBucket.Arn}":             nil,
	"s3:ListBucketVersions " + bucketARN:                    nil,
	"s3:DeleteObjectVersion " + bucketARN + "/specs/a.yaml": nil,

	"dynamodb:Query ${Table.Arn}":                              {trigger, schedule, worker},
	"dynamodb:PutItem ${Table.Arn}" + aSpec:                    {trigger, schedule, worker},
	"dynamodb:PutItem ${Table.Arn}" + aMessage:                 {trigger, schedule, worker, relay},
	"dynamodb:GetItem ${Table.Arn}" + aMessage:                 {worker, relay},
	"dynamodb:GetItem ${Table.Arn}" + aSpec:                    {worker},
	"dynamodb:DeleteItem ${Table.Arn}":                         {worker},
	"dynamodb:ConditionCheckItem ${Table.Arn}":                 {worker},
	"dynamodb:Query arn:aws:dynamodb" + here + "table/payroll": nil,

	"sqs:SendMessage ${Queue.Arn}":                        {upload, trigger, schedule, worker},
	"sqs:ReceiveMessage ${Queue.Arn}":                     {worker},
	"sqs:DeleteMessage ${Queue.Arn}":                      {worker},
	"sqs:SendMessage ${UploadDeadLetters.Arn}":            {upload},
	"sqs:SendMessage ${TriggerDeadLetters.Arn}":           {trigger},
	"sqs:SendMessage ${ScheduleDeadLetters.Arn}":          {schedule, scheduler},
	"sqs:ReceiveMessage ${ChatQueue.Arn}":                 {relay},
	"sqs:DeleteMessage ${ChatQueue.Arn}":                  {relay},
	"sqs:SendMessage ${ChatQueue.Arn}":                    nil,
	"sns:Publish " + amazonQTopic:                         {relay},
	"sns:Publish " + shopScope.AmazonQTopicARN:            {relay},
	"sns:Publish ${Results}":                              {trigger, schedule, worker},
	"sns:Publish ${Commands}":                             nil,
	"sns:Publish ${Approvals}":                            nil,
	"lambda:InvokeFunction ${Schedule.Arn}":               {scheduler},
	callOf + "smoke" + inOwnAccount:                       {worker},
	"lambda:InvokeFunction ${Trigger.Arn}" + inOwnAccount: nil,

	"scheduler:CreateSchedule" + ownSchedule:                                    {worker},
	"scheduler:UpdateSchedule" + ownSchedule:                                    {worker},
	"scheduler:DeleteSchedule" + ownSchedule:                                    {worker},
	"scheduler:CreateSchedule arn:aws:scheduler" + here + "schedule/default/a1": nil,
	"iam:PassRole " + roleARN(scheduler) + toScheduler:                          {worker},
	"iam:PassRole " + roleARN(worker) + toScheduler:                             nil,
	"iam:PassRole " + deployRole + toScheduler:                                  nil,

	"ssm:GetParametersByPath " + ownParameters + "scopes":                                   {trigger, worker, relay},
	"secretsmanager:GetSecretValue " + slackSecret:                                          {relay},
	"secretsmanager:GetSecretValue " + shopScope.SlackSecretARN:                             {relay},
	"ssm:PutParameter " + ownParameters + "scopes/shop_scope":                               nil,
	"ssm:GetParameter arn:aws:ssm" + here + "parameter/shop/image":                          {worker},
	"ssm:GetParameter arn:aws:ssm" + here + "parameter/bank/image":                          nil,
	"secretsmanager:GetSecretValue " + spotSecret:                                           {worker},
	"secretsmanager:GetSecretValue arn:aws:secretsmanager" + here + "secret:shop/db-AbCdEf": {worker},
	"secretsmanager:GetSecretValue arn:aws:secretsmanager" + here + "secret:bank/db-AbCdEf": nil,

	"sts:AssumeRole " + shopScope.RoleARN: {worker},
	"sts:AssumeRole " + strangersRole:     nil,
}

// strangersRole trusts the worker, but is no scope's.
const strangersRole = "arn:aws:iam::444455556666:role/other"

func TestEachRoleMayMakeItsOwnRequestsAndNoOthers(t *testing.T) {
	t.Parallel()
	trust := asObject(scopeRole(t, nil).Resources["Role"].Properties["AssumeRolePolicyDocument"])
	var trials []trial
	for _, s := range bothStacks(t) {
		s.trust = map[string]object{shopScope.RoleARN: trust, strangersRole: trust}
		for text, roles := range whichRolesMay {
			for _, role := range []string{upload, trigger, schedule, worker, scheduler, relay} {
				trials = append(trials, trial{s, role, ask(text), slices.Contains(roles, role)})
			}
		}
	}
	checkTrials(t, trials)
}

// isTried reports whether the test above shows that a role has the action, on the stack's own resources.
func isTried(role, action string) bool {
	for text, roles := range whichRolesMay {
		if ask(text).action == action && slices.Contains(roles, role) {
			return true
		}
	}
	return false
}
