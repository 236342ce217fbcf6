package autoscaling

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"

	"github.com/specdrop/specdrop/shared/resource"
)

// templateAPI holds methods rather than EC2's client. Once the client is stored
// in an interface, the linker has to keep every one of its hundreds of operations.
type templateAPI struct {
	create           operation[ec2.CreateLaunchTemplateInput, *ec2.CreateLaunchTemplateOutput, ec2.Options]
	createVersion    operation[ec2.CreateLaunchTemplateVersionInput, *ec2.CreateLaunchTemplateVersionOutput, ec2.Options]
	describe         operation[ec2.DescribeLaunchTemplatesInput, *ec2.DescribeLaunchTemplatesOutput, ec2.Options]
	describeVersions operation[ec2.DescribeLaunchTemplateVersionsInput, *ec2.DescribeLaunchTemplateVersionsOutput, ec2.Options]
	remove           writer
	tag, untag       writer
}

func newTemplateAPI(config aws.Config) templateAPI {
	client := ec2.NewFromConfig(config)
	return templateAPI{
		create: client.CreateLaunchTemplate, createVersion: client.CreateLaunchTemplateVersion,
		describe: client.DescribeLaunchTemplates, describeVersions: client.DescribeLaunchTemplateVersions,
		remove: writerOf(client.DeleteLaunchTemplate), tag: writerOf(client.CreateTags), untag: writerOf(client.DeleteTags),
	}
}

// find asks for templates by the keys that input puts in a request. One that
// is missing fails the whole call, so the others are then asked for one by one.
func (api templateAPI) find(ctx context.Context, keys []string, input func([]string) *ec2.DescribeLaunchTemplatesInput, batch int) ([]types.LaunchTemplate, error) {
	var all []types.LaunchTemplate
	for chunk := range slices.Chunk(keys, batch) {
		request := input(chunk)
		found, err := collect(ctx, api.describe, request, &request.NextToken,
			func(page *ec2.DescribeLaunchTemplatesOutput) ([]types.LaunchTemplate, *string) {
				return page.LaunchTemplates, page.NextToken
			})
		if isMissing(err) && len(chunk) > 1 {
			found, err = api.find(ctx, chunk, input, 1)
		}
		if unlessMissing(err) != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// version reads the version that a template specification names.
func (api templateAPI) version(ctx context.Context, specification resource.Values) (types.LaunchTemplateVersion, error) {
	input := &ec2.DescribeLaunchTemplateVersionsInput{Versions: []string{specification.Text("version")}}
	if id, ok := specification.String(templateID); ok {
		input.LaunchTemplateId = &id
	} else {
		input.LaunchTemplateName = new(specification.Text(templateName))
	}
	out, err := api.describeVersions(ctx, input)
	if err == nil && len(out.LaunchTemplateVersions) == 0 {
		err = &smithy.GenericAPIError{Code: noVersion, Message: "the launch template has no version " + input.Versions[0]}
	}
	if err != nil {
		return types.LaunchTemplateVersion{}, classifyRead(err)
	}
	return out.LaunchTemplateVersions[0], nil
}

const noVersion = "InvalidLaunchTemplateId.VersionNotFound"

// content is what a template version launches.
type content struct {
	// data is equal for versions that launch the same instances.
	data string
	// instanceType and image are empty where the version leaves them open.
	instanceType, image string
	// fromParameter is set if the image is a Systems Manager parameter.
	fromParameter bool
	// byAttributes is set if instance requirements choose the type.
	byAttributes bool
}

type contentReader func(ctx context.Context, specification resource.Values) (content, error)

// contents asks for each version once.
func (api templateAPI) contents() contentReader {
	known := map[string]content{}
	return func(ctx context.Context, specification resource.Values) (content, error) {
		key := fmt.Sprint(specification)
		if found, ok := known[key]; ok {
			return found, nil
		}
		version, err := api.version(ctx, specification)
		if err != nil || version.LaunchTemplateData == nil {
			return content{data: key}, unlessMissing(err)
		}
		data, err := json.Marshal(version.LaunchTemplateData)
		found := content{data: string(data), instanceType: string(version.LaunchTemplateData.InstanceType), image: aws.ToString(version.LaunchTemplateData.ImageId)}
		found.byAttributes = version.LaunchTemplateData.InstanceRequirements != nil
		if isParameter(found.image) { // The parameter may have moved on.
			found.data += fmt.Sprint(aws.ToString(version.LaunchTemplateId), aws.ToInt64(version.VersionNumber))
			found.image, found.fromParameter = "", true
		}
		known[key] = found
		return found, err
	}
}

func isParameter(image string) bool { return strings.HasPrefix(image, "resolve:") }
