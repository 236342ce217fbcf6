package gcp

import (
	"strconv"

	"github.com/specdrop/specdrop/shared/resource"
)

const (
	createOrAcquire = "CREATE_OR_ACQUIRE"
	acquire         = "ACQUIRE"
	destroy         = "DELETE"
	abandon         = "ABANDON"

	maxTargetBytes = 1 << 20

	nameShape   = `[a-z]([-a-z0-9]{0,61}[a-z0-9])?`
	namePattern = `^` + nameShape + `$`
	nameInWords = "1 to 63 lower-case letters, digits and hyphens, starting with a letter and not ending with a hyphen"
)

var (
	createPolicies = []string{createOrAcquire, acquire}
	deletePolicies = []string{destroy, abandon}
)

// blankIsAbsent is for text that Google leaves out of a reply when it is empty.
var blankIsAbsent = resource.Codec{
	ToAPI: func(value any) any { return value },
	FromAPI: func(value any) any {
		if value == "" {
			return nil
		}
		return value
	},
}

var deploymentDeclaration = &resource.Declaration{
	Type:         "gcp:deploymentmanager:Deployment",
	Help:         "A Deployment Manager deployment. The service is closed to new users, and shuts down after 2027-06-30.",
	IDHelp:       "The deployment's name.",
	ReadsEach:    true,
	NameProperty: "name",
	Gather:       gatherImports,
	Rules:        []resource.Rule{warnOfShutdown, distinct("labels", "key")},
	Runs:         configName,
	Properties: []resource.Property{
		resource.String("name", "The deployment's name, unique in its project.").
			Is(resource.Fixed).Matching(namePattern, nameInWords).Like("web", "network"),
		projectProperty,
		resource.String("description", "Free text.").Via(blankIsAbsent).Like("Front end", "Back end"),
		resource.List(resource.Object("labels", "The deployment's labels. Once set, this is the whole list.",
			resource.String("key", "The label's name.").Is(resource.Required).Matching(namePattern, nameInWords).Like("team", "stage"),
			resource.String("value", "The label's value.").Via(blankIsAbsent).
				Matching(`^(`+nameShape+`)?$`, "empty, or "+nameInWords).Like("shop", "blue"),
		)).Is(resource.Unordered),
		resource.Object("target", "What to deploy: at most 1 MB in all.",
			resource.Object("config", "The root config.",
				resource.String("content", "The config, in YAML. Its imports are read from the spec's files/ unless target.imports holds them.").
					Is(resource.Required).Like(sampleConfig("US"), sampleConfig("EU")),
			).Is(resource.Required),
			resource.List(resource.Object("imports", "Templates and other files that the config uses.",
				resource.String("name", "The name that the config knows the file by.").Is(resource.Required).Like("vm.jinja", "boot.sh"),
				resource.String("content", "The file's text.").Via(blankIsAbsent).Like("resources: []\n", "# empty\n"),
			)).Is(resource.Unordered),
		).Is(resource.Required|resource.Build).Obeying(checkSize, checkConfig, warnOfPlaceholder, distinct("imports", "name")).Yielding(onlyRedacted),
		resource.Bool("preview", "Only previews the target, and lists the outcome in pendingResources. Turning it off commits the preview.").Or(false),
		resource.String("createPolicy", "CREATE_OR_ACQUIRE, the default, makes a new resource or takes over one of the same name. ACQUIRE only takes over.").
			Is(resource.Local).OneOf(createPolicies...),
		resource.String("deletePolicy", "What happens to a resource that leaves the config, or whose deployment is deleted: DELETE, the default, or ABANDON to leave it running.").
			Is(resource.Local).OneOf(deletePolicies...),
	},
	Outputs: []resource.Property{
		resource.String("deploymentId", "Google's numeric id, as text.").At("id"),
		resource.String("manifest", "The URL of the last manifest that was applied in full.").Is(resource.Volatile),
		resource.String("selfLink", "The deployment's URL."),
		resource.Map(resource.JSON("outputs", "The config's outputs, by name.")).Is(resource.Volatile),
		resource.List(resource.Object("pendingResources", "The deployment's resources, while a change is previewed, running or failed.",
			resource.String("name", "The resource's name."),
			resource.String("type", "The resource's type."),
			resource.String("intent", "What the change has yet to do to it, such as UPDATE or DELETE."),
			resource.Bool("exists", "False if it has not been created."),
		)).Is(resource.Volatile),
	},
}

func sampleConfig(location string) string {
	return "resources:\n- name: assets\n  type: storage.v1.bucket\n  properties: {location: " + location + "}\n"
}

func warnOfShutdown(resource.Values) []resource.Problem {
	return resource.Warn("", "uses Deployment Manager, which is closed to new users and shuts down after 2027-06-30")
}

// distinct allows each value of a field once in a list.
func distinct(list, field string) resource.Rule {
	return func(v resource.Values) (problems []resource.Problem) {
		first := map[string]int{}
		for i, item := range v.Blocks(list) {
			text, known := item.String(field)
			if earlier, repeated := first[text]; known && repeated {
				problems = append(problems, resource.Reject(list+"."+strconv.Itoa(i)+"."+field, "is the same as that of item %d", earlier)...)
			} else if known {
				first[text] = i
			}
		}
		return problems
	}
}

func checkSize(target resource.Values) []resource.Problem {
	if size := targetBytes(target); size > maxTargetBytes {
		return resource.Reject("", "holds %d bytes of config and imports, and Deployment Manager takes at most 1 MB (%d)", size, maxTargetBytes)
	}
	return nil
}

func targetBytes(target resource.Values) int {
	size := len(target.Block("config").Text("content"))
	for _, file := range target.Blocks("imports") {
		size += len(file.Text("content"))
	}
	return size
}
