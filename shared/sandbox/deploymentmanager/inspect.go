package deploymentmanager

import "github.com/specdrop/specdrop/shared/sandbox/internal/core"

// Inspector reaches the present state directly: no call is logged, and no fault or lag applies.
type Inspector struct{ store *core.Store }

func Inspect(store *core.Store) Inspector { return Inspector{store} }

type Deployment struct {
	Project, Name, Description string
	Labels                     map[string]string
	// Manifest, Config and Imports belong to the last change that succeeded, and are empty without one.
	Manifest, Config string
	Imports          map[string]string
	// Resources are those that exist, by name.
	Resources []Resource
	Busy      bool
	InPreview bool
	// Errors are the messages of the latest operation, once it has failed.
	Errors []string
}

type Resource struct {
	Name, Type string
	// Properties are in YAML.
	Properties string
}

// Deployments are ordered by project and name.
func (in Inspector) Deployments() (all []Deployment) {
	in.store.View(func(tx *core.Tx) {
		for _, d := range liveDeployments(tx) {
			all = append(all, inspectDeployment(tx, d))
		}
	})
	return all
}

// Abandoned returns the resources that were let go with ABANDON and not deleted since.
func (in Inspector) Abandoned() (all []Resource) {
	in.store.View(func(tx *core.Tx) { all = abandoned.List(tx) })
	return all
}

func inspectDeployment(tx *core.Tx, d *deployment) Deployment {
	result := Deployment{
		Project: d.Project, Name: d.Name, Description: d.Applied.Description, Manifest: d.Applied.Manifest,
		Labels: map[string]string{}, Imports: map[string]string{}, Busy: d.Outcome != nil, InPreview: d.Preview != nil,
	}
	for _, l := range d.Applied.Labels {
		result.Labels[l.Key] = l.Value
	}
	if m, found := manifests.Get(tx, d.Project, d.Name, d.Applied.Manifest); found {
		result.Config = m.Target.Config.Content
		for _, imported := range m.Target.Imports {
			result.Imports[imported.Name] = imported.Content
		}
	}
	for _, r := range settled(d.Resources) {
		result.Resources = append(result.Resources, Resource{r.Name, r.Type, r.Properties})
	}
	if !result.Busy {
		for _, failure := range d.Operation.Errors {
			result.Errors = append(result.Errors, failure.Message)
		}
	}
	return result
}
