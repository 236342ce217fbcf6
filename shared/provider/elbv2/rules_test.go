package elbv2_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/provider"
	"github.com/specdrop/specdrop/shared/provider/elbv2"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/tests/expect"
)

// forbidden has edits of the group web that AWS refuses, with words of the rule that finds each.
var forbidden = map[string]string{
	"port: null":                             "is required, unless",
	"targetType: lambda":                     "does not apply to a Lambda function",
	"protocol: TCP, protocolVersion: HTTP2":  "needs the protocol HTTP or HTTPS",
	"protocol: GENEVE":                       "must be 6081",
	"targetType: alb":                        "must be TCP",
	"name: web-":                             "no hyphen at either end",
	"healthCheckEnabled: false":              "only for a Lambda function",
	"healthCheckProtocol: TCP":               "must be HTTP or HTTPS",
	"protocol: TCP, healthCheckPath: /up":    "needs a healthCheckProtocol",
	"matcher: {httpCode: '200-599'}":         "within 200-499",
	"matcher: {grpcCode: '0'}":               "must have httpCode",
	"healthCheckIntervalSeconds: 5":          "set both",
	"targets: [{id: 10.0.0.7}]":              "does not suit the targetType",
	toFunction + ", healthCheckPort: '8080'": "does not apply to a Lambda function",

	"healthCheckIntervalSeconds: 10, healthCheckTimeoutSeconds: 10": "must be less than",

	attributes(draining, "4000"):                                          "from 0 to 3600",
	attributes("proxy_protocol_v2.enabled", "true"):                       "does not apply to a target group with this protocol",
	attributes("load_balancing.algorithm.anomaly_mitigation", "on"):       "only with the algorithm weighted_random",
	"protocol: UDP, " + attributes("preserve_client_ip.enabled", "false"): "for UDP",

	attributes("slow_start.duration_seconds", "60", "load_balancing.algorithm.type", "weighted_random"): "only with the algorithm round_robin",
}

func TestWhatTheServiceRefusesIsFoundOffline(t *testing.T) {
	for edit, words := range forbidden {
		_, kind := open()
		found := kind.Declaration().Check(web(edit))
		if !slices.ContainsFunc(found, func(p resource.Problem) bool { return strings.Contains(p.Message, words) }) {
			t.Errorf("%s gave %v, want a problem about %q", edit, found, words)
		}
		if _, err := kind.Create(t.Context(), ireland, web(edit)); resource.Classify(err).Class != resource.Refused {
			t.Errorf("the sandbox answered %s with %v", edit, err)
		}
	}
}

func TestTargetGroupThatAFleetJoinsMustTakeInstances(t *testing.T) {
	const fleet = `
resources:
  fleet:
    type: aws-native:autoscaling:AutoScalingGroup
    properties: {minSize: 1, maxSize: 4, vpcZoneIdentifier: [subnet-1], launchTemplate: {launchTemplateName: web, version: 1}, targetGroupArns: ["${targets.id}"]}
  targets: `
	read := func(edit string) error {
		declared := expect.Must(json.Marshal(resource.Values{"type": elbv2.TargetGroupType, "properties": web(edit)}))
		_, err := spec.Read(spec.Input{Spec: spec.Source{Text: append([]byte(fleet), declared...)}, Catalog: provider.Simulated(&http.Client{}).Catalog()})
		return err
	}
	// As CloudFormation templates write them.
	expect.NoError(t, read("port: '80', healthCheckPort: 8080, matcher: {httpCode: 200}, targetGroupAttributes: [{key: stickiness.enabled, value: true}, {key: "+draining+", value: 30}]"))
	if err := read("targetType: ip"); err == nil || !strings.Contains(err.Error(), `must be instance, as the Auto Scaling group "fleet" joins it`) {
		t.Errorf("got %v", err)
	}
}
