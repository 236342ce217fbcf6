// Package datasource declares the look-ups that describe what exists in AWS, such as an image or a
// subnet. Their names, arguments and results are those of Pulumi's aws package. Package spec checks
// calls against these declarations, and package provider/lookup answers them.
package datasource

import (
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
)

// Source is one function of fn::invoke.
type Source struct {
	Token platform.LookUpSource
	// Noun names what it finds, in a message.
	Noun string
	// Global is set if what it finds lies in no region. Any other has the argument and the result "region".
	Global    bool
	Arguments []resource.Property
	Rules     []resource.Rule
	// Results are all in every answer. What the object lacks is empty, zero or false.
	Results []resource.Property
}

// All lists every data source.
var All = []*Source{
	Image, Subnets, SecurityGroup, SecurityGroups, VPC, AvailabilityZones,
	Role, InstanceProfile, TargetGroup, Topic, Export, CallerIdentity, Region,
}

// Find gives nil for a parameter and for a secret.
func Find(token platform.LookUpSource) *Source {
	if i := slices.IndexFunc(All, func(s *Source) bool { return s.Token == token }); i >= 0 {
		return All[i]
	}
	return nil
}

func regional(s Source) *Source {
	s.Arguments = append(s.Arguments, resource.String("region", "The default is the config value aws:region, or else specdrop's own region."))
	s.Results = append(s.Results, texts("region")...)
	return &s
}

// word refuses empty text. Left out of a request, it would match everything.
func word(name, help string) resource.Property { return resource.String(name, help).AtLeast(1) }

func requiredName(help string) resource.Property { return word("name", help).Is(resource.Required) }

var (
	tagsArgument = resource.Map(resource.String("tags", "Tags that it must have."))
	tagsResult   = resource.Map(resource.String("tags", ""))

	filters = resource.List(resource.Object("filters", "EC2's own filters, all of which must match.",
		requiredName("The filter's name, such as vpc-id or tag:Tier."),
		resource.List(resource.String("values", "It must have one of these, in which * and ? are wildcards.")).AtLeast(1).Is(resource.Required),
	))
)

// These declare results from names that are separated by white space.

func texts(names string) []resource.Property   { return each(names, resource.String) }
func flags(names string) []resource.Property   { return each(names, resource.Bool) }
func numbers(names string) []resource.Property { return each(names, resource.Int) }

func lists(names string) []resource.Property {
	return each(names, func(name, help string) resource.Property { return resource.List(resource.String(name, help)) })
}

func each(names string, declare func(name, help string) resource.Property) (declared []resource.Property) {
	for name := range strings.FieldsSeq(names) {
		declared = append(declared, declare(name, ""))
	}
	return declared
}

func block(name string, fields ...[]resource.Property) resource.Property {
	return resource.Object(name, "", slices.Concat(fields...)...)
}
