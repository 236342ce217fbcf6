package gcp

import (
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/internal/lazy"
	"github.com/specdrop/specdrop/shared/resource"
)

func checkBlueprint(blueprint resource.Values) (problems []resource.Problem) {
	inputs, external := blueprint.Block("inputValues"), blueprint.Block("externalValues")
	switch {
	case !blueprint.Has("gcsSource") && !blueprint.Has("gitSource"):
		return resource.Reject("", "needs gcsSource or gitSource")
	case len(inputs)+len(external) > maxInputs:
		return resource.Reject("", "has %d variables, and Infrastructure Manager takes at most %d", len(inputs)+len(external), maxInputs)
	}
	if source := blueprint.Text("gcsSource"); pinnedObject().MatchString(source) && !strings.Contains(source, ".zip#") {
		problems = resource.Warn("gcsSource", "has a #GENERATION, which Google takes only for a zip file")
	}
	for _, name := range slices.Sorted(maps.Keys(external)) {
		if inputs.Has(name) {
			problems = append(problems, resource.Problem{
				Path: []string{"externalValues", name}, Message: "is in inputValues too, and Google does not say which counts", Warning: true,
			})
		}
	}
	return problems
}

var validLabelKey = lazy.Regexp(`^[\p{Ll}\p{Lo}][-_\p{Ll}\p{Lo}\p{N}]{0,62}$`)

func checkLabelKeys(properties resource.Values) (problems []resource.Problem) {
	for _, key := range slices.Sorted(maps.Keys(properties.Block("labels"))) {
		if !validLabelKey().MatchString(key) {
			problems = append(problems, resource.Problem{
				Path: []string{"labels", key}, Message: "must have a name of 1 to 63 lower-case letters, digits, hyphens and underscores that starts with a letter",
			})
		}
	}
	return problems
}

func checkArtifacts(properties resource.Values) []resource.Problem {
	bucket, source := properties.Text("artifactsGcsBucket"), properties.Block(blueprintField).Text("gcsSource")
	if source != "" && strings.HasPrefix(bucket+"/", strings.TrimSuffix(source, "/")+"/") {
		return resource.Reject("artifactsGcsBucket", "cannot lie within terraformBlueprint.gcsSource")
	}
	return nil
}

var deploymentName = lazy.Regexp(`^projects/([^/]+)/locations/([^/]+)/deployments/([^/]+)$`)

// checkExternalValues holds each source to the deployment's own project and location.
func checkExternalValues(properties resource.Values) (problems []resource.Problem) {
	external := properties.Block(blueprintField).Block("externalValues")
	project, location := properties.Text("project"), properties.Text("location")
	// A project has an id and a number, which cannot be compared offline.
	isID := func(project string) bool { return strings.Trim(project, "0123456789") != "" }
	for _, name := range slices.Sorted(maps.Keys(external)) {
		source := deploymentName().FindStringSubmatch(external.Block(name).Text("deployment"))
		problem := resource.Problem{Path: []string{blueprintField, "externalValues", name, "deployment"}}
		switch {
		case source == nil:
			continue
		case location != "" && source[2] != location:
			problem.Message = "must be in this deployment's location"
		case isID(project) && isID(source[1]) && source[1] != project:
			problem.Message = "must be in this deployment's project"
		case source[3] == properties.Text("name"):
			problem.Message, problem.Warning = "is this deployment itself, which has no outputs before its first revision", true
		default:
			continue
		}
		problems = append(problems, problem)
	}
	return problems
}

var retiredTerraform = lazy.Regexp(`^\s*=?\s*(0\.\d+|1\.[0-2])\.\d+\s*$`)

func warnOfRetiredTerraform(properties resource.Values) []resource.Problem {
	if retiredTerraform().MatchString(properties.Text("tfVersionConstraint")) {
		return resource.Warn("tfVersionConstraint", "asks for a Terraform before 1.3, for which Google's support ended on 2026-02-08")
	}
	return nil
}
