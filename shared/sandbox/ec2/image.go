package ec2

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

const (
	amazonAccount = "137112412989"
	// missing is the text that keeps a name from being taken for an image's.
	missing    = "missing"
	dateLayout = "2006-01-02T15:04:05.000Z"
)

// Image is an AMI. Only its Name must be set.
type Image struct {
	Name string
	// Owner is the caller's account if it is empty. Another account's image is public.
	Owner string
	// Architecture is x86_64 if it is empty.
	Architecture string
	// CreatedAt, if it is zero, grows with the number that the name ends in.
	CreatedAt    time.Time
	DeprecatedAt time.Time
	Tags         map[string]string
	// Deregistered hides the image.
	Deregistered bool
}

// images are keyed by region and id.
const images core.Table[Image] = "ec2.image"

// standardImages are in every region.
var standardImages = []Image{
	{Name: "shop-100"}, {Name: "shop-101"}, {Name: "shop-102"},
	{Name: "al2023-ami-2023.6.20250101.0-kernel-6.1-x86_64", Owner: amazonAccount},
	{Name: "al2023-ami-2023.6.20250101.0-kernel-6.1-arm64", Owner: amazonAccount, Architecture: "arm64"},
}

func (i Image) owner() string { return cmp.Or(i.Owner, query.Account) }

// ID has the text that makes instances fail, if the name does.
func (i Image) ID(region string) string {
	id := idFor("ami", region, i.owner()+" "+i.Name)
	if strings.Contains(i.Name, core.Unhealthy) {
		return "ami-" + core.Unhealthy + id[len(id)-8:]
	}
	return id
}

func (i Image) createdAt() time.Time {
	if !i.CreatedAt.IsZero() {
		return i.CreatedAt
	}
	build, _ := strconv.ParseInt(i.Name[len(strings.TrimRight(i.Name, "0123456789")):], 10, 32) // With no number, it is 0.
	return time.Date(2025, time.January, 1, 0, 0, int(build), 0, time.UTC)
}

func (i Image) ownerAlias() string {
	if i.Owner == amazonAccount {
		return "amazon"
	}
	return ""
}

func (i Image) listing(region string) listing {
	const rootDevice = "/dev/xvda"
	id, architecture, created := i.ID(region), cmp.Or(i.Architecture, "x86_64"), i.createdAt().UTC().Format(dateLayout)
	public := strconv.FormatBool(i.owner() != query.Account)
	return listing{id, query.Facets{
		"image-id": {id}, "name": {i.Name}, "owner-id": {i.owner()}, "owner-alias": {i.ownerAlias()}, "architecture": {architecture},
		"creation-date": {created}, "is-public": {public}, "state": {"available"}, "image-type": {"machine"},
		"root-device-type": {"ebs"}, "virtualization-type": {"hvm"}, "ena-support": {"true"},
	}, i.Tags, doc{
		"imageId": id, "name": i.Name, "imageOwnerId": i.owner(), "imageOwnerAlias": i.ownerAlias(), "architecture": architecture,
		"imageLocation": cmp.Or(i.ownerAlias(), i.owner()) + "/" + i.Name, "creationDate": created, "deprecationTime": i.DeprecatedAt,
		"isPublic": public, "imageState": "available", "imageType": "machine", "platformDetails": "Linux/UNIX", "usageOperation": "RunInstances",
		"rootDeviceType": "ebs", "rootDeviceName": rootDevice, "virtualizationType": "hvm", "hypervisor": "xen", "enaSupport": true,
		"sriovNetSupport": "simple",
		"blockDeviceMapping": []doc{{"deviceName": rootDevice, "ebs": doc{
			"snapshotId": idFor("snap", region, id), "volumeSize": 8, "volumeType": "gp3", "iops": 3000, "throughput": 125,
			"deleteOnTermination": true, "encrypted": false,
		}}},
	}.WithoutEmpty()}
}

var imageSearch = search{"imagesSet", "ImageId", "InvalidAMIID.NotFound", []string{
	"image-id", "name", "owner-id", "owner-alias", "architecture", "creation-date", "is-public", "state", "image-type",
	"root-device-type", "virtualization-type", "ena-support",
}}

var ownerName = core.Pattern(`^(\d{12}|self|amazon|aws-marketplace|aws-backup-vault)$`)

func describeImages(c call, in doc) (doc, *refusal) {
	owners, users := in.Texts("Owner"), in.Texts("ExecutableBy")
	if refused := query.Each(owners, func(owner string) *refusal {
		return query.If(!ownerName().MatchString(owner), "InvalidUserID.Malformed", "Invalid user id: %q", owner)
	}); refused != nil {
		return nil, refused
	}
	byID := map[string]Image{}
	for _, image := range slices.Concat(madeUpImages(in), standardImages, images.List(c.Tx, c.Region)) {
		byID[image.ID(c.Region)] = image
	}
	var visible []listing
	for _, image := range byID {
		own := image.owner() == query.Account
		owned := query.Selects(owners, image.owner()) || slices.Contains(owners, image.ownerAlias()) || own && slices.Contains(owners, "self")
		launchable := len(users) == 0 || !own && slices.Contains(users, "all") // No image here is shared with a chosen account.
		hidden := !own && !in.Bool("IncludeDeprecated") && !image.DeprecatedAt.IsZero() && image.DeprecatedAt.Before(c.Now)
		if owned && launchable && !hidden && !image.Deregistered {
			visible = append(visible, image.listing(c.Region))
		}
	}
	return imageSearch.run(in, visible)
}

// madeUpImages stand for the account's own builds: any name that a request gives in full is one.
func madeUpImages(in doc) (made []Image) {
	for _, filter := range in.Docs("Filter") {
		for _, name := range filter.Texts("Value") {
			if filter.Text("Name") == "name" && name != "" && !strings.ContainsAny(name, `*?\`) && !strings.Contains(name, missing) {
				made = append(made, Image{Name: name})
			}
		}
	}
	return made
}
