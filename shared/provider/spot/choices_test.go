package spot_test

import (
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
)

func TestAWiderChoiceRollsNothingAndANarrowerOneDoes(t *testing.T) {
	for _, tc := range []struct{ typeName, narrow, wide string }{
		{"Elastigroup", "instanceTypesSpots: [a]", "instanceTypesSpots: [a, b]"},
		{"Elastigroup", "onDemandTypes: [a]", "onDemandTypes: [a, b]"},
		{"Elastigroup", "subnetIds: [a]", "subnetIds: [a, b]"},
		{"Elastigroup", "availabilityZones: ['z:a']", "availabilityZones: ['z:a', 'z:b', 'y:c']"},
		{"Beanstalk", "instanceTypesSpots: [a]", "instanceTypesSpots: [a, b]"},
		{"ManagedInstance", "instanceTypes: [a]", "instanceTypes: [a, b]"},
		{"ManagedInstance", "subnetIds: [a]", "subnetIds: [a, b]"},
		{"Ocean", "subnetIds: [a]", "subnetIds: [a, b]"},
		{"Ocean", "whitelists: [a]", "whitelists: [a, b]"},
		{"Ocean", "whitelists: [a]", ""},
		{"Ocean", "blacklists: [a, b]", "blacklists: [a]"},
		{"Ocean", "blacklists: [a]", ""},
		{"OceanLaunchSpec", "instanceTypes: [a]", "instanceTypes: [a, b]"},
		{"OceanLaunchSpec", "subnetIds: [a]", "subnetIds: [a, b]"},
	} {
		d := sample{typeName: "spotinst:aws:" + tc.typeName}.kind(nil).Declaration()
		rolls := func(from, to string) []bool {
			changes := d.Diff(overlaid(to), []resource.Values{overlaid(from)}, overlaid(from))
			return each(changes, func(c resource.Change) bool { return c.Rolls })
		}
		equal(t, tc.typeName+" widens "+tc.narrow, rolls(tc.narrow, tc.wide), []bool{false})
		equal(t, tc.typeName+" narrows to "+tc.narrow, rolls(tc.wide, tc.narrow), []bool{true})
	}
}
