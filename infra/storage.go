package infra

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
)

// keepData lets data outlive the stack, but leaves nothing behind when the first deployment fails.
const keepData = awscdk.RemovalPolicy_RETAIN_ON_UPDATE_OR_DELETE

// The folders of the spec bucket.
const (
	specsFolder    = "specs/"
	statusFolder   = "status/"
	previewsFolder = "previews/"
	plansFolder    = "plans/"
)

// storage is everything that the functions share.
type storage struct {
	bucket, state awss3.Bucket
	// The bucket depends on upload, which it notifies. So functions use
	// these in place of a reference to it, which would close a cycle.
	bucketName, bucketARN *string

	table   awsdynamodb.Table
	queue   awssqs.Queue
	results awssns.Topic
}

func newStorage(scope constructs.Construct, bucketName string) storage {
	if bucketName == "" {
		bucketName = "specdrop-" + *awscdk.Aws_ACCOUNT_ID() + "-" + *awscdk.Aws_REGION()
	}
	s := storage{
		bucketName: &bucketName,
		bucketARN:  jsii.String("arn:" + *awscdk.Aws_PARTITION() + ":s3:::" + bucketName),
		bucket: newPrivateBucket(scope, "Bucket", awss3.BucketProps{
			BucketName: &bucketName,
			Versioned:  jsii.Bool(true),
			LifecycleRules: &[]*awss3.LifecycleRule{{
				Prefix:                      jsii.String(statusFolder),
				NoncurrentVersionExpiration: days(7),
				ExpiredObjectDeleteMarker:   jsii.Bool(true),
			}, shortLived(previewsFolder), shortLived(plansFolder)},
		}),
		state: newPrivateBucket(scope, "StateBucket", awss3.BucketProps{
			// The worker removes single versions, so that a delete which lands late cannot take a blob that has been put again.
			Versioned:      jsii.Bool(true),
			LifecycleRules: &[]*awss3.LifecycleRule{{NoncurrentVersionExpiration: days(1), ExpiredObjectDeleteMarker: jsii.Bool(true)}},
		}),
		table: awsdynamodb.NewTable(scope, jsii.String("Table"), &awsdynamodb.TableProps{
			PartitionKey:                     &awsdynamodb.Attribute{Name: jsii.String("pk"), Type: awsdynamodb.AttributeType_STRING},
			SortKey:                          &awsdynamodb.Attribute{Name: jsii.String("sk"), Type: awsdynamodb.AttributeType_STRING},
			BillingMode:                      awsdynamodb.BillingMode_PAY_PER_REQUEST,
			TimeToLiveAttribute:              jsii.String("expires"),
			PointInTimeRecoverySpecification: &awsdynamodb.PointInTimeRecoverySpecification{PointInTimeRecoveryEnabled: jsii.Bool(true)},
			RemovalPolicy:                    keepData,
		}),
		queue: newQueue(scope, "Queue", awssqs.QueueProps{
			VisibilityTimeout: awscdk.Duration_Seconds(jsii.Number(visibilitySeconds)),
			DeadLetterQueue: &awssqs.DeadLetterQueue{
				Queue:           newQueue(scope, "WorkerDeadLetters", awssqs.QueueProps{}),
				MaxReceiveCount: jsii.Number(10),
			},
		}),
		results: newTopic(scope, "Results"),
	}
	s.logAccess(scope)
	return s
}

func days(count int) awscdk.Duration { return awscdk.Duration_Days(jsii.Number(count)) }

func shortLived(folder string) *awss3.LifecycleRule {
	return &awss3.LifecycleRule{Prefix: &folder, Expiration: days(1), NoncurrentVersionExpiration: days(1), AbortIncompleteMultipartUploadAfter: days(1)}
}

// logAccess writes the buckets' own property, where ServerAccessLogsBucket would use an ACL unless the app sets a feature flag.
func (s storage) logAccess(scope constructs.Construct) {
	logs := newPrivateBucket(scope, "AccessLogs", awss3.BucketProps{LifecycleRules: &[]*awss3.LifecycleRule{{Expiration: days(90)}}})
	logs.AddToResourcePolicy(serviceMay("logging.s3", "s3:PutObject", *logs.BucketArn()+"/*",
		condition("ArnEquals", "aws:SourceArn", []*string{s.bucketARN, s.state.BucketArn()})))
	for folder, bucket := range map[string]awss3.Bucket{"spec-bucket/": s.bucket, "state-bucket/": s.state} {
		bucket.Node().DefaultChild().(awss3.CfnBucket).SetLoggingConfiguration(&awss3.CfnBucket_LoggingConfigurationProperty{
			DestinationBucketName: logs.BucketName(), LogFilePrefix: &folder,
		})
	}
}

// keys is the ARN of every object in the spec bucket that starts with prefix.
func (s storage) keys(prefix string) string { return *s.bucketARN + "/" + prefix + "*" }

// parameterPath is named for the bucket, as no other installation has that name.
func (s storage) parameterPath(folder string) string {
	return "/specdrop/" + *s.bucketName + "/" + folder
}

// intakeSettings and allowIntake are what a function needs to record a command, wake the worker, and tell of a refusal.
func (s storage) intakeSettings() map[string]*string {
	return map[string]*string{
		"SPECDROP_TABLE": s.table.TableName(), "SPECDROP_QUEUE_URL": s.queue.QueueUrl(), "SPECDROP_RESULTS_TOPIC": s.results.TopicArn(),
	}
}

func (s storage) allowIntake(f function) {
	f.allow("dynamodb:Query dynamodb:PutItem", *s.table.TableArn())
	f.allow("sqs:SendMessage", *s.queue.QueueArn())
	f.allow("sns:Publish", *s.results.TopicArn())
}

func (s storage) allowListingSpecs(f function) {
	f.allowIf(condition("StringLike", "s3:prefix", specsFolder+"*"), "s3:ListBucket", *s.bucketARN)
}

func newTopic(scope constructs.Construct, id string) awssns.Topic {
	return awssns.NewTopic(scope, &id, &awssns.TopicProps{EnforceSSL: jsii.Bool(true)})
}

func newPrivateBucket(scope constructs.Construct, id string, props awss3.BucketProps) awss3.Bucket {
	props.Encryption = awss3.BucketEncryption_S3_MANAGED
	props.BlockPublicAccess = awss3.BlockPublicAccess_BLOCK_ALL()
	props.EnforceSSL = jsii.Bool(true)
	props.RemovalPolicy = keepData
	return awss3.NewBucket(scope, &id, &props)
}

func newQueue(scope constructs.Construct, id string, props awssqs.QueueProps) awssqs.Queue {
	props.Encryption = awssqs.QueueEncryption_SQS_MANAGED
	props.EnforceSSL = jsii.Bool(true)
	props.RetentionPeriod = days(14)
	return awssqs.NewQueue(scope, &id, &props)
}
