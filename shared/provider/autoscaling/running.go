package autoscaling

import (
	"cmp"
	"fmt"

	"github.com/specdrop/specdrop/shared/resource"
)

// launchedImage names the image if the spec has what the group launches from. Otherwise it names that.
func launchedImage(properties resource.Values, neighbour resource.Neighbour) string {
	if name := properties.Text(launchConfiguration); name != "" {
		return cmp.Or(neighbour(configuration.Type, name).Text("imageId"), name)
	}
	from := properties.Block(launchTemplate)
	if from == nil {
		from = properties.Block(mixedPolicy).Block(launchTemplate).Block(specification)
	}
	name, version := cmp.Or(from.Text(templateName), from.Text(templateID)), from.Text("version")
	if name == "" {
		return ""
	}
	own := neighbour(template.Type, name) // Its properties are those of its newest version.
	if image := own.Block("launchTemplateData").Text("imageId"); image != "" && (version == latest || version == own.Text(latestVersion)) {
		return image
	}
	return fmt.Sprintf("%s version %s", name, version)
}
