package gcp

import (
	"github.com/specdrop/specdrop/shared/resource"
)

const (
	infraNamePattern = `^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$`
	infraNameInWords = "1 to 40 lower-case letters, digits and hyphens, starting with a letter and not ending with a hyphen"
	locationPattern  = `^[a-z]+(-[a-z]+)+[0-9]+$`
	locationInWords  = "a Google Cloud region, such as europe-west1"

	maxInputs = 50
)

// inputValue saves a spec from wrapping each value in a block, as the API does.
var inputValue = resource.Codec{
	ToAPI:   func(value any) any { return map[string]any{"inputValue": value} },
	FromAPI: func(value any) any { return resource.AsValues(value)["inputValue"] },
}

var infraDeclaration = &resource.Declaration{
	Type:         "specdrop:inframanager:Deployment",
	Help:         "An Infrastructure Manager deployment: a Terraform module that Google applies, and whose state Google keeps.",
	IDHelp:       "The deployment's name, without its project and location.",
	ReadsEach:    true,
	NameProperty: "name",
	Rules:        []resource.Rule{checkLabelKeys, checkArtifacts, checkExternalValues, warnOfRetiredTerraform},
	Runs:         moduleName,
	Properties: []resource.Property{
		// A derived name could be longer than this service allows.
		resource.String("name", "The deployment's name, unique in its project and location.").
			Is(resource.Required|resource.Fixed).Matching(infraNamePattern, infraNameInWords).Like("web", "shop"),
		projectProperty,
		resource.String("location", "The region that runs Terraform and keeps its state.").
			Is(resource.Required|resource.Placing).Matching(locationPattern, locationInWords).Like("europe-west1"),
		resource.String("serviceAccount", "The account that Terraform acts as.").Is(resource.Required).Grants(resource.ServiceAccount).
			Matching(`^projects/[^/]+/serviceAccounts/[^/\s]+$`, "of the form projects/PROJECT/serviceAccounts/EMAIL").
			Like("projects/shop-prod/serviceAccounts/infra@shop-prod.iam.gserviceaccount.com", "projects/shop-prod/serviceAccounts/ci@shop-prod.iam.gserviceaccount.com"),
		resource.Object("terraformBlueprint", "The root module and its inputs. A change counts as destructive, because what Terraform will do is not known.",
			resource.String("gcsSource", "A folder or zip file in Cloud Storage. Add #GENERATION to pin a zip file.").
				Matching(`^gs://[^/\s]+(/.*)?$`, "of the form gs://BUCKET/OBJECT").Like("gs://shop-modules/web.zip#1", "gs://shop-modules/web"),
			resource.Object("gitSource", "A Git repository. A private one must be connected to Cloud Build.",
				resource.String("repo", "The repository's URL.").Is(resource.Required).Like("https://git.example.com/shop/modules.git"),
				resource.String("directory", "The module's folder in the repository.").Via(blankIsAbsent).Like("web", "network"),
				resource.String("ref", "A branch, tag or commit. Only a full commit id pins the source.").Via(blankIsAbsent).Like("main", "v2"),
			),
			resource.Map(resource.JSON("inputValues", "The module's variables, by name.").Via(inputValue)),
			resource.Map(resource.Object("externalValues", "Variables that Google takes from the outputs of other deployments, by name.",
				resource.String("deployment", "The other deployment's fullName.").At("deploymentSource.deployment").Is(resource.Required).Grants(resource.ProjectMember).
					Matching(`^projects/[^/]+/locations/[^/]+/deployments/[^/]+$`, "of the form projects/PROJECT/locations/LOCATION/deployments/NAME").
					Like("projects/shop-prod/locations/europe-west1/deployments/network"),
				resource.String("outputName", "The name of its output.").At("deploymentSource.outputName").Is(resource.Required).Like("source"),
			)),
		).Is(resource.Required|resource.Build).Obeying(resource.Exclusive("gcsSource", "gitSource"), checkBlueprint),
		resource.Map(resource.String("labels", "The deployment's labels. Once set, these are all of them.").
			Matching(`^[-_\p{Ll}\p{Lo}\p{N}]{0,63}$`, "at most 63 lower-case letters, digits, hyphens and underscores").Like("shop", "blue", "")).AtMost(64),
		resource.Map(resource.String("annotations", "Free text, by key. Once set, these are all of them.")),
		resource.String("artifactsGcsBucket", "Where Google puts logs and artifacts. By default it makes a bucket.").
			Is(resource.Fixed).Matching(`^gs://[^/\s]+(/.*)?$`, "of the form gs://BUCKET/FOLDER").Like("gs://shop-artifacts/web"),
		resource.Bool("importExistingResources", "Takes over a resource that exists already instead of failing, for the types that allow it. Keep it set while an older deployment holds the same resources: only then are they spared when that one is deleted.").Or(false),
		resource.String("quotaValidation", "Checks quotas before applying: ENABLED warns, and ENFORCED fails.").OneOf("ENABLED", "ENFORCED"),
		resource.String("tfVersionConstraint", "The Terraform version to use, such as =1.5.7. Google does not let a deployment go back to an earlier one.").Via(blankIsAbsent).Like("=1.5.7", ">=1.2.3"),
		resource.String("workerPool", "The Cloud Build worker pool that runs Terraform.").Grants(resource.ProjectMember).
			Matching(`^projects/[^/]+/locations/[^/]+/workerPools/[^/]+$`, "of the form projects/PROJECT/locations/LOCATION/workerPools/NAME").
			Like("projects/shop-prod/locations/europe-west1/workerPools/private"),
		resource.Object("providerConfig", "Where Terraform's providers come from.",
			resource.String("sourceType", "SERVICE_MAINTAINED uses the ones that the service maintains.").Is(resource.Required).OneOf("SERVICE_MAINTAINED"),
		),
		resource.String("deletePolicy", "What happens to the resources when the deployment is deleted: DELETE, the default, or ABANDON to leave them running. It has no effect on updates.").
			Is(resource.Local).OneOf(deletePolicies...),
	},
	Outputs: []resource.Property{
		resource.String("fullName", "The name with its project and location, as Google's API takes it."),
		resource.String("latestRevision", "The full name of the newest revision.").Is(resource.Volatile),
		resource.String("tfVersion", "The Terraform version in use.").Is(resource.Volatile),
		resource.Map(resource.JSON("outputs", "The outputs of the last revision that was applied, by name. Sensitive ones are left out.")).Is(resource.Volatile),
	},
}
