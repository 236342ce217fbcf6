package awsapi

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sts"
)

// standInAccount is the account in ARNs for a simulated service.
const standInAccount = "000000000000"

// Regions outside the main partition, by how their names start.
var partitions = map[string]string{
	"cn-": "aws-cn", "us-gov-": "aws-us-gov", "eusc-": "aws-eusc",
	"us-iso-": "aws-iso", "us-isob-": "aws-iso-b", "eu-isoe-": "aws-iso-e", "us-isof-": "aws-iso-f",
}

// ARN names something in the caller's account, for services that take ARNs but
// give none. endpoint is the BaseEndpoint of that service's client.
func (s *Session) ARN(ctx context.Context, endpoint *string, service, region, path string) (string, error) {
	account, err := s.accountID(ctx, endpoint, region)
	if err != nil {
		return "", fmt.Errorf("finding the AWS account: %w", err)
	}
	return arn.ARN{Partition: Partition(region), Service: service, Region: region, AccountID: account, Resource: path}.String(), nil
}

// Partition is the second field of a region's ARNs.
func Partition(region string) string {
	for prefix, partition := range partitions {
		if strings.HasPrefix(region, prefix) {
			return partition
		}
	}
	return "aws"
}

func (s *Session) accountID(ctx context.Context, endpoint *string, region string) (string, error) {
	if known := s.account.Load(); known != nil {
		return *known, nil
	}
	config, err := s.settingsIn(ctx, region)
	if err != nil {
		return "", err
	}
	credentials, err := config.Credentials.Retrieve(ctx)
	switch {
	case err != nil:
		return "", err
	case credentials.AccountID != "":
		return credentials.AccountID, nil
	case isStandIn(endpoint): // Whoever points a service elsewhere expects no call to the real STS.
		return standInAccount, nil
	}
	caller, err := sts.NewFromConfig(config).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return "", Classify(err)
	}
	s.account.Store(caller.Account)
	return aws.ToString(caller.Account), nil
}

func isStandIn(endpoint *string) bool {
	address, err := url.Parse(aws.ToString(endpoint))
	if err != nil || address.Host == "" {
		return false
	}
	return !strings.Contains(address.Hostname(), ".amazonaws.") && !strings.HasSuffix(address.Hostname(), ".aws")
}
