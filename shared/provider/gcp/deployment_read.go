package gcp

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	dm "google.golang.org/api/deploymentmanager/v2"

	"github.com/specdrop/specdrop/shared/internal/lazy"
	"github.com/specdrop/specdrop/shared/resource"
)

// failedNote ends the config that is read back after a failed change. No config
// is then wholly in force, so every spec must differ, even the last good one.
const failedNote = "\n# The latest operation failed, so this config may be only partly in force.\n"

var validName = lazy.Regexp(namePattern)

// Observe asks for each deployment by name: a list would not hold their configs.
func (k *deployments) Observe(ctx context.Context, q resource.Query) ([]resource.Live, error) {
	var found []resource.Live
	for _, name := range namesIn(q) {
		r, err := k.remote(q.Place, name)
		if err != nil {
			return nil, err
		}
		deployment, err := r.get(ctx)
		if isNotFound(err) {
			continue
		}
		if err != nil {
			return nil, classify("reading deployment "+name, err)
		}
		s, err := r.inspect(ctx, deployment)
		if err != nil {
			return nil, err
		}
		found = append(found, s.live)
	}
	return found, nil
}

// remote is one deployment's address in the API.
type remote struct {
	api           *dm.Service
	project, name string
}

func (k *deployments) remote(place resource.Place, name string) (remote, error) {
	if !validName().MatchString(name) {
		return remote{}, resource.Refuse(fmt.Errorf("a deployment's id is its name, which must be %s", nameInWords))
	}
	api, err := k.api()
	return remote{api, place.Account, name}, err
}

func (r remote) get(ctx context.Context) (*dm.Deployment, error) {
	return complete(r.api.Deployments.Get(r.project, r.name).Context(ctx).Do())
}

// read gives a deployment that should exist.
func (k *deployments) read(ctx context.Context, ref resource.Ref) (remote, *dm.Deployment, error) {
	r, err := k.remote(ref.Place, cmp.Or(ref.ID, ref.Name))
	if err != nil {
		return r, nil, err
	}
	deployment, err := r.get(ctx)
	if err != nil {
		return r, nil, classifyExisting("reading deployment "+r.name, err)
	}
	return r, deployment, nil
}

// snapshot is a deployment as it is now.
type snapshot struct {
	*dm.Deployment
	// resources are listed only while a change is pending.
	resources                []*dm.Resource
	busy, previewing, failed bool
	// applied is the last manifest that succeeded, if any. shown is the pending one, or else the same.
	applied, shown *dm.Manifest
	live           resource.Live
}

func (r remote) inspect(ctx context.Context, deployment *dm.Deployment) (*snapshot, error) {
	op := deployment.Operation
	s := &snapshot{Deployment: deployment, busy: op != nil && op.Status != statusDone}
	broke := op != nil && failure(op) != ""
	if s.Update != nil || broke {
		var err error
		if s.resources, err = r.listResources(ctx, deployment); err != nil {
			return nil, classifyExisting("listing the resources of deployment "+r.name, err)
		}
	}
	// A preview that changes no resource shows only in its operation.
	s.previewing = s.Update != nil && op != nil && op.OperationType == "preview" && !broke ||
		slices.ContainsFunc(s.resources, func(r *dm.Resource) bool { return r.Update != nil && r.Update.State == "IN_PREVIEW" })
	s.failed = !s.busy && (broke || s.Update != nil && !s.previewing)

	var err error
	if s.applied, err = r.manifest(ctx, s.Manifest); err != nil {
		return nil, classifyExisting("reading the manifest of deployment "+r.name, err)
	}
	if s.applied != nil && s.applied.Config == nil {
		return nil, fmt.Errorf("reading the manifest of deployment %s: %w", r.name, errPartialReply)
	}
	s.shown = s.applied
	if link := s.pendingManifest(); link != "" {
		pending, err := r.manifest(ctx, link)
		if err == nil {
			s.shown = pending
		} else if !s.busy || !isNotFound(err) { // A running operation may not have written it yet.
			return nil, classifyExisting("reading the pending manifest of deployment "+r.name, err)
		}
	}
	s.live, err = s.describe(r.project)
	return s, err
}

// manifest is nil for an empty link.
func (r remote) manifest(ctx context.Context, link string) (*dm.Manifest, error) {
	if link == "" {
		return nil, nil
	}
	return complete(r.api.Manifests.Get(r.project, r.name, path.Base(link)).Context(ctx).Do())
}

// pendingManifest links to the change in hand, unless that failed before it reached any resource.
func (s *snapshot) pendingManifest() string {
	if s.Update == nil {
		return ""
	}
	reached := func(r *dm.Resource) bool { return r.Update != nil || r.Manifest == s.Update.Manifest }
	if s.failed && !slices.ContainsFunc(s.resources, reached) {
		return ""
	}
	return s.Update.Manifest
}

// describe takes the target from the shown manifest, and outputs from the applied one.
func (s *snapshot) describe(project string) (resource.Live, error) {
	view, applied, shown := *s.Deployment, s.applied, s.shown
	if s.Update != nil && !s.failed {
		view.Description, view.Labels = s.Update.Description, nil
		for _, label := range s.Update.Labels {
			view.Labels = append(view.Labels, &dm.DeploymentLabelEntry{Key: label.Key, Value: label.Value})
		}
	}
	if shown != nil && shown.Config != nil {
		view.Target = &dm.TargetConfiguration{Config: &dm.ConfigFile{Content: shown.Config.Content}, Imports: shown.Imports}
		if s.failed {
			view.Target.Config.Content += failedNote
		}
	}
	doc, err := resource.DocumentOf(&view)
	if err != nil {
		return resource.Live{}, err
	}
	doc["project"], doc["preview"], doc["pendingResources"] = project, s.previewing, s.pendingResources()
	if applied != nil {
		if doc["outputs"], err = layoutOutputs(applied.Layout); err != nil {
			return resource.Live{}, err
		}
	}
	live := resource.Live{ID: s.Name, Name: s.Name, CreatedAt: timeOf(s.InsertTime), Busy: s.busy, Incomplete: s.Manifest == "" && !s.busy && !s.previewing}
	live.Properties, live.Outputs = deploymentDeclaration.Decode(doc)
	// Even if empty, so that they replace earlier ones.
	live.Outputs = resource.Values{"outputs": map[string]any{}, "pendingResources": []any{}}.With(live.Outputs)
	return live, nil
}

func (s *snapshot) pendingResources() []any {
	var list []any
	for _, r := range s.resources {
		// A running operation may create the resource at any moment, unless it only makes or cancels a preview.
		item := map[string]any{"name": r.Name, "type": r.Type, "exists": exists(r) || s.busy && !s.previewing}
		if r.Update != nil {
			item["intent"] = r.Update.Intent
		}
		list = append(list, item)
	}
	return list
}
