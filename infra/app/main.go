// Command app is the CDK app that `make deploy` runs from infra/. Its settings are CDK context values.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"

	"github.com/specdrop/specdrop/infra"
)

func main() {
	app := awscdk.NewApp(nil)
	props, err := readProps(func(key string) any { return app.Node().TryGetContext(&key) })
	if err == nil {
		props.BuildDir = "../build"
		newStack(app, "specdrop", props)
		app.Synth(nil)
	}
	jsii.Close()
	if err != nil {
		log.Fatal(err)
	}
}

func readProps(context func(key string) any) (infra.Props, error) {
	var props infra.Props
	var roles, profiles, secrets, parameters, topics, functions, about string
	for key, field := range map[string]*string{
		"bucketName": &props.BucketName, "spotSecretArn": &props.SpotSecretARN,
		"gcpSecretArn": &props.GCPSecretARN, "gcpProject": &props.GCPProject, "passRoleArns": &roles,
		"gcpAudience": &props.GCPAudience, "gcpServiceAccount": &props.GCPServiceAccount,
		"lookUpSecretArns": &secrets, "lookUpParameterArns": &parameters, "extraTopicArns": &topics, "instanceProfiles": &profiles,
		"checkFunctions": &functions, "slackSecretArn": &props.SlackSecretARN, "amazonQTopicArn": &props.AmazonQTopicARN, "chatAbout": &about,
	} {
		switch value := context(key).(type) {
		case nil:
		case string:
			*field = value
		default:
			return infra.Props{}, fmt.Errorf("the context value %s must be a string", key)
		}
	}
	props.PassRoleARNs, props.InstanceProfiles, props.ExtraTopicARNs = commaList(roles), commaList(profiles), commaList(topics)
	props.LookUpSecretARNs, props.LookUpParameterARNs = commaList(secrets), commaList(parameters)
	props.CheckFunctions, props.ChatAbout = commaList(functions), commaList(about)
	var err error
	props.Scopes, err = readScopes(context("scopes"))
	return props, err
}

// readScopes takes a list, as cdk.json gives it, or its JSON, as `-c` does. A misspelt key might be a limit, so it is refused.
func readScopes(value any) (scopes []infra.Scope, err error) {
	data, err := json.Marshal(value)
	if text, isText := value.(string); isText {
		data = []byte(text)
	}
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&scopes)
	}
	if err != nil {
		return nil, fmt.Errorf("the context value scopes must be a list of scopes: %w", err)
	}
	return scopes, nil
}

func commaList(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

var word = regexp.MustCompile(`[A-Za-z0-9]+`)

func newStack(app awscdk.App, name string, props infra.Props) awscdk.Stack {
	stack := awscdk.NewStack(app, &name, &awscdk.StackProps{Description: jsii.String("specdrop")})
	drop := infra.NewSpecdrop(stack, "Specdrop", props)
	settings := drop.Settings()
	for prefix, policies := range drop.ScopePolicies() {
		for setting, arn := range policies.Settings() {
			settings[setting+"_"+strings.ToUpper(strings.Join(word.FindAllString(prefix, -1), "_"))] = arn
		}
	}
	for _, setting := range slices.Sorted(maps.Keys(settings)) {
		awscdk.NewCfnOutput(stack, jsii.String(outputName(setting)), &awscdk.CfnOutputProps{Value: settings[setting], Description: &setting})
	}
	return stack
}

// outputName turns SPECDROP_QUEUE_URL into SpecdropQueueUrl, as an output's name cannot hold an underscore.
func outputName(setting string) string {
	var name strings.Builder
	for part := range strings.SplitSeq(setting, "_") {
		name.WriteString(part[:1] + strings.ToLower(part[1:]))
	}
	return name.String()
}
