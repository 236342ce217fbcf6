package gcp

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

// configName is a digest, as a config has no name or version of its own. The engine has taken its secrets out.
func configName(properties resource.Values, _ resource.Neighbour) string {
	target := properties.Block("target")
	if !target.Block("config").Has("content") {
		return ""
	}
	content, _ := json.Marshal(target) // Values always marshal.
	sum := sha256.Sum256(content)
	return fmt.Sprintf("config %x", sum[:4])
}

func moduleName(properties resource.Values, _ resource.Neighbour) string {
	blueprint := properties.Block("terraformBlueprint")
	git := blueprint.Block("gitSource")
	repository := git.Text("repo")[strings.LastIndex(git.Text("repo"), "/")+1:] // What comes before may hold a password.
	return cmp.Or(blueprint.Text("gcsSource"), strings.Trim(repository+"@"+git.Text("ref"), "@"))
}
