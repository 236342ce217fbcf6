package datasource

import (
	"regexp"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

var Image = regional(Source{
	Token: "aws:ec2:getAmi", Noun: "image",
	Arguments: []resource.Property{
		resource.List(word("owners", "Account ids, self, amazon or aws-marketplace.")).AtLeast(1),
		filters, tagsArgument,
		word("nameRegex", "A regular expression for the name. It is applied to all that the other arguments find."),
		resource.Bool("mostRecent", "Takes the newest of several matches."),
		resource.List(word("executableUsers", "Account ids, self or all: who may launch it.")).AtLeast(1),
		resource.Bool("includeDeprecated", "Also finds other accounts' deprecated images."),
		resource.Bool("allowUnsafeFilter", "Allows a search that anyone's public image could win."),
	},
	Rules: []resource.Rule{trustsAnOwner, validNameRegex},
	Results: slices.Concat(
		texts(`id imageId arn name description architecture creationDate deprecationTime ownerId imageOwnerAlias imageLocation
			imageType state platform platformDetails usageOperation rootDeviceName rootDeviceType rootSnapshotId bootMode
			sriovNetSupport imdsSupport tpmSupport hypervisor virtualizationType kernelId ramdiskId`),
		flags("public enaSupport"),
		[]resource.Property{
			resource.Map(resource.String("stateReason", "")),
			resource.List(block("blockDeviceMappings", texts("deviceName noDevice virtualName"), []resource.Property{resource.Map(resource.String("ebs", ""))})),
			resource.List(block("productCodes", texts("productCodeId productCodeType"))),
			tagsResult,
		},
	),
})

// trustsAnOwner guards against a stranger who publishes an image under the name that a spec searches for.
func trustsAnOwner(arguments resource.Values) []resource.Problem {
	const advice = "add owners, such as [self], or else set allowUnsafeFilter"
	switch {
	case arguments.Has("owners") || arguments.IsTrue("allowUnsafeFilter") || slices.ContainsFunc(arguments.Blocks("filters"), pinsOwner):
		return nil
	case !resource.IsKnown(arguments.Only("filters", "allowUnsafeFilter")): // The rule is applied again once they are known.
		return nil
	case arguments.IsTrue("mostRecent"):
		return resource.Reject("mostRecent", "could pick a public image that a stranger has just made: %s", advice)
	}
	return resource.Warn("", "could match a stranger's public image: %s", advice)
}

func pinsOwner(filter resource.Values) bool {
	return (filter.Text("name") == "image-id" || filter.Text("name") == "owner-id") &&
		!slices.ContainsFunc(filter.Strings("values"), func(value string) bool { return strings.ContainsAny(value, "*?") })
}

func validNameRegex(arguments resource.Values) []resource.Problem {
	if _, err := regexp.Compile(arguments.Text("nameRegex")); err != nil {
		return resource.Reject("nameRegex", "must be a regular expression in Go's syntax (%v)", err)
	}
	return nil
}

var Subnets = regional(Source{
	Token: "aws:ec2:getSubnets", Noun: "subnets",
	Arguments: []resource.Property{filters, tagsArgument},
	Results:   slices.Concat(lists("ids"), texts("id")),
})

var SecurityGroup = regional(Source{
	Token: "aws:ec2:getSecurityGroup", Noun: "security group",
	Arguments: []resource.Property{word("id", "Its id."), word("name", "Its name."), word("vpcId", "Its VPC."), filters, tagsArgument},
	Results:   append(texts("id arn name description vpcId"), tagsResult),
})

var SecurityGroups = regional(Source{
	Token: "aws:ec2:getSecurityGroups", Noun: "security groups",
	Arguments: []resource.Property{filters, tagsArgument},
	Results:   slices.Concat(lists("ids arns vpcIds"), texts("id")),
})

var VPC = regional(Source{
	Token: "aws:ec2:getVpc", Noun: "VPC",
	Arguments: []resource.Property{
		word("id", "Its id."),
		resource.Bool("default", "Whether it is the region's default VPC."),
		word("cidrBlock", "Its primary range of addresses."),
		word("dhcpOptionsId", "Its set of DHCP options."),
		resource.String("state", "Its state.").OneOf("pending", "available"),
		filters, tagsArgument,
	},
	Results: slices.Concat(
		texts("id arn ownerId cidrBlock state dhcpOptionsId mainRouteTableId instanceTenancy ipv6CidrBlock ipv6AssociationId"),
		flags("default enableDnsHostnames enableDnsSupport enableNetworkAddressUsageMetrics"),
		[]resource.Property{
			resource.List(block("cidrBlockAssociations", texts("associationId cidrBlock state"))),
			resource.List(block("ipv6CidrBlockAssociations", texts("associationId ipSource ipv6AddressAttribute ipv6CidrBlock ipv6Pool networkBorderGroup state"))),
			tagsResult,
		},
	),
})

var AvailabilityZones = regional(Source{
	Token: "aws:getAvailabilityZones", Noun: "availability zones",
	Arguments: []resource.Property{
		resource.String("state", "Their state.").OneOf("available", "information", "impaired", "unavailable", "constrained"),
		resource.Bool("allAvailabilityZones", "Also finds the zones that the account has not opted in to."),
		resource.List(word("excludeNames", "Zones to leave out, by name.")),
		resource.List(word("excludeZoneIds", "Zones to leave out, by id.")),
		filters,
	},
	Results: slices.Concat(lists("names zoneIds groupNames"), texts("id")),
})
