package autoscaling

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

var newGroupName = regexp.MustCompile(`^[!-~]*$`)

// checkGroupName lets an imported group keep whatever name AWS once allowed.
func checkGroupName(g *resource.Declared) []resource.Problem {
	if g.Imported || newGroupName.MatchString(g.Properties.Text(groupName)) {
		return nil
	}
	return resource.Reject(groupName, "must be ASCII letters, digits and punctuation, with no space; a group that has such a name already needs options.import")
}

// source is one of the template specifications of a group in a spec.
type source struct {
	path          string
	specification resource.Values
	// template is nil for one outside the spec. data is nil unless the group launches what the spec says of it.
	template *resource.Declared
	data     resource.Values
	// choices are the overrides that launch from it. One that is empty stands for none.
	choices []resource.Values
}

func sourcesOf(g *resource.Declared) []source {
	const mixed = mixedPolicy + "." + launchTemplate + "."
	base := source{path: launchTemplate, specification: g.Properties.Block(launchTemplate)}
	what := g.Properties.Block(mixedPolicy).Block(launchTemplate)
	if what != nil {
		base = source{path: mixed + specification, specification: what.Block(specification)}
	}
	var all []source
	for i, override := range overridesOf(g.Properties) {
		if override.Has(specification) {
			path := fmt.Sprintf("%s%s.%d.%s", mixed, overrides, i, specification)
			all = append(all, source{path: path, specification: override.Block(specification), choices: []resource.Values{override}})
		} else {
			base.choices = append(base.choices, override)
		}
	}
	if resource.IsEmpty(what[overrides]) {
		base.choices = []resource.Values{{}}
	}
	all = slices.DeleteFunc(append([]source{base}, all...), func(s source) bool { return s.specification == nil })
	for i := range all {
		all[i].link(g)
	}
	return all
}

func (s *source) link(g *resource.Declared) {
	for _, field := range []string{templateID, templateName} {
		if linked := g.Links[s.path+"."+field]; linked != nil && linked.Type == template.Type {
			s.template = linked
		}
	}
	if s.template != nil && (s.specification.Text("version") == latest || g.Links[s.path+".version"] == s.template) {
		s.data = s.template.Properties.Block(templateData)
	}
}

func (s source) requestsSpot() bool {
	return s.data.Block("instanceMarketOptions").Text("marketType") == "spot"
}

// lacks reports whether some instances would get a setting from neither the template nor their override.
func (s source) lacks(names ...string) bool {
	has := func(v resource.Values) bool { return v == nil || slices.ContainsFunc(names, v.Has) }
	return !has(s.data) && slices.ContainsFunc(s.choices, func(choice resource.Values) bool { return !has(choice) })
}

func checkTemplates(g *resource.Declared) (problems []resource.Problem) {
	for _, s := range sourcesOf(g) {
		problems = slices.Concat(problems, s.warnOfAlias(), s.checkLaunchable(g.Properties), s.warnOfNetwork(g.Properties), s.checkParameter(g.Properties))
	}
	return problems
}

// checkTemplateCount counts a template once, however many overrides name it.
func checkTemplateCount(g *resource.Declared) []resource.Problem {
	const most = 20
	own, others := map[*resource.Declared]bool{}, map[string]bool{}
	for _, s := range sourcesOf(g) {
		if s.template != nil {
			own[s.template] = true
		} else if named := cmp.Or(s.specification.Text(templateID), s.specification.Text(templateName)); named != "" {
			others[named] = true
		}
		if len(own)+len(others) > most {
			return resource.Reject(s.path, "is one too many: a group can have at most %d launch templates, its main one included", most)
		}
	}
	return nil
}

// checkTemplatePriorities is prioritiesNeedTypes, for requirements that stand in a template.
func checkTemplatePriorities(g *resource.Declared) []resource.Problem {
	path := strategyByPriority(g.Properties.Block(mixedPolicy))
	if path != "" && slices.ContainsFunc(sourcesOf(g), func(s source) bool {
		return s.data.Has("instanceRequirements") && slices.ContainsFunc(s.choices, leavesTypeOpen)
	}) {
		return resource.Reject(mixedPolicy+"."+path, "cannot go by priority, as the instanceRequirements of its template give no order")
	}
	return nil
}

func (s source) warnOfAlias() []resource.Problem {
	if !isAlias(s.specification) || s.template != nil && s.specification.Text("version") == latest {
		return nil
	}
	return resource.Warn(s.path+".version", "is fixed to a number when it is sent, so a new version of the template does not reach the group by itself: "+
		"use $Latest with a template of this spec, or send a roll command")
}

