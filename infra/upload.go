package infra

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/jsii-runtime-go"
)

const specsPrefix = "specs/"

func (s *Specdrop) addUpload(props Props) {
	upload, _ := s.newEntryFunction("Upload", props.BuildDir, 30, map[string]*string{"SPECDROP_BUCKET": s.bucketName, "SPECDROP_QUEUE_URL": s.queue.QueueUrl()})
	s.allowListingSpecs(upload)
	upload.allow("sqs:SendMessage", *s.queue.QueueArn())
	s.notifyOfSpecs(upload)
}

// notifyOfSpecs writes the bucket's own property, where AddEventNotification would add a custom resource.
func (s *Specdrop) notifyOfSpecs(f function) {
	permission := awslambda.NewCfnPermission(s.scope, jsii.String("UploadPermission"), &awslambda.CfnPermissionProps{
		Action: jsii.String("lambda:InvokeFunction"), FunctionName: f.FunctionArn(),
		Principal: jsii.String("s3.amazonaws.com"), SourceAccount: awscdk.Aws_ACCOUNT_ID(), SourceArn: s.bucketARN,
	})
	var notifications []any
	for _, event := range []string{"s3:ObjectCreated:*", "s3:ObjectRemoved:*", "s3:LifecycleExpiration:*"} {
		notifications = append(notifications, map[string]any{
			"Event": event, "Function": f.FunctionArn(),
			"Filter": map[string]any{"S3Key": map[string]any{"Rules": []any{map[string]any{"Name": "prefix", "Value": specsPrefix}}}},
		})
	}
	bucket := s.bucket.Node().DefaultChild().(awss3.CfnBucket)
	bucket.AddPropertyOverride(jsii.String("NotificationConfiguration.LambdaConfigurations"), notifications)
	bucket.Node().AddDependency(permission) // S3 checks that it may invoke the function.
}
