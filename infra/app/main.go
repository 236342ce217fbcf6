// Command app is the CDK app that `make deploy` runs from infra/. Its settings are CDK context values.
package main

import (
	"fmt"
	"log"
	"maps"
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
	var roles, secrets, parameters, topics string
	for key, field := range map[string]*string{
		"bucketName": &props.BucketName, "spotSecretArn": &props.SpotSecretARN,
		"gcpSecretArn": &props.GCPSecretARN, "gcpProject": &props.GCPProject, "passRoleArns": &roles,
		"gcpAudience": &props.GCPAudience, "gcpServiceAccount": &props.GCPServiceAccount,
		"lookUpSecretArns": &secrets, "lookUpParameterArns": &parameters, "extraTopicArns": &topics,
	} {
		switch value := context(key).(type) {
		case nil:
		case string:
			*field = value
		default:
			return infra.Props{}, fmt.Errorf("the context value %s must be a string", key)
		}
	}
	props.PassRoleARNs, props.ExtraTopicARNs = commaList(roles), commaList(topics)
	props.LookUpSecretARNs, props.LookUpParameterARNs = commaList(secrets), commaList(parameters)
	return props, nil
}

func commaList(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }

func newStack(app awscdk.App, name string, props infra.Props) awscdk.Stack {
	stack := awscdk.NewStack(app, &name, &awscdk.StackProps{Description: jsii.String("specdrop")})
	settings := infra.NewSpecdrop(stack, "Specdrop", props).Settings()
	for _, setting := range slices.Sorted(maps.Keys(settings)) {
		awscdk.NewCfnOutput(stack, jsii.String(outputName(setting)), &awscdk.CfnOutputProps{Value: settings[setting], Description: &setting})
	}
	return stack
}

// outputName turns SPECDROP_QUEUE_URL into SpecdropQueueUrl, as an output's name cannot hold an underscore.
func outputName(setting string) string {
	var name strings.Builder
	for word := range strings.SplitSeq(setting, "_") {
		name.WriteString(word[:1] + strings.ToLower(word[1:]))
	}
	return name.String()
}
