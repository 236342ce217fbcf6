package spot

import (
	"cmp"
	"fmt"
	"net/http"
)

const groupRoot = "body:group."

var elastigroup = &kind{
	name:     "Group",
	path:     "/aws/ec2/group",
	wrapper:  "group",
	idPrefix: "sig-",
	itemKind: "aws:ec2:group",
	notFound: "GROUP_DOESNT_EXIST",
	required: []string{
		"name", "capacity.minimum", "capacity.maximum", "capacity.target",
		"strategy", "compute.product", "compute.launchSpecification",
	},
	rules:    []rule{between("strategy.risk", 0, 100), sizesInOrder("capacity"), oneOf("capacity.unit", capacityUnits...)},
	updates:  []updateRule{unmentionable("compute.product", "capacity.unit")},
	capacity: "capacity",
	deleted:  deallocateGroup,
	defaults: document(`{
		"capacity": {"unit": "instance"},
		"strategy": {"risk": 0, "availabilityVsCost": "balanced", "fallbackToOd": true},
		"compute": {"launchSpecification": {"healthCheckGracePeriod": 300, "autoHealing": true}}
	}`),
	launch: groupLaunch,
	actions: []endpoint{
		{"SetCapacity", http.MethodPut, "/{id}/capacity", changing(setCapacity)},
		{"ScaleUp", http.MethodPut, "/{id}/scale/up", changing(scaleUp)},
		{"ScaleDown", http.MethodPut, "/{id}/scale/down", changing(scaleDown)},
		{"GetGroupStatus", http.MethodGet, "/{id}/status", reading(groupStatus)},
		{"GetInstanceHealthiness", http.MethodGet, "/{id}/instanceHealthiness", reading(instanceHealthiness)},
		{"StartRoll", http.MethodPut, "/{id}/roll", changing(startGroupRoll)},
		{"ListRolls", http.MethodGet, "/{id}/roll", reading(listGroupRolls)},
		{"GetRoll", http.MethodGet, "/{id}/roll/{roll}", reading(onRoll(getGroupRoll))},
		{"GetRollDetail", http.MethodGet, "/{id}/roll/{roll}/status", reading(onRoll(groupRollDetail))},
		{"StopRoll", http.MethodPut, "/{id}/roll/{roll}", changing(onRoll(stopGroupRoll))},
		{"StartClusterRoll", http.MethodPost, "/{id}/clusterRoll", changing(startECSRoll)},
		{"ListClusterRolls", http.MethodGet, "/{id}/clusterRoll", reading(ecsRolls.list)},
		{"GetClusterRoll", http.MethodGet, "/{id}/clusterRoll/{roll}", reading(ecsRolls.get)},
		{"StopClusterRoll", http.MethodPut, "/{id}/clusterRoll", changing(stopECSRoll)},
		{"ImportBeanstalk", http.MethodGet, "/beanstalk/import", importBeanstalk},
		{"GetMaintenanceStatus", http.MethodGet, "/{id}/beanstalk/maintenance/status", reading(onBeanstalk(maintenanceStatus))},
		{"StartMaintenance", http.MethodPut, "/{id}/beanstalk/maintenance/start", changing(onBeanstalk(startMaintenance))},
		{"FinishMaintenance", http.MethodPut, "/{id}/beanstalk/maintenance/finish", changing(onBeanstalk(finishMaintenance))},
	},
}

// groupSettings is the part of a group's document that the sandbox acts on.
type groupSettings struct {
	Name     string   `json:"name"`
	Region   string   `json:"region"`
	Capacity capacity `json:"capacity"`
	Strategy struct {
		Risk float64 `json:"risk"`
	} `json:"strategy"`
	Compute struct {
		Product           string `json:"product"`
		AvailabilityZones []struct {
			Name string `json:"name"`
		} `json:"availabilityZones"`
		InstanceTypes struct {
			OnDemand string   `json:"ondemand"`
			Spot     []string `json:"spot"`
			Weights  []weight `json:"weights"`
		} `json:"instanceTypes"`
		LaunchSpecification struct {
			ImageID string `json:"imageId"`
			Images  images `json:"images"`
		} `json:"launchSpecification"`
	} `json:"compute"`
}

