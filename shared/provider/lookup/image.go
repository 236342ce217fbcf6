package lookup

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/specdrop/specdrop/shared/platform"
)

func getImage(ctx context.Context, api ec2API, q query) (results, error) {
	name, err := regexp.Compile(q.Text("nameRegex"))
	if err != nil {
		return nil, fmt.Errorf("%w: nameRegex: %w", platform.ErrInvalid, err)
	}
	in := &ec2.DescribeImagesInput{Filters: q.filters(nil), IncludeDeprecated: new(q.IsTrue("includeDeprecated"))}
	if q.Has("owners") {
		in.Owners = q.Strings("owners")
	}
	if q.Has("executableUsers") {
		in.ExecutableUsers = q.Strings("executableUsers")
	}
	images, err := everyPage(ctx, api.images, in, &in.NextToken, func(page *ec2.DescribeImagesOutput) ([]types.Image, *string) {
		return slices.DeleteFunc(page.Images, func(image types.Image) bool { return !name.MatchString(aws.ToString(image.Name)) }), page.NextToken
	})
	if err != nil {
		return nil, err
	}
	images = sortedBy(images, imageID) // Of two that are as new, the same one always wins.
	if len(images) > 1 && q.IsTrue("mostRecent") {
		images = []types.Image{slices.MaxFunc(images, func(a, b types.Image) int { return creationOf(a).Compare(creationOf(b)) })}
	}
	image, err := only(images, imageID, narrowIt+", or set mostRecent")
	return imageResults(image, q.region), err
}

func imageID(image types.Image) string { return aws.ToString(image.ImageId) }

// creationOf is the zero time for one of the old images that have no date.
func creationOf(image types.Image) time.Time {
	created, _ := time.Parse(time.RFC3339, aws.ToString(image.CreationDate))
	return created
}

func imageResults(image types.Image, region string) results {
	devices := sortedBy(image.BlockDeviceMappings, func(m types.BlockDeviceMapping) string { return aws.ToString(m.DeviceName) })
	var rootSnapshot string
	for _, device := range devices {
		if device.Ebs != nil && aws.ToString(device.DeviceName) == aws.ToString(image.RootDeviceName) {
			rootSnapshot = aws.ToString(device.Ebs.SnapshotId)
		}
	}
	reason := cmp.Or(image.StateReason, &types.StateReason{Code: new("UNSET"), Message: new("UNSET")})
	products := sortedBy(image.ProductCodes, func(p types.ProductCode) string { return aws.ToString(p.ProductCodeId) })
	return results{
		"id": imageID(image), "imageId": imageID(image), "arn": ec2ARN(region, nil, "image/"+imageID(image)),
		"name": aws.ToString(image.Name), "description": aws.ToString(image.Description), "architecture": image.Architecture,
		"creationDate": aws.ToString(image.CreationDate), "deprecationTime": aws.ToString(image.DeprecationTime),
		"ownerId": aws.ToString(image.OwnerId), "imageOwnerAlias": aws.ToString(image.ImageOwnerAlias), "public": aws.ToBool(image.Public),
		"imageLocation": aws.ToString(image.ImageLocation), "imageType": image.ImageType, "state": image.State,
		"stateReason": results{"code": aws.ToString(reason.Code), "message": aws.ToString(reason.Message)},
		"platform":    image.Platform, "platformDetails": aws.ToString(image.PlatformDetails), "usageOperation": aws.ToString(image.UsageOperation),
		"rootDeviceName": aws.ToString(image.RootDeviceName), "rootDeviceType": image.RootDeviceType, "rootSnapshotId": rootSnapshot,
		"bootMode": image.BootMode, "enaSupport": aws.ToBool(image.EnaSupport), "sriovNetSupport": aws.ToString(image.SriovNetSupport),
		"imdsSupport": image.ImdsSupport, "tpmSupport": image.TpmSupport, "hypervisor": image.Hypervisor,
		"virtualizationType": image.VirtualizationType, "kernelId": aws.ToString(image.KernelId), "ramdiskId": aws.ToString(image.RamdiskId),
		"tags":                tagMap(image.Tags, ec2Tag),
		"blockDeviceMappings": convert(devices, deviceResults),
		"productCodes": convert(products, func(p types.ProductCode) results {
			return results{"productCodeId": aws.ToString(p.ProductCodeId), "productCodeType": p.ProductCodeType}
		}),
	}
}

func deviceResults(device types.BlockDeviceMapping) results {
	volume := map[string]string{}
	if ebs := device.Ebs; ebs != nil {
		number := func(n *int32) string { return strconv.Itoa(int(aws.ToInt32(n))) }
		volume = map[string]string{ // To Pulumi this is a map of text, whose keys keep Terraform's spelling.
			"delete_on_termination": strconv.FormatBool(aws.ToBool(ebs.DeleteOnTermination)), "encrypted": strconv.FormatBool(aws.ToBool(ebs.Encrypted)),
			"iops": number(ebs.Iops), "throughput": number(ebs.Throughput), "snapshot_id": aws.ToString(ebs.SnapshotId),
			"volume_initialization_rate": number(ebs.VolumeInitializationRate), "volume_size": number(ebs.VolumeSize), "volume_type": string(ebs.VolumeType),
		}
	}
	return results{
		"deviceName": aws.ToString(device.DeviceName), "noDevice": aws.ToString(device.NoDevice), "virtualName": aws.ToString(device.VirtualName), "ebs": volume,
	}
}
