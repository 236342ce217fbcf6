// The upload function wakes the worker when the bucket changes.
package main

import (
	"github.com/specdrop/specdrop/shared/handler"
	"github.com/specdrop/specdrop/shared/handler/boot"
	"github.com/specdrop/specdrop/shared/platform/aws"
)

func main() { boot.Run(wire) }

func wire(env boot.Env) (handler.Upload, error) {
	s := env.Settings
	if err := s.Require(aws.EnvBucket, aws.EnvQueueURL); err != nil {
		return handler.Upload{}, err
	}
	return handler.Upload{
		BucketName: s.Bucket, Bucket: aws.NewBucket(env.Config, s.Bucket), Queue: aws.NewQueue(env.Config, s.QueueURL), Log: env.Log,
	}, nil
}