func groupLaunch(doc document) (launch, *apiError) {
	var g groupSettings
	if refused := decode(doc, groupRoot, &g); refused != nil {
		return launch{}, refused
	}
	if g.Region == "" && len(g.Compute.AvailabilityZones) == 0 {
		return launch{}, invalid(groupRoot+"region", "is required")
	}
	return g.launch(), nil
}

// launch takes the first of each choice that the group offers.
func (g *groupSettings) launch() launch {
	types, spec := g.Compute.InstanceTypes, g.Compute.LaunchSpecification
	l := launch{Image: cmp.Or(spec.ImageID, spec.Images.first()), InstanceType: types.OnDemand, Zone: g.Region + "a", Product: g.Compute.Product}
	if zones := g.Compute.AvailabilityZones; len(zones) > 0 {
		l.Zone = zones[0].Name
	}
	if g.Strategy.Risk > 0 && len(types.Spot) > 0 {
		l.Spot, l.InstanceType = true, types.Spot[0]
	}
	l.Count = g.Capacity.instances(l.InstanceType, types.Weights)
	return l
}

// setCapacity takes a size that is left out as 0, as the API documents.
func setCapacity(c *call, r *resource) (reply, *apiError) {
	body, _, refused := unwrap(c.Body, "capacity")
	if refused != nil {
		return reply{}, refused
	}
	var size capacity
	if refused := decode(body, "body:capacity.", &size); refused != nil {
		return reply{}, refused
	}
	change := fmt.Appendf(nil, `{"capacity":{"minimum":%d,"maximum":%d,"target":%d}}`, size.Minimum, size.Maximum, size.Target)
	if refused := c.kind.patch(c.tx, r, change); refused != nil {
		return reply{}, refused
	}
	return getResource(c, r)
}

func scaleUp(c *call, r *resource) (reply, *apiError) {
	before := len(r.Fleet.Instances)
	if refused := scale(c, r, 1); refused != nil {
		return reply{}, refused
	}
	return scaled("new", r.Fleet.Instances[before:]), nil
}

func scaleDown(c *call, r *resource) (reply, *apiError) {
	before := r.Fleet.Instances
	if refused := scale(c, r, -1); refused != nil {
		return reply{}, refused
	}
	return scaled("victim", before[len(r.Fleet.Instances):]), nil
}

func scaled(prefix string, instances []instance) reply {
	spot, onDemand := []fields{}, []fields{}
	for _, i := range instances {
		if i.Launch.Spot {
			spot = append(spot, describe(i))
		} else {
			onDemand = append(onDemand, describe(i))
		}
	}
	return reply{"aws:ec2:group:scale", []any{fields{prefix + "SpotRequests": spot, prefix + "Instances": onDemand}}}
}

func describe(i instance) fields {
	item := fields{"instanceId": i.ID, "instanceType": i.Launch.InstanceType, "availabilityZone": i.Launch.Zone}
	if i.Launch.Spot {
		item["spotInstanceRequestId"] = "sir-" + i.ID[len("i-"):]
	}
	return item
}

func groupStatus(c *call, r *resource) (reply, *apiError) {
	result := reply{kind: "aws:ec2:instance"}
	for _, i := range r.Fleet.Instances {
		item := describe(i)
		item["groupId"], item["product"], item["createdAt"] = r.ID, i.Launch.Product, i.CreatedAt.Format(documentTime)
		item["status"] = "running"
		if c.tx.Now.Before(i.ReadyAt) {
			item["status"] = "pending"
		}
		result.items = append(result.items, item)
	}
	return result, nil
}

func instanceHealthiness(c *call, r *resource) (reply, *apiError) {
	result := reply{kind: "aws:ec2:group:instanceHealthiness"}
	for _, i := range r.Fleet.Instances {
		result.items = append(result.items, fields{
			"instanceId": i.ID, "groupId": r.ID, "availabilityZone": i.Launch.Zone,
			"lifeCycle": i.lifeCycle(), "healthStatus": i.health(c.tx),
		})
	}
	return result, nil
}
