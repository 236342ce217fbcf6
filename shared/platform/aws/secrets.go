package aws

import (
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
		if parsed, err := arn.Parse(id); err == nil && parsed.Region != "" {
			o.Region = parsed.Region
		}
	})
	if _, missing := errors.AsType[*types.ResourceNotFoundException](err); missing {
		err = platform.ErrNotFound
	}
	if err != nil {
		return platform.Secret{}, fmt.Errorf("read secret %q: %w", id, err)
	}
	secret := platform.Secret{Value: string(out.SecretBinary), VersionID: awssdk.ToString(out.VersionId)}
	if out.SecretString != nil {
		secret.Value = *out.SecretString
	}
	return secret, nil
}
