package inframanager

import (
	"cmp"
	"slices"
	"strings"
)

// tfVersions are those that the service runs, oldest first.
var tfVersions = []string{"1.2.3", "1.3.10", "1.4.7", tfVersion}

// terraform is the version that the deployment runs.
func (d *deployment) terraform() string { return cmp.Or(d.Terraform, tfVersion) }

// versionFor understands only a constraint that names one of tfVersions. Any other leaves the version as it is.
func (d *deployment) versionFor(constraint string) string {
	if named := strings.Trim(constraint, "= "); slices.Contains(tfVersions, named) {
		return named
	}
	return d.terraform()
}

// checkVersion lets a deployment go only to a later Terraform. The real error is not documented.
func (d *deployment) checkVersion(constraint string) *apiError {
	if wanted := d.versionFor(constraint); slices.Index(tfVersions, wanted) < slices.Index(tfVersions, d.terraform()) {
		return invalid("Terraform cannot be downgraded from %s to %s", d.terraform(), wanted)
	}
	return nil
}
