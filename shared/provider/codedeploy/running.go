package codedeploy

import (
	"cmp"
	"path"

	"github.com/specdrop/specdrop/shared/internal/text"
	"github.com/specdrop/specdrop/shared/resource"
)

// releaseName is short, as it has to fit in a table. `show` has the whole revision.
func releaseName(properties resource.Values, _ resource.Neighbour) string {
	const shortID = 8
	revision := properties.Block("revision")
	if s3 := revision.Block("s3Location"); s3 != nil {
		if version := cmp.Or(s3.Text("version"), s3.Text("eTag")); version != "" {
			return s3.Text("key") + "@" + text.Cut(version, shortID)
		}
		return s3.Text("key")
	}
	if commit := revision.Block("gitHubLocation"); commit != nil {
		return commit.Text("repository") + "@" + text.Cut(commit.Text("commitId"), shortID)
	}
	switch target := parseAppSpec(revision.Block("appSpecContent").Text("content")).Properties; {
	case target.TaskDefinition != "":
		return path.Base(target.TaskDefinition)
	case target.Move.To != "":
		return target.Move.Function + ":" + target.Move.To
	}
	return ""
}
