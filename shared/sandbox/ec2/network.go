package ec2

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

// VPC, Subnet and SecurityGroup have ids that are made from their region and their other fields.
type (
	VPC struct {
		CIDR string
		Tags map[string]string
	}
	Subnet struct {
		// VPCID is the default VPC's if it is empty, and Zone the letter after the region's name.
		VPCID, Zone, CIDR string
		Public            bool
		Tags              map[string]string
	}
	SecurityGroup struct {
		// VPCID is the default VPC's if it is empty.
		VPCID, Name, Description string
		Tags                     map[string]string
	}
)

// These are keyed by region and id. They hold what a test adds to the standard network, which every region has.
const (
	vpcs           core.Table[VPC]           = "ec2.vpc"
	subnets        core.Table[Subnet]        = "ec2.subnet"
	securityGroups core.Table[SecurityGroup] = "ec2.security-group"
)

var (
	defaultVPC  = VPC{CIDR: "172.31.0.0/16", Tags: map[string]string{"Name": "main"}}
	zoneLetters = []string{"a", "b", "c"}

	standardGroups = []SecurityGroup{
		{Name: "default", Description: "default VPC security group", Tags: map[string]string{"Name": "default"}},
		{Name: "web", Description: "Web servers", Tags: map[string]string{"Name": "web"}},
		{Name: "internal", Description: "Services inside the VPC", Tags: map[string]string{"Name": "internal"}},
	}
)

func standardSubnets() (all []Subnet) {
	for _, tier := range []string{"public", "private"} {
		for _, zone := range zoneLetters {
			all = append(all, Subnet{
				Zone: zone, CIDR: fmt.Sprintf("172.31.%d.0/20", 16*len(all)), Public: tier == "public",
				Tags: map[string]string{"Name": tier + "-" + zone, "Tier": tier},
			})
		}
	}
	return all
}

func DefaultVPCID(region string) string { return defaultVPC.ID(region) }

// PrivateSubnetIDs are those of the default VPC, in the order of their zones.
func PrivateSubnetIDs(region string) (ids []string) {
	for _, subnet := range standardSubnets() {
		if !subnet.Public {
			ids = append(ids, subnet.ID(region))
		}
	}
	return ids
}

func (v VPC) ID(region string) string           { return idFor("vpc", region, v.CIDR) }
func (s Subnet) ID(region string) string        { return idFor("subnet", region, s.VPCID+" "+s.CIDR) }
func (g SecurityGroup) ID(region string) string { return idFor("sg", region, g.VPCID+" "+g.Name) }

func arnOf(region, path string) string {
	return "arn:aws:ec2:" + region + ":" + query.Account + ":" + path
}

func vpcsIn(c call) []VPC { return append(vpcs.List(c.Tx, c.Region), defaultVPC) }

var vpcSearch = search{"vpcSet", "VpcId", "InvalidVpcID.NotFound", []string{
	"vpc-id", "cidr", "cidr-block-association.cidr-block", "dhcp-options-id", "is-default", "owner-id", "state",
}}

func describeVPCs(c call, in doc) (doc, *refusal) {
	var all []listing
	for _, v := range vpcsIn(c) {
		id, options := v.ID(c.Region), idFor("dopt", c.Region, "")
		isDefault := strconv.FormatBool(id == DefaultVPCID(c.Region))
		all = append(all, listing{id, query.Facets{
			"vpc-id": {id}, "cidr": {v.CIDR}, "cidr-block-association.cidr-block": {v.CIDR}, "dhcp-options-id": {options},
			"is-default": {isDefault}, "owner-id": {query.Account}, "state": {"available"},
		}, v.Tags, doc{
			"vpcId": id, "cidrBlock": v.CIDR, "dhcpOptionsId": options, "isDefault": isDefault, "ownerId": query.Account,
			"state": "available", "instanceTenancy": "default",
			"cidrBlockAssociationSet": []doc{{
				"associationId": idFor("vpc-cidr-assoc", c.Region, id), "cidrBlock": v.CIDR, "cidrBlockState": doc{"state": "associated"},
			}},
		}})
	}
	return vpcSearch.run(in, all)
}

// describeVPCAttribute gives what a VPC starts with: only a default one gives its instances host names.
func describeVPCAttribute(c call, in doc) (doc, *refusal) {
	id, attribute := in.Text("VpcId"), in.Text("Attribute")
	on := attribute == "enableDnsSupport" || attribute == "enableDnsHostnames" && id == DefaultVPCID(c.Region)
	return doc{"vpcId": id, attribute: doc{"value": on}}, cmp.Or(
		in.Require("VpcId", "Attribute"),
		in.OneOf("Attribute", "enableDnsSupport", "enableDnsHostnames", "enableNetworkAddressUsageMetrics"),
		query.If(!slices.ContainsFunc(vpcsIn(c), func(v VPC) bool { return v.ID(c.Region) == id }), vpcSearch.missingCode, "The vpc ID '%s' does not exist", id),
	)
}

var routeTableSearch = search{"routeTableSet", "RouteTableId", "InvalidRouteTableID.NotFound", []string{"route-table-id", "vpc-id", "association.main"}}

