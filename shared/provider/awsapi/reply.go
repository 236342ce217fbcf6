package awsapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/aws/smithy-go/encoding/cbor"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// alwaysSent holds, by operation, the members of which a real reply has at least one, even when it lists nothing.
var alwaysSent = map[string][]string{
	"GetCallerIdentity": {"Account"},
	"DescribeAlarms":    {"MetricAlarms", "CompositeAlarms", "LogAlarms"},

	"DescribeAutoScalingGroups":    {"AutoScalingGroups"},
	"DescribeInstanceRefreshes":    {"InstanceRefreshes"},
	"DescribeLaunchConfigurations": {"LaunchConfigurations"},
	"DescribePolicies":             {"ScalingPolicies"},
	"DescribeScalingActivities":    {"Activities"},
	"DescribeScheduledActions":     {"ScheduledUpdateGroupActions"},
	"DescribeTrafficSources":       {"TrafficSources"},
	"StartInstanceRefresh":         {"InstanceRefreshId"},

	"CreateLaunchTemplate":           {"launchTemplateId"},
	"CreateLaunchTemplateVersion":    {"versionNumber"},
	"DescribeLaunchTemplates":        {"launchTemplates"},
	"DescribeLaunchTemplateVersions": {"launchTemplateVersionSet"},

	"DescribeAvailabilityZones": {"availabilityZoneInfo"},
	"DescribeImages":            {"imagesSet"},
	"DescribeRouteTables":       {"routeTableSet"},
	"DescribeSecurityGroups":    {"securityGroupInfo"},
	"DescribeSubnets":           {"subnetSet"},
	"DescribeVpcAttribute":      {"value"},
	"DescribeVpcs":              {"vpcSet"},
	"GetInstanceProfile":        {"InstanceProfileId"},
	"GetRole":                   {"RoleId"},
	"ListExports":               {"Exports"},
	"ListTopics":                {"Topics"},

	"CreateTargetGroup":             {"TargetGroupArn"},
	"DescribeTargetGroupAttributes": {"Attributes"},
	"DescribeTargetGroups":          {"TargetGroups"},
	"DescribeTargetHealth":          {"TargetHealthDescriptions"},
	"DescribeTags":                  {"TagDescriptions", "tagSet", "Tags"}, // Of load balancing, EC2 and Auto Scaling.

	"BatchGetApplications":      {"applicationsInfo"},
	"BatchGetDeploymentGroups":  {"deploymentGroupsInfo", "errorMessage"},
	"BatchGetDeployments":       {"deploymentsInfo"},
	"BatchGetDeploymentTargets": {"deploymentTargets"},
	"CreateApplication":         {"applicationId"},
	"CreateDeployment":          {"deploymentId"},
	"CreateDeploymentConfig":    {"deploymentConfigId"},
	"CreateDeploymentGroup":     {"deploymentGroupId"},
	"GetApplication":            {"application"},
	"GetApplicationRevision":    {"revision", "revisionInfo"},
	"GetDeployment":             {"deploymentInfo"},
	"GetDeploymentConfig":       {"deploymentConfigInfo"},
	"GetDeploymentGroup":        {"deploymentGroupInfo"},
	"ListApplications":          {"applications"},
	"ListDeploymentGroups":      {"deploymentGroups"},
	"ListDeployments":           {"deployments"},
	"ListDeploymentTargets":     {"targetIds"},
	"StopDeployment":            {"status"},
}

var errEmptyReply = errors.New("it is empty")

// checkReplies fails a call whose successful reply cannot be the service's own. The SDK would
// take an empty one, as a proxy may give, for a list of nothing or for a write that was made.
func checkReplies(stack *middleware.Stack) error {
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("CheckReply", checkReply), middleware.After)
}

func checkReply(
	ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler,
) (middleware.DeserializeOutput, middleware.Metadata, error) {
	out, metadata, err := next.HandleDeserialize(ctx, in)
	request, sent := in.Request.(*smithyhttp.Request)
	response, answered := out.RawResponse.(*smithyhttp.Response)
	if err != nil || !sent || !answered || response.StatusCode/100 != 2 {
		return out, metadata, err
	}
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return out, metadata, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	r := reply{middleware.GetOperationName(ctx), body, response.Header.Get("X-Amzn-Requestid") != ""}
	switch protocol := request.Header.Get("Content-Type"); {
	case strings.Contains(protocol, "json"):
		err = r.checkJSON()
	case strings.Contains(protocol, "cbor"):
		err = r.checkCBOR()
	default:
		err = r.checkXML()
	}
	return out, metadata, err
}

type reply struct {
	operation    string
	body         []byte
	hasRequestID bool
}

// checkXML leaves the parsing to the SDK. No text can pass for a tag, as text has its < escaped.
func (r reply) checkXML() error {
	if envelope := r.operation + "Response"; !bytes.HasSuffix(bytes.TrimSpace(r.body), []byte("</"+envelope+">")) {
		return fmt.Errorf("it is not a whole %s", envelope)
	}
	return r.checkMembers(func(name string) bool {
		return slices.ContainsFunc([]string{">", "/", " "}, func(end string) bool { return bytes.Contains(r.body, []byte("<"+name+end)) })
	})
}

// checkJSON has no envelope to go by. A write may rightly answer with nothing, and then only its request id shows who answered.
func (r reply) checkJSON() error {
	var members map[string]json.RawMessage
	if len(bytes.TrimSpace(r.body)) > 0 {
		if err := json.Unmarshal(r.body, &members); err != nil {
			return err
		}
	}
	isRead := strings.HasPrefix(r.operation, "List") || strings.Contains(r.operation, "Get")
	if isRead && members == nil || !isRead && len(members) == 0 && !r.hasRequestID {
		return errEmptyReply
	}
	return r.checkMembers(func(name string) bool { return members[name] != nil && string(members[name]) != "null" })
}

// checkCBOR lets a write answer with nothing, as checkJSON does.
func (r reply) checkCBOR() error {
	var members cbor.Map
	if len(r.body) > 0 {
		decoded, err := cbor.Decode(r.body)
		if err != nil {
			return err
		}
		members, _ = decoded.(cbor.Map)
	}
	isRead := strings.HasPrefix(r.operation, "List") || strings.HasPrefix(r.operation, "Describe") || strings.HasPrefix(r.operation, "Get")
	if isRead && members == nil || len(members) == 0 && !r.hasRequestID {
		return errEmptyReply
	}
	return r.checkMembers(func(name string) bool { return members[name] != nil })
}

func (r reply) checkMembers(has func(name string) bool) error {
	if names := alwaysSent[r.operation]; names != nil && !slices.ContainsFunc(names, has) {
		return fmt.Errorf("it lacks %s", names[0])
	}
	return nil
}
