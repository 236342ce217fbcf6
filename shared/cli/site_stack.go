package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/intake"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/shared/provider"
	"github.com/specdrop/specdrop/shared/provider/awsapi"
)

const envPrefix = "SPECDROP_PREFIX"

// openStack asks for no setting in particular: each service names its own when a command first uses it.
func (a *app) openStack(ctx context.Context) (*site, error) {
	settings := aws.SettingsFromEnv(a.Getenv)
	if settings.Bucket == "" && settings.Table == "" && settings.EventsTopic == "" {
		return nil, usageError("give --dir, or set %s and the deployed stack's other outputs in the environment", aws.EnvBucket)
	}
	cfg, err := awsapi.LoadConfig(ctx)
	if err != nil {
		return nil, err
	}
	services := platform.Platform{
		Bucket: narrowBucket{aws.NewBucket(cfg, settings.Bucket)}, Store: aws.NewStore(cfg, settings.Table), Secrets: aws.NewSecrets(cfg),
	}
	if err := settings.Require(aws.EnvBucket); err != nil {
		services.Bucket = unsetBucket{err}
	}
	if err := settings.Require(aws.EnvTable); err != nil {
		services.Store = unsetStore{err}
	}
	s := &site{Engine: a.newEngine(services, provider.FromEnv(a.Getenv, services.Secrets)), recorder: intake.New(services)}
	s.caller = &caller{getenv: a.Getenv, account: &cfg}
	if prefix := a.Getenv(envPrefix); prefix != "" {
		s.prefix = strings.TrimSuffix(prefix, "/") + "/"
	}
	s.publish = func(ctx context.Context, setting string, message []byte, actor string) error {
		if err := settings.Require(setting); err != nil {
			return err
		}
		return aws.PublishAs(ctx, cfg, a.Getenv(setting), string(message), actor)
	}
	return s, nil
}

// narrowBucket is for credentials that may list only some prefixes, to which S3 may report a missing key as a denial.
type narrowBucket struct{ platform.Bucket }

func (b narrowBucket) Get(ctx context.Context, key string, maxBytes int64) (platform.Object, error) {
	object, err := b.Bucket.Get(ctx, key, maxBytes)
	if !denied(err) {
		return object, err
	}
	entries, listErr := b.List(ctx, key)
	switch {
	case listErr != nil:
		return object, err
	case slices.ContainsFunc(entries, func(e platform.Entry) bool { return e.Key == key }):
		return b.Bucket.Get(ctx, key, maxBytes) // It may have come in between.
	}
	return platform.Object{}, platform.ErrNotFound
}

type codedError interface {
	error
	ErrorCode() string
}

func denied(err error) bool {
	coded, ok := errors.AsType[codedError](err)
	return ok && coded.ErrorCode() == "AccessDenied"
}

type unsetBucket struct{ why error }

func (u unsetBucket) Get(context.Context, string, int64) (platform.Object, error) {
	return platform.Object{}, u.why
}
func (u unsetBucket) Put(context.Context, string, []byte) (string, error)    { return "", u.why }
func (u unsetBucket) Delete(context.Context, string) error                   { return u.why }
func (u unsetBucket) List(context.Context, string) ([]platform.Entry, error) { return nil, u.why }

func (u unsetBucket) ListAfter(context.Context, string, string, int) ([]platform.Entry, error) {
	return nil, u.why
}

type unsetStore struct{ why error }

func (u unsetStore) Get(context.Context, platform.Key) ([]byte, error)             { return nil, u.why }
func (u unsetStore) List(context.Context, platform.Range) ([]platform.Item, error) { return nil, u.why }
func (u unsetStore) Write(context.Context, ...platform.Op) error                   { return u.why }
