package spot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

// placement is one entry of availabilityZones.
type placement struct{ zone, subnet, group string }

func parsePlacement(entry string) placement {
	zone, rest, _ := strings.Cut(entry, ":")
	subnet, group, _ := strings.Cut(rest, ":")
	return placement{zone, subnet, group}
}

func (p placement) String() string {
	return strings.TrimRight(p.zone+":"+p.subnet+":"+p.group, ":")
}

func availabilityZones() resource.Property {
	return set(resource.String("availabilityZones", "Where instances run, each as zone, zone:subnet or zone:subnet:placementGroup.").
		Matching(`^[a-z0-9-]+(:[^:\s]*(:[^:]+)?)?$`, "zone, zone:subnet or zone:subnet:placementGroup").
		Like("eu-west-1a:subnet-0a1", "eu-west-1a:subnet-0a2", "eu-west-1b:subnet-0b1:ring", "eu-west-1c")).
		Via(resource.Codec{ToAPI: on(mergeZones), FromAPI: on(splitZones)})
}

// mergeZones gives one object for each zone.
func mergeZones(entries []any) any {
	zones, byName := []any{}, map[string]map[string]any{}
	for _, entry := range entries {
		text, _ := entry.(string)
		p := parsePlacement(text)
		zone, seen := byName[p.zone]
		if !seen {
			zone = map[string]any{"name": p.zone}
			zones, byName[p.zone] = append(zones, zone), zone
		}
		if subnets, _ := zone["subnetIds"].([]any); p.subnet != "" && !slices.Contains(subnets, any(p.subnet)) {
			zone["subnetIds"] = append(subnets, p.subnet)
		}
		if p.group != "" {
			zone["placementGroupName"] = p.group
		}
	}
	return zones
}

func splitZones(zones []any) any {
	var entries []any
	for _, item := range zones {
		zone := resource.AsValues(item)
		subnets := zone.Strings("subnetIds")
		if len(subnets) == 0 {
			subnets = []string{zone.Text("subnetId")}
		}
		for _, subnet := range subnets {
			entries = append(entries, placement{zone.Text("name"), subnet, zone.Text("placementGroupName")}.String())
		}
	}
	return entries
}

func onePlacementGroupPerZone(v resource.Values) []resource.Problem {
	groups := map[string]string{}
	entries, _ := v["availabilityZones"].([]any)
	for i, entry := range entries {
		text, _ := entry.(string)
		p := parsePlacement(text)
		if p.group == "" {
			continue
		}
		if earlier, ok := groups[p.zone]; ok && earlier != p.group {
			return resource.Reject(fmt.Sprintf("availabilityZones.%d", i), "names a second placement group for its zone")
		}
		groups[p.zone] = p.group
	}
	return nil
}
