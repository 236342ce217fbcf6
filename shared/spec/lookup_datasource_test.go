package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
)

const (
	getAmi     = "aws:ec2:getAmi"
	getSubnets = "aws:ec2:getSubnets"
)

// account answers data sources with a few of their results, and notes what it is asked.
func account(asked *[]platform.LookUp) func(platform.LookUp) (spec.LookedUp, error) {
	return func(l platform.LookUp) (spec.LookedUp, error) {
		*asked = append(*asked, l)
		switch l.Source {
		case "aws:ec2:getVpc":
			return spec.LookedUp{Value: `{"id": "vpc-1", "tags": {"$ref": "${app.id}"}}`}, nil
		case getSubnets:
			return spec.LookedUp{Value: `{"ids": ["subnet-1", "subnet-2"]}`}, nil
		case "aws:iam:getRole":
			return spec.LookedUp{Value: `{"maxSessionDuration": 3}`}, nil
		case getAmi:
			return spec.LookedUp{}, fmt.Errorf("%w: 2 match", platform.ErrAmbiguous)
		}
		return cloud(l)
	}
}

var network = "config: {aws:region: eu-west-1}\nvariables:\n" +
	"  vpc: " + invoke("aws:ec2/getVpc:getVpc", "default: yes, region: us-east-2", "~") + "\n" +
	"  subnets: " + invoke(getSubnets, "tags: {Tier: 1}, filters: [{name: vpc-id, values: ['${vpc.id}']}]", "~") + "\n" +
	"  again: " + invoke(getSubnets, "filters: [{values: [vpc-1], name: vpc-id}], tags: {Tier: '1'}, region: eu-west-1", "ids") + "\n"

var inNetwork = network + fleet("zones: ${subnets.ids}", "image: '${again[1]}'", "labels: ${vpc.tags}",
	"userData: {fn::join: [',', '${subnets.ids}']}", "minSize: "+invoke("aws:iam:getRole", "name: web", "maxSessionDuration"))

func TestADataSourceIsAskedOnceHoweverItsArgumentsAreSpelt(t *testing.T) {
	var asked []platform.LookUp
	s := upload{text: inNetwork, lookUp: account(&asked)}.read(t)
	equal(t, resolve(t, s, "f", nothingYet), resource.Values{
		"zones": []any{"subnet-1", "subnet-2"}, "image": "subnet-2", "userData": "subnet-1,subnet-2", "minSize": 3.0,
		"labels": map[string]any{"$ref": "${app.id}"},
	})
	equal(t, len(asked), 3)
	for _, l := range asked {
		equal(t, l, map[platform.LookUpSource]platform.LookUp{
			"aws:ec2:getVpc":  {Source: "aws:ec2:getVpc", Region: "us-east-2", Arguments: `{"default":true}`},
			getSubnets:        {Source: getSubnets, Region: "eu-west-1", Arguments: `{"filters":[{"name":"vpc-id","values":["vpc-1"]}],"tags":{"Tier":"1"}}`},
			"aws:iam:getRole": {Source: "aws:iam:getRole", Arguments: `{"name":"web"}`},
		}[l.Source])
	}
}

func TestOfflineADataSourcesResultsAreUnknown(t *testing.T) {
	u := upload{text: inNetwork}
	for name, value := range resolve(t, unmarshal(t, u.normalForm(t)), "f", nothingYet) {
		if value != (resource.Unknown{}) {
			t.Errorf("%s is %v", name, value)
		}
	}
	for _, want := range []string{
		`"zones":{"$lookUp":{"result":"ids","source":"aws:ec2:getSubnets"}}`,
		`{"source":"aws:ec2:getVpc","arguments":{"default":true},"region":"us-east-2"}`,
	} {
		if shown := display(t, u.read(t)); !strings.Contains(shown, want) {
			t.Errorf("%s lacks %s", shown, want)
		}
	}
}

func TestFaultsInDataSourcesAreFoundWithoutACall(t *testing.T) {
	image := func(arguments string) string { return "image: " + invoke(getAmi, arguments, "id") }
	for property, want := range map[string]string{
		"image: ${subnets.ids}":                                               "f.image must be text, not a list",
		"zones: ${vpc.id}":                                                    "f.zones must be a list, not text",
		"zones: ${subnets.idz}":                                               `has no key "idz" (did you mean "id`,
		"image: '${vpc.cidrBlockAssociations[0].cidr}'":                       `has no property "cidr"`,
		"image: " + invoke(getAmi, "owners: [self]", "imageID"):               `(did you mean "imageId"?)`,
		image("owner: [self], allowUnsafeFilter: true"):                       `arguments has no property "owner" (did you mean "owners"?)`,
		image("owners: []"):                                                   "owners must have at least 1 item",
		image("owners: [self], filters: [{name: a}]"):                         "filters[0].values is required",
		image("owners: [self], nameRegex: '('"):                               "nameRegex must be a regular expression",
		image("owners: [self], region: example.com/"):                         "region must be an AWS region",
		image("owners: ['${app.id}']"):                                        "owners cannot come from a resource",
		image("owners: [self], tags: {a: {fn::secret: b}}"):                   "tags cannot be secret",
		image("owners: [" + secretString + "]"):                               "owners cannot be secret",
		image("owners: [" + strings.Repeat("a", 20<<10) + "]"):                "must have at most 16 KiB",
		image("mostRecent: true, nameRegex: shop"):                            "mostRecent could pick a public image",
		image("mostRecent: true, filters: [{name: owner-id, values: ['*']}]"): "mostRecent could pick a public image",
		"image: " + invoke("aws:ec2:getVpc", "id: ''", "id"):                  "id must have at least 1 character",
		"image: " + invoke("aws:iam:getRole", "name: role/a", "id"):           "name must be a name alone",
		"image: {fn::invoke: {function: aws:sns:getTopic, return: id}}":       "name is required",
	} {
		var asked []platform.LookUp
		_, err := spec.Read(upload{text: network + fleet(property), lookUp: account(&asked)}.input())
		if !strings.Contains(fmt.Sprint(err), want) || len(asked) > 0 {
			t.Errorf("%.100s gave %v after %d calls, want %s", property, err, len(asked), want)
		}
	}
}

func TestTheNewestImageNeedsAnOwner(t *testing.T) {
	for arguments, warnings := range map[string]int{
		"mostRecent: true, owners: [self]":                             0,
		"mostRecent: true, filters: [{name: owner-id, values: ['1']}]": 0,
		"mostRecent: true, allowUnsafeFilter: true":                    0,
		"nameRegex: shop": 1,
	} {
		equal(t, len(upload{text: fleet("image: " + invoke(getAmi, arguments, "id"))}.read(t).Warnings), warnings)
	}
	// Offline, this filter could still turn out to name an owner.
	var asked []platform.LookUp
	u := upload{text: fleet("image: " + invoke(getAmi, "mostRecent: true, filters: [{values: [a], name: "+parameter("/image")+"}]", "id"))}
	u.read(t)
	u.lookUp = account(&asked)
	_, err := spec.Read(u.input())
	equal(t, []any{strings.Contains(fmt.Sprint(err), "could pick a public image"), len(asked)}, []any{true, 1})
}

func TestSeveralMatchesAreAFaultOfTheSpec(t *testing.T) {
	u := upload{text: fleet("image: " + invoke(getAmi, "owners: [self]", "id")), lookUp: account(new([]platform.LookUp))}
	wantOneError(t, u, "5:27: cannot look up the image: ambiguous: 2 match")
}
