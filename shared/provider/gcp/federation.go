package gcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials/externalaccount"

	"github.com/specdrop/specdrop/shared/internal/lazy"
	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

// Federation signs in with an AWS identity, and needs no key.
type Federation struct {
	// Audience names a workload identity provider. Without it, federation is off.
	Audience string
	// ServiceAccount is the email of an account to impersonate, if any.
	ServiceAccount string
	// AWS gives the region and the credentials.
	AWS awsapi.ConfigLoader
}

const (
	// MaxSubjectBytes is Google's limit on the google.subject of a federated identity. By default that is the caller's ARN.
	MaxSubjectBytes = 127
	// AttributeMapping makes the role's name the subject, which always fits. It restates aws_role, which a custom mapping would drop.
	AttributeMapping = "google.subject=assertion.arn.extract('assumed-role/{role}/')," +
		"attribute.aws_role=assertion.arn.extract('{account}assumed-role/')+'assumed-role/'+assertion.arn.extract('assumed-role/{role}/')"
)

var (
	validAudience = lazy.Regexp(`^//iam\.googleapis\.com/projects/[0-9]+/locations/global/workloadIdentityPools/[-a-z0-9]+/providers/[-a-z0-9]+$`)
	validEmail    = lazy.Regexp(`^[-a-z0-9_.]+@[-a-z0-9.]+$`)
)

func (f Federation) check() error {
	switch {
	case f.Audience == "":
		return errors.New("SPECDROP_GCP_SERVICE_ACCOUNT is for keyless sign-in, which needs SPECDROP_GCP_AUDIENCE too")
	case !validAudience().MatchString(f.Audience):
		return errors.New("SPECDROP_GCP_AUDIENCE must be of the form //iam.googleapis.com/projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/PROVIDER")
	case f.ServiceAccount != "" && !validEmail().MatchString(f.ServiceAccount):
		return errors.New("SPECDROP_GCP_SERVICE_ACCOUNT must be the email address of a service account")
	}
	return nil
}

// federatedExchange trades a signed AWS request for an access token.
type federatedExchange struct {
	Federation
	client *http.Client
}

// Token builds the library's credentials anew each time, because their own cache refreshes in the background.
func (f federatedExchange) Token(ctx context.Context) (*auth.Token, error) {
	identity, err := f.identity(ctx)
	if err != nil {
		return nil, fmt.Errorf("signing in to Google with an AWS identity: %w", err)
	}
	replies := &lastStatus{next: cmp.Or(f.client.Transport, http.DefaultTransport)}
	options := &externalaccount.Options{
		Audience: f.Audience, SubjectTokenType: "urn:ietf:params:aws:token-type:aws4_request", Scopes: []string{cloudScope},
		// With a provider, the library never asks a metadata address.
		AwsSecurityCredentialsProvider: identity,
		Client:                         replies.client(f.client),
	}
	if f.ServiceAccount != "" {
		options.ServiceAccountImpersonationURL = "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/" + f.ServiceAccount + ":generateAccessToken"
	}
	credentials, err := externalaccount.NewCredentials(options)
	if err != nil {
		return nil, resource.Refuse(err)
	}
	token, err := credentials.Token(ctx)
	if err == nil {
		return token, nil
	}
	err = fmt.Errorf("signing in to Google as %s: %w", cmp.Or(f.ServiceAccount, "the AWS role"), err)
	if strings.Contains(err.Error(), "google.subject") {
		err = fmt.Errorf("%w; give the provider the attribute mapping %s", err, AttributeMapping)
	}
	return nil, replies.fault(err)
}

func (f Federation) identity(ctx context.Context) (awsIdentity, error) {
	config, err := f.AWS(ctx)
	switch {
	case err != nil:
		return awsIdentity{}, err
	case config.Region == "":
		return awsIdentity{}, resource.Refuse(errors.New("AWS_REGION is not set"))
	case config.Credentials == nil:
		return awsIdentity{}, resource.Refuse(errors.New("there are no AWS credentials"))
	}
	keys, err := config.Credentials.Retrieve(ctx)
	return awsIdentity{config.Region, externalaccount.AwsSecurityCredentials{
		AccessKeyID: keys.AccessKeyID, SecretAccessKey: keys.SecretAccessKey, SessionToken: keys.SessionToken,
	}}, err
}

type awsIdentity struct {
	region string
	keys   externalaccount.AwsSecurityCredentials
}

func (a awsIdentity) AwsRegion(context.Context, *externalaccount.RequestOptions) (string, error) {
	return a.region, nil
}

func (a awsIdentity) AwsSecurityCredentials(context.Context, *externalaccount.RequestOptions) (*externalaccount.AwsSecurityCredentials, error) {
	return &a.keys, nil
}
