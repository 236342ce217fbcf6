package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/aws/smithy-go"

	"github.com/specdrop/specdrop/shared/platform"
)

var (
	regionName = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+$`)
	// A full ARN ends with six random characters, which a partial one lacks.
	secretSuffix = regexp.MustCompile(`-[A-Za-z0-9]{6}$`)
	// SSM passes a name on this path to Secrets Manager.
	secretReference = regexp.MustCompile(`(?i)(^|:parameter)/*aws/+reference/+secretsmanager/`)
	// A parameter's name or ARN may end in :version or :label.
	parameterSelector = regexp.MustCompile(`:[^:/]*$`)

	errOwnSecret = fmt.Errorf("%w: it holds specdrop's own credentials", platform.ErrDenied)
)

// lastingErrors are the answers that asking again would not change.
var lastingErrors = map[string]error{
	"AccessDeniedException":     platform.ErrDenied,
	"DecryptionFailure":         platform.ErrDenied,
	"InvalidKeyId":              platform.ErrDenied,
	"ParameterNotFound":         platform.ErrNotFound,
	"ParameterVersionNotFound":  platform.ErrNotFound,
	"ResourceNotFoundException": platform.ErrNotFound,
	"InvalidRequestException":   platform.ErrNotFound, // The secret is marked for deletion.
	"InvalidParameterException": platform.ErrNotFound,
	"ValidationException":       platform.ErrNotFound,
}

type lookUps struct {
	parameters  *ssm.Client
	secrets     *secretsmanager.Client
	region      string
	hiddenNames []string
}

// NewLookUps reads SSM and Secrets Manager. It refuses any secret with the name
// of a hidden one, in every region, since a replica holds the same value.
func NewLookUps(cfg awssdk.Config, hiddenSecretIDs ...string) platform.LookUps {
	u := lookUps{parameters: ssm.NewFromConfig(cfg), secrets: secretsmanager.NewFromConfig(cfg), region: cfg.Region}
	for _, id := range hiddenSecretIDs {
		u.hiddenNames = append(u.hiddenNames, secretNames(id)...)
	}
	return u
}

// secretNames lists the names that an id may stand for.
func secretNames(id string) []string {
	parsed, err := arn.Parse(id)
	if err != nil {
		return strings.Fields(id)
	}
	name := strings.TrimPrefix(parsed.Resource, "secret:")
	return []string{name, secretSuffix.ReplaceAllString(name, "")}
}

func (u lookUps) hides(id string) bool {
	return slices.ContainsFunc(secretNames(id), func(name string) bool { return slices.Contains(u.hiddenNames, name) })
}

func (u lookUps) Read(ctx context.Context, l platform.LookUp) (platform.Found, error) {
	found, err := u.read(ctx, l)
	if answer, ok := errors.AsType[smithy.APIError](err); ok && lastingErrors[answer.ErrorCode()] != nil {
		err = fmt.Errorf("%w: %s", lastingErrors[answer.ErrorCode()], cmp.Or(answer.ErrorMessage(), answer.ErrorCode()))
	}
	if err != nil {
		return platform.Found{}, fmt.Errorf("read %s %q: %w", l.Source, l.Name, err)
	}
	return found, nil
}

func (u lookUps) read(ctx context.Context, l platform.LookUp) (platform.Found, error) {
	l.Name = strings.TrimSpace(l.Name)
	l.Region = regionOf(l.Name, cmp.Or(l.Region, u.region))
	switch {
	case !regionName.MatchString(l.Region):
		return platform.Found{}, fmt.Errorf("%w: %q is not a region", platform.ErrNotFound, l.Region)
	case l.Source == platform.Parameter:
		return u.parameter(ctx, l)
	default:
		return u.secret(ctx, l)
	}
}

func (u lookUps) parameter(ctx context.Context, l platform.LookUp) (platform.Found, error) {
	if secretReference.MatchString(l.Name) {
		return platform.Found{}, fmt.Errorf("%w: read a secret with aws:secretsmanager:getSecretVersion", platform.ErrDenied)
	}
	if l.Version != "" {
		l.Name = parameterSelector.ReplaceAllString(l.Name, "") + ":" + l.Version
	}
	in := &ssm.GetParameterInput{Name: &l.Name, WithDecryption: new(true)}
	out, err := u.parameters.GetParameter(ctx, in, func(o *ssm.Options) { o.Region = l.Region })
	if err != nil {
		return platform.Found{}, err
	}
	if out.Parameter == nil {
		return platform.Found{}, errors.New("the reply holds no parameter")
	}
	return platform.Found{
		Value:   awssdk.ToString(out.Parameter.Value),
		Version: strconv.FormatInt(out.Parameter.Version, 10),
		Secret:  out.Parameter.Type == ssmtypes.ParameterTypeSecureString,
	}, nil
}

func (u lookUps) secret(ctx context.Context, l platform.LookUp) (platform.Found, error) {
	if u.hides(l.Name) {
		return platform.Found{}, errOwnSecret
	}
	in := &secretsmanager.GetSecretValueInput{SecretId: &l.Name}
	switch {
	case l.Version != "": // The stage may since have moved to another version.
		in.VersionId = &l.Version
	case l.Stage != "":
		in.VersionStage = &l.Stage
	}
	out, err := u.secrets.GetSecretValue(ctx, in, func(o *secretsmanager.Options) { o.Region = l.Region })
	if err != nil {
		return platform.Found{}, err
	}
	if u.hides(awssdk.ToString(out.Name)) { // The service has the last word on what an id stands for.
		return platform.Found{}, errOwnSecret
	}
	return platform.Found{Value: secretValue(out), Version: awssdk.ToString(out.VersionId), Secret: true}, nil
}
