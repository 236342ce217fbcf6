package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"

	"github.com/specdrop/specdrop/shared/platform"
)

type secrets struct{ client *secretsmanager.Client }

// NewSecrets reads secrets by name, or by ARN from any region.
func NewSecrets(cfg awssdk.Config) platform.Secrets {
	return secrets{client: secretsmanager.NewFromConfig(cfg)}
}

func (s secrets) Get(ctx context.Context, id string) (platform.Secret, error) {
	out, err := s.client.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &id}, func(o *secretsmanager.Options) {
		o.Region = regionOf(id, o.Region)
	})
	if _, missing := errors.AsType[*types.ResourceNotFoundException](err); missing {
		err = platform.ErrNotFound
	}
	if err != nil {
		return platform.Secret{}, fmt.Errorf("read secret %q: %w", id, err)
	}
	return platform.Secret{Value: secretValue(out), VersionID: awssdk.ToString(out.VersionId)}, nil
}

func secretValue(out *secretsmanager.GetSecretValueOutput) string {
	if out.SecretString != nil {
		return *out.SecretString
	}
	return string(out.SecretBinary)
}

// regionOf is the region that an ARN names, and otherwise fallback.
func regionOf(id, fallback string) string {
	parsed, _ := arn.Parse(id) // A plain name has no region.
	return cmp.Or(parsed.Region, fallback)
}