func (s source) checkLaunchable(group resource.Values) []resource.Problem {
	spot, placement := s.data.Block("instanceMarketOptions").Block("spotOptions"), s.data.Block("placement")
	switch {
	case s.lacks("imageId"):
		return resource.Reject(s.path, "names a template without an imageId, which a group cannot launch")
	case s.requestsSpot() && group.Has(mixedPolicy):
		return resource.Reject(s.path, "names a template that requests Spot instances: with a %s, use its %s instead", mixedPolicy, distribution)
	case spot.Text("spotInstanceType") == "persistent" || spot.Has("validUntil"):
		return resource.Reject(s.path, "names a template whose Spot request is persistent or has an end, and a group takes only one-time requests")
	case placement.Has("hostId"), placement.Text("affinity") == "host", placement.Text("tenancy") == "host" && !placement.Has("hostResourceGroupArn"):
		return resource.Warn(s.path, "names a template that picks a Dedicated Host, and a group can use them only through a hostResourceGroupArn")
	case s.lacks("instanceType", "instanceRequirements"):
		return resource.Warn(s.path, "names a template without an instanceType, and no override gives one")
	}
	return nil
}

func (s source) warnOfNetwork(group resource.Values) []resource.Problem {
	sets := func(names ...string) bool {
		return slices.ContainsFunc(s.data.Blocks(interfaces), func(nic resource.Values) bool {
			return slices.ContainsFunc(names, func(name string) bool { return !isZero(nic[name]) })
		})
	}
	most, _ := group.Number("maxSize")
	switch {
	case sets("networkInterfaceId") && (most > 1 || group.Has(subnets)):
		return resource.Warn(s.path, "names a template with an existing network interface, which needs a maxSize of 1, and a zone instead of subnets")
	case sets("privateIpAddress", "privateIpAddresses", "ipv6Addresses", "ipv4Prefixes", "ipv6Prefixes") && most > 1:
		return resource.Warn(s.path, "names a template with fixed addresses, which only one instance can have")
	case sets("secondaryPrivateIpAddressCount"):
		return resource.Warn(s.path, "names a template with secondary private addresses, which a group does not assign")
	case len(items(s.data["securityGroups"])) > 0 && group.Has(subnets):
		return resource.Warn(s.path, "names a template with securityGroups by name, and outside the default VPC only securityGroupIds work")
	}
	return nil
}

func (s source) checkParameter(group resource.Values) []resource.Problem {
	refresh := group.Block(instanceRefresh.Name)
	switch {
	case !isParameter(s.data.Text("imageId")):
	case refresh.IsTrue(autoRollback):
		return resource.Reject(instanceRefresh.Name+"."+autoRollback, "cannot be used with a resolve:ssm: image: use the look-up aws:ssm:getParameter for the image")
	case refresh.IsTrue(skipMatching):
		return resource.Warn(instanceRefresh.Name+"."+skipMatching, "may have no effect with a resolve:ssm: image")
	case group.Has(mixedPolicy):
		return resource.Warn(s.path, "names a template with a resolve:ssm: image, which AWS may refuse in a %s", mixedPolicy)
	}
	return nil
}

// sees reports whether all that the group launches is written in the spec.
func sees(g *resource.Declared) bool {
	sources := sourcesOf(g)
	return len(sources) > 0 && !slices.ContainsFunc(sources, func(s source) bool { return s.data == nil || !resource.IsKnown(s.data["instanceMarketOptions"]) })
}

func checkCapacityType(g *resource.Declared) []resource.Problem {
	const name = "desiredCapacityType"
	if unit := g.Properties.Text(name); unit == "" || unit == "units" {
		return nil
	}
	if g.Properties.Has(launchConfiguration) || slices.ContainsFunc(sourcesOf(g), func(s source) bool { return s.lacks("instanceRequirements") }) {
		return resource.Reject(name, "needs instance types that are chosen by instanceRequirements")
	}
	return nil
}

func warnOfIdleSettings(g *resource.Declared) (problems []resource.Problem) {
	v := g.Properties
	if v.IsTrue("capacityRebalance") && !v.Has(mixedPolicy) && sees(g) && !slices.ContainsFunc(sourcesOf(g), source.requestsSpot) {
		problems = resource.Warn("capacityRebalance", "has no effect, as the group launches no Spot instances")
	}
	checks := v.Text("healthCheckType")
	// What names the group from another service, such as a deployment group, may register its instances itself.
	usedElsewhere := slices.ContainsFunc(g.LinkedBy, func(user *resource.Declared) bool { return !strings.HasPrefix(user.Type, "aws-native:autoscaling:") })
	if (strings.Contains(checks, "ELB") || strings.Contains(checks, "VPC_LATTICE")) && !usedElsewhere && !g.Imported &&
		!slices.ContainsFunc([]string{balancers, targetGroups, trafficSources}, v.Has) {
		problems = append(problems, resource.Warn("healthCheckType", "has no effect until a load balancer or target group is attached, and the spec lists none")...)
	}
	return problems
}
