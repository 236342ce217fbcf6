package gcp

import (
	"slices"

	"github.com/specdrop/specdrop/shared/internal/lazy"
	"github.com/specdrop/specdrop/shared/resource"
)

const blueprintField = "terraformBlueprint"

// Destroys cannot know what Terraform will do: only a preview tells, and that is a write.
// So an update is safe only if Terraform gets exactly what it had before.
func (*infraDeployments) Destroys(u resource.Update) []string {
	destroyed := terraformMayDestroy(u)
	// The blueprint is sent again after a failure or a suspension, changed or not.
	if _, changed := u.Change(blueprintField); changed || readsAsUnapplied(u.Live.Properties) {
		for _, path := range inBlueprint(u.Live.Undeclared) {
			destroyed = append(destroyed, "its setting "+path+", which a spec cannot express")
		}
	}
	return destroyed
}

func terraformMayDestroy(u resource.Update) []string {
	wanted := resource.Values{blueprintField: u.Properties[blueprintField]}
	_, sent := u.Change(blueprintField)
	// After a failure the deployment holds the new blueprint, but its resources may not.
	unfinished := slices.ContainsFunc(u.Previous, func(was resource.Values) bool {
		return !infraDeclaration.Same(wanted, resource.Values{blueprintField: was[blueprintField]})
	})
	switch {
	case sent || unfinished:
		return []string{"possibly some of its resources, as Terraform's source or inputs change"}
	case !u.Live.Incomplete && !isPinned(u.Live.Properties.Block(blueprintField)):
		return []string{"possibly some of its resources, as Terraform runs again on a source or external value that is not pinned"}
	}
	return nil
}

var (
	pinnedObject = lazy.Regexp(`#[0-9]+$`)
	fullCommitID = lazy.Regexp(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
)

func isPinned(blueprint resource.Values) bool {
	return !blueprint.Has("externalValues") &&
		(pinnedObject().MatchString(blueprint.Text("gcsSource")) || fullCommitID().MatchString(blueprint.Block("gitSource").Text("ref")))
}
