package aws_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/shared/platform/platformtest"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
)

func TestAgainstMoto(t *testing.T) {
	moto := harness.StartMoto(t)
	cfg := moto.Config()

	t.Run("contract", func(t *testing.T) {
		platformtest.Run(t, platformtest.RealTime, func(t *testing.T) platformtest.Fixture {
			t.Helper()
			return fixture(t, moto)
		})
	})

	t.Run("specdrop's own secrets are hidden however they are spelt", func(t *testing.T) { ownSecretsAreHidden(t, cfg) })
	t.Run("look-ups reach other regions and stages", func(t *testing.T) { lookUpsReachRegionsAndStages(t, cfg) })
	t.Run("blobs from before versioning are removed only with it", func(t *testing.T) { earlierBlobsAreRemovedOnlyWithVersioning(t, cfg) })

	t.Run("a published message arrives as it was written", func(t *testing.T) {
		stack := moto.Provision(t)
		const message = `{"action": "sync", "spec": "größe <&>.yaml"}`
		expect.NoError(t, aws.Publish(t.Context(), cfg, stack.Settings.ResultsTopic, message))
		if got := stack.TakeNotices(t); len(got) != 1 || got[0].Body != message {
			t.Errorf("got %+v", got)
		}
	})

	t.Run("a missing bucket or table is not a missing key", func(t *testing.T) {
		_, objectErr := aws.NewBucket(cfg, "absent").Get(t.Context(), "specs/web.yaml", 1)
		_, itemErr := aws.NewStore(cfg, "absent").Get(t.Context(), platform.Key{Partition: "p", Sort: "s"})
		for _, err := range []error{objectErr, itemErr} {
			if err == nil || errors.Is(err, platform.ErrNotFound) || !strings.Contains(err.Error(), "absent") {
				t.Errorf("got %v, want another error that names it", err)
			}
		}
	})

	t.Run("a bucket without versioning still tells contents apart", func(t *testing.T) {
		_, err := s3.NewFromConfig(cfg).CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("plain")})
		expect.NoError(t, err)
		bucket := aws.NewBucket(cfg, "plain")
		first, err := bucket.Put(t.Context(), "a", []byte("one"))
		expect.NoError(t, err)
		second, err := bucket.Put(t.Context(), "a", []byte("two"))
		expect.NoError(t, err)
		if got, err := bucket.Get(t.Context(), "a", 3); err != nil || got.VersionID != second || second == first {
			t.Errorf("put versions %q and %q, then read %q, %v", first, second, got.VersionID, err)
		}
	})

	t.Run("a binary secret is read by its ARN from another region", func(t *testing.T) {
		elsewhere := secretsmanager.NewFromConfig(cfg, func(o *secretsmanager.Options) { o.Region = "eu-west-1" })
		created, err := elsewhere.CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{Name: new("key"), SecretBinary: []byte("bytes")})
		expect.NoError(t, err)
		if got, err := aws.NewSecrets(cfg).Get(t.Context(), *created.ARN); err != nil || got.Value != "bytes" {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func fixture(t *testing.T, moto *harness.Moto) platformtest.Fixture {
	t.Helper()
	stack := moto.Provision(t)
	return platformtest.Fixture{
		Platform: stack.Platform,
		Notices:  func() []platform.Notice { return stack.TakeNotices(t) },
		ReplaceBlob: func(address string, data []byte) {
			_, err := aws.NewBucket(moto.Config(), stack.Settings.StateBucket).Put(t.Context(), "blobs/"+address, data)
			expect.NoError(t, err)
		},
		KeepsVersions: true,
		ScheduledAt: func(spec string) (time.Time, bool) {
			at, ok := stack.Schedules(t)[spec]
			return at, ok
		},
		SetParameter: func(name, value string, secure bool) { putParameter(t, moto.Config(), name, value, secure) },
		SetSecret: func(id, value string) {
			client := secretsmanager.NewFromConfig(moto.Config())
			_, err := client.CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{Name: &id, SecretString: &value})
			if _, exists := errors.AsType[*types.ResourceExistsException](err); exists {
				_, err = client.PutSecretValue(t.Context(), &secretsmanager.PutSecretValueInput{SecretId: &id, SecretString: &value})
			}
			expect.NoError(t, err)
		},
	}
}