// describeRouteTables has only each VPC's main table.
func describeRouteTables(c call, in doc) (doc, *refusal) {
	var all []listing
	for _, v := range vpcsIn(c) {
		vpc := v.ID(c.Region)
		id := idFor("rtb", c.Region, vpc)
		all = append(all, listing{id, query.Facets{"route-table-id": {id}, "vpc-id": {vpc}, "association.main": {"true"}}, nil, doc{
			"routeTableId": id, "vpcId": vpc, "ownerId": query.Account,
			"associationSet": []doc{{"routeTableAssociationId": idFor("rtbassoc", c.Region, vpc), "routeTableId": id, "main": true}},
			"routeSet":       []doc{{"destinationCidrBlock": v.CIDR, "gatewayId": "local", "state": "active", "origin": "CreateRouteTable"}},
		}})
	}
	return routeTableSearch.run(in, all)
}

var subnetSearch = search{"subnetSet", "SubnetId", "InvalidSubnetID.NotFound", []string{
	"subnet-id", "vpc-id", "availability-zone", "availability-zone-id", "cidr-block", "default-for-az", "map-public-ip-on-launch", "owner-id", "state",
}}

func describeSubnets(c call, in doc) (doc, *refusal) {
	var all []listing
	for _, s := range append(standardSubnets(), subnets.List(c.Tx, c.Region)...) {
		id, vpc, letter := s.ID(c.Region), cmp.Or(s.VPCID, DefaultVPCID(c.Region)), cmp.Or(s.Zone, zoneLetters[0])
		zone, zoneID := c.Region+letter, zoneIDOf(c.Region, letter)
		public, isDefault := strconv.FormatBool(s.Public), strconv.FormatBool(s.Public && s.VPCID == "")
		all = append(all, listing{id, query.Facets{
			"subnet-id": {id}, "vpc-id": {vpc}, "availability-zone": {zone}, "availability-zone-id": {zoneID}, "cidr-block": {s.CIDR},
			"default-for-az": {isDefault}, "map-public-ip-on-launch": {public}, "owner-id": {query.Account}, "state": {"available"},
		}, s.Tags, doc{
			"subnetId": id, "vpcId": vpc, "availabilityZone": zone, "availabilityZoneId": zoneID, "cidrBlock": s.CIDR, "defaultForAz": isDefault,
			"mapPublicIpOnLaunch": public, "ownerId": query.Account, "state": "available", "subnetArn": arnOf(c.Region, "subnet/"+id),
		}})
	}
	return subnetSearch.run(in, all)
}

var securityGroupSearch = search{"securityGroupInfo", "GroupId", "InvalidGroup.NotFound", []string{"group-id", "group-name", "description", "vpc-id", "owner-id"}}

func describeSecurityGroups(c call, in doc) (doc, *refusal) {
	var all []listing
	for _, g := range slices.Concat(standardGroups, securityGroups.List(c.Tx, c.Region)) {
		id, vpc := g.ID(c.Region), cmp.Or(g.VPCID, DefaultVPCID(c.Region))
		if query.Selects(in.Texts("GroupName"), g.Name) {
			all = append(all, listing{id, query.Facets{
				"group-id": {id}, "group-name": {g.Name}, "description": {g.Description}, "vpc-id": {vpc}, "owner-id": {query.Account},
			}, g.Tags, doc{
				"groupId": id, "groupName": g.Name, "groupDescription": g.Description, "vpcId": vpc, "ownerId": query.Account,
				"securityGroupArn": arnOf(c.Region, "security-group/"+id),
			}})
		}
	}
	return securityGroupSearch.run(in, all)
}

// zoneIDOf gives euw1-az2 for eu-west-1 and b.
func zoneIDOf(region, letter string) string {
	short := strings.NewReplacer("north", "n", "south", "s", "east", "e", "west", "w", "central", "c", "-", "").Replace(region)
	return fmt.Sprintf("%s-az%d", short, letter[0]-'a'+1)
}

var zoneSearch = search{"availabilityZoneInfo", "ZoneName", "InvalidParameterValue", []string{
	"zone-name", "zone-id", "zone-type", "group-name", "opt-in-status", "region-name", "state",
}}

func describeZones(c call, in doc) (doc, *refusal) {
	const kind, optIn = "availability-zone", "opt-in-not-required"
	var all []listing
	for _, letter := range zoneLetters {
		name, id, group := c.Region+letter, zoneIDOf(c.Region, letter), c.Region+"-zg-1"
		if query.Selects(in.Texts("ZoneId"), id) {
			all = append(all, listing{name, query.Facets{
				"zone-name": {name}, "zone-id": {id}, "zone-type": {kind}, "group-name": {group}, "opt-in-status": {optIn},
				"region-name": {c.Region}, "state": {"available"},
			}, nil, doc{
				"zoneName": name, "zoneId": id, "zoneType": kind, "groupName": group, "optInStatus": optIn,
				"regionName": c.Region, "networkBorderGroup": c.Region, "zoneState": "available",
			}})
		}
	}
	return zoneSearch.run(in, all)
}
