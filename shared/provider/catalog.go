// Package provider gathers every kind, and connects each cloud to the operator's settings.
package provider

import (
	"context"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/provider/autoscaling"
	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/provider/cloudwatch"
	"github.com/specdrop/specdrop/shared/provider/codedeploy"
	"github.com/specdrop/specdrop/shared/provider/elbv2"
	"github.com/specdrop/specdrop/shared/provider/gcp"
	"github.com/specdrop/specdrop/shared/provider/spot"
	"github.com/specdrop/specdrop/shared/resource"
)

// Clouds says how to reach each cloud. Nothing is read or checked until a spec uses that cloud.
type Clouds struct {
	AWS  awsapi.ConfigLoader
	Spot spot.Settings
	GCP  gcp.Settings
}

func (c Clouds) Catalog() *resource.Catalog {
	return resource.NewCatalog(slices.Concat(
		codedeploy.Kinds(c.AWS),
		autoscaling.Kinds(c.AWS),
		cloudwatch.Kinds(c.AWS),
		elbv2.Kinds(c.AWS),
		spot.Kinds(c.Spot),
		gcp.Kinds(c.GCP),
	)...)
}

func (c Clouds) Alarms() resource.Alarms { return cloudwatch.Alarms(c.AWS) }

// FromEnv reaches the clouds as the environment says, with credentials from secrets where it names them.
func FromEnv(getenv func(string) string, secrets platform.Secrets) Clouds {
	return Clouds{
		AWS:  awsapi.LoadConfig,
		Spot: spot.Settings{URL: getenv("SPECDROP_SPOT_URL"), Credentials: spotCredentials(getenv, secrets)},
		GCP:  googleSettings(getenv, secrets),
	}
}

// Simulated sends every call through client, with made-up credentials and defaults. It reads no settings.
func Simulated(client *http.Client) Clouds {
	const url = "http://127.0.0.1"
	keys := aws.Credentials{AccessKeyID: "sandbox", SecretAccessKey: "sandbox", AccountID: "000000000000"}
	return Clouds{
		AWS: func(context.Context) (aws.Config, error) {
			return aws.Config{
				Region: "us-east-1", BaseEndpoint: aws.String(url), HTTPClient: client,
				Credentials: credentials.StaticCredentialsProvider{Value: keys},
			}, nil
		},
		Spot: spot.Settings{URL: url, HTTPClient: client, Credentials: func(context.Context) (spot.Credentials, error) {
			return spot.Credentials{Token: "sandbox", Account: "act-00000000"}, nil
		}},
		GCP: gcp.Settings{URL: url, HTTPClient: client, Project: "sandbox"},
	}
}
