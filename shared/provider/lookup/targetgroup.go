package lookup

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
)

// maxTaggedARNs is how many objects DescribeTags takes.
const maxTaggedARNs = 20

func getTargetGroup(ctx context.Context, client *elb.Client, q query) (results, error) {
	in := &elb.DescribeTargetGroupsInput{}
	if q.Has("arn") {
		in.TargetGroupArns = []string{q.Text("arn")}
	} else if q.Has("name") {
		in.Names = []string{q.Text("name")}
	}
	groups, err := everyPage(ctx, client.DescribeTargetGroups, in, &in.Marker, func(page *elb.DescribeTargetGroupsOutput) ([]types.TargetGroup, *string) {
		return page.TargetGroups, page.NextMarker
	})
	if err != nil {
		return nil, err
	}
	tags, err := targetGroupTags(ctx, client, groups)
	if err != nil {
		return nil, err
	}
	groups = slices.DeleteFunc(sortedBy(groups, targetGroupARN), func(group types.TargetGroup) bool {
		otherName := q.Has("name") && !strings.EqualFold(targetGroupName(group), q.Text("name"))
		return otherName || !hasTags(tags[targetGroupARN(group)], elbTag, q.Block("tags"))
	})
	group, err := only(groups, targetGroupName, narrowIt)
	if err != nil {
		return nil, err
	}
	out, err := client.DescribeTargetGroupAttributes(ctx, &elb.DescribeTargetGroupAttributesInput{TargetGroupArn: group.TargetGroupArn})
	if err != nil {
		return nil, err
	}
	attributes := map[string]string{}
	for _, attribute := range out.Attributes {
		attributes[aws.ToString(attribute.Key)] = aws.ToString(attribute.Value)
	}
	return targetGroupResults(group, attributes, tags[targetGroupARN(group)]), nil
}

func targetGroupARN(group types.TargetGroup) string  { return aws.ToString(group.TargetGroupArn) }
func targetGroupName(group types.TargetGroup) string { return aws.ToString(group.TargetGroupName) }
func elbTag(tag types.Tag) (key, value *string)      { return tag.Key, tag.Value }

// targetGroupTags gives each group's tags by its ARN.
func targetGroupTags(ctx context.Context, client *elb.Client, groups []types.TargetGroup) (map[string][]types.Tag, error) {
	tags := map[string][]types.Tag{}
	for arns := range slices.Chunk(convert(groups, targetGroupARN), maxTaggedARNs) {
		out, err := client.DescribeTags(ctx, &elb.DescribeTagsInput{ResourceArns: arns})
		if awsapi.HasCode(err, "TargetGroupNotFound") { // That need not be the group that is wanted.
			return nil, errChanged
		}
		if err != nil {
			return nil, err
		}
		for _, described := range out.TagDescriptions {
			tags[aws.ToString(described.ResourceArn)] = described.Tags
		}
	}
	return tags, nil
}

func targetGroupResults(group types.TargetGroup, attributes map[string]string, tags []types.Tag) results {
	flag := func(key string) bool { return attributes[key] == "true" }
	number := func(key string) int {
		n, _ := strconv.Atoi(attributes[key]) // Each type of group has only some attributes.
		return n
	}
	arn, matcher, cookie := targetGroupARN(group), cmp.Or(group.Matcher, &types.Matcher{}), attributes["stickiness.type"]
	return results{
		"id": arn, "arn": arn, "arnSuffix": arn[strings.LastIndex(arn, ":")+1:], "name": targetGroupName(group),
		"port": aws.ToInt32(group.Port), "protocol": group.Protocol, "protocolVersion": aws.ToString(group.ProtocolVersion),
		"vpcId": aws.ToString(group.VpcId), "targetType": group.TargetType, "targetControlPort": aws.ToInt32(group.TargetControlPort),
		"loadBalancerArns": sorted(group.LoadBalancerArns), "tags": tagMap(tags, elbTag),
		"healthCheck": results{
			"enabled": aws.ToBool(group.HealthCheckEnabled), "matcher": aws.ToString(cmp.Or(matcher.HttpCode, matcher.GrpcCode)),
			"path": aws.ToString(group.HealthCheckPath), "port": aws.ToString(group.HealthCheckPort), "protocol": group.HealthCheckProtocol,
			"healthyThreshold": aws.ToInt32(group.HealthyThresholdCount), "unhealthyThreshold": aws.ToInt32(group.UnhealthyThresholdCount),
			"interval": aws.ToInt32(group.HealthCheckIntervalSeconds), "timeout": aws.ToInt32(group.HealthCheckTimeoutSeconds),
		},
		"stickiness": results{
			"enabled": flag("stickiness.enabled"), "type": cookie,
			"cookieName": attributes["stickiness."+cookie+".cookie_name"], "cookieDuration": number("stickiness." + cookie + ".duration_seconds"),
		},
		"deregistrationDelay":            attributes["deregistration_delay.timeout_seconds"],
		"connectionTermination":          flag("deregistration_delay.connection_termination.enabled"),
		"slowStart":                      number("slow_start.duration_seconds"),
		"preserveClientIp":               attributes["preserve_client_ip.enabled"],
		"proxyProtocolV2":                flag("proxy_protocol_v2.enabled"),
		"lambdaMultiValueHeadersEnabled": flag("lambda.multi_value_headers.enabled"),
		"loadBalancingAlgorithmType":     attributes["load_balancing.algorithm.type"],
		"loadBalancingAnomalyMitigation": attributes["load_balancing.algorithm.anomaly_mitigation"],
		"loadBalancingCrossZoneEnabled":  attributes["load_balancing.cross_zone.enabled"],
	}
}
