package gcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	im "google.golang.org/api/config/v1"

	"github.com/specdrop/specdrop/shared/internal/lazy"
	"github.com/specdrop/specdrop/shared/resource"
)

const (
	stateActive = "ACTIVE"
	stateFailed = "FAILED"
	// stateSuspended may follow the recovery of a deleted project.
	stateSuspended = "SUSPENDED"
)

// unappliedNotes end the service account that is read back in a state where the resources may not be as the
// deployment says. It holds the settings all the same, so no spec would differ otherwise.
var unappliedNotes = map[string]string{
	stateFailed:    " (the latest operation failed)",
	stateSuspended: " (the deployment is suspended)",
}

func isUnapplied(d *im.Deployment) bool { return unappliedNotes[d.State] != "" }

// readsAsUnapplied is isUnapplied for the properties that were read back.
func readsAsUnapplied(live resource.Values) bool {
	account := live.Text("serviceAccount")
	return strings.HasSuffix(account, unappliedNotes[stateFailed]) || strings.HasSuffix(account, unappliedNotes[stateSuspended])
}

var validInfraName = lazy.Regexp(infraNamePattern)

// infraRemote is one deployment's address in the API.
type infraRemote struct {
	api   *im.ProjectsLocationsService
	place resource.Place
	name  string
}

func (k *infraDeployments) remote(place resource.Place, name string) (infraRemote, error) {
	if !validInfraName().MatchString(name) {
		return infraRemote{}, resource.Refuse(fmt.Errorf("a deployment's id is its name, which must be %s", infraNameInWords))
	}
	service, err := k.api()
	if err != nil {
		return infraRemote{}, err
	}
	return infraRemote{service.Projects.Locations, place, name}, nil
}

func (r infraRemote) parent() string {
	return "projects/" + r.place.Account + "/locations/" + r.place.Region
}

func (r infraRemote) fullName() string { return r.parent() + "/deployments/" + r.name }

// reading is a deployment as one reply showed it.
type reading struct {
	*im.Deployment
	// undeclared are the paths of the settings that no property can express.
	undeclared []string
}

// get is nil for a deployment that does not exist.
func (r infraRemote) get(ctx context.Context) (*reading, error) {
	var reply resource.Document
	d, err := complete(r.api.Deployments.Get(r.fullName()).Context(keepingReply(ctx, &reply)).Do())
	switch {
	case isNotFound(err), err == nil && d.State == "DELETED":
		return nil, nil
	case err != nil:
		return nil, classify("reading deployment "+r.name, err)
	}
	understood, err := resource.DocumentOf(d)
	return &reading{d, undeclaredIn(reply, understood, "")}, err
}

func isBusy(d *im.Deployment) bool {
	return slices.Contains([]string{"CREATING", "UPDATING", "DELETING"}, d.State)
}

func (k *infraDeployments) Observe(ctx context.Context, q resource.Query) ([]resource.Live, error) {
	var found []resource.Live
	for _, name := range namesIn(q) {
		r, err := k.remote(q.Place, name)
		if err != nil {
			return nil, err
		}
		d, err := r.get(ctx)
		if err != nil {
			return nil, err
		}
		if d == nil {
			continue
		}
		live, err := r.describe(ctx, d)
		if err != nil {
			return nil, err
		}
		found = append(found, live)
	}
	return found, nil
}

func (r infraRemote) describe(ctx context.Context, d *reading) (resource.Live, error) {
	applied, err := r.lastApplied(ctx, d.Deployment)
	if err != nil {
		return resource.Live{}, classifyExisting("reading the revisions of deployment "+r.name, err)
	}
	doc, err := resource.DocumentOf(d.Deployment)
	if err != nil {
		return resource.Live{}, err
	}
	doc["name"], doc["project"], doc["location"], doc["fullName"] = r.name, r.place.Account, r.place.Region, r.fullName()
	doc["importExistingResources"] = d.ImportExistingResources // Google leaves out false.
	if isUnapplied(d.Deployment) {
		doc["serviceAccount"] = d.ServiceAccount + unappliedNotes[d.State]
	}
	busy := isBusy(d.Deployment)
	live := resource.Live{ID: r.name, Name: r.name, CreatedAt: timeOf(d.CreateTime), Busy: busy, Incomplete: applied == nil && !busy, Undeclared: d.undeclared}
	live.Properties, live.Outputs = infraDeclaration.Decode(doc)
	live.Outputs["outputs"] = plainOutputs(applied) // Even if empty, so that it replaces earlier ones.
	return live, nil
}

// lastApplied is nil if no revision has succeeded.
func (r infraRemote) lastApplied(ctx context.Context, d *im.Deployment) (*im.Revision, error) {
	if d.State == stateActive && d.LatestRevision != "" {
		return complete(r.api.Deployments.Revisions.Get(d.LatestRevision).Context(ctx).Do())
	}
	revisions, err := r.revisions(ctx, d)
	if i := slices.IndexFunc(revisions, isApplied); i >= 0 {
		return revisions[i], err
	}
	return nil, err
}

func isApplied(revision *im.Revision) bool { return revision.State == "APPLIED" }

// revisions takes any deployment, and gives its newest revision first.
func (r infraRemote) revisions(ctx context.Context, d *im.Deployment) (all []*im.Revision, err error) {
	err = r.api.Deployments.Revisions.List(d.Name).Pages(ctx, func(page *im.ListRevisionsResponse) error {
		all = append(all, page.Revisions...)
		return checkReached(page.Unreachable)
	})
	if err == nil && len(all) == 0 && d.LatestRevision != "" && d.State != "DELETING" {
		err = listLacks("the latest revision")
	}
	slices.SortFunc(all, func(a, b *im.Revision) int { return timeOf(b.CreateTime).Compare(timeOf(a.CreateTime)) })
	return all, err
}

func checkReached(unreachable []string) error {
	if len(unreachable) > 0 {
		return fmt.Errorf("%s cannot be reached", unreachable[0])
	}
	return nil
}

// plainOutputs drops sensitive outputs here, so that nothing later can store or show one.
func plainOutputs(revision *im.Revision) map[string]any {
	outputs := map[string]any{}
	if revision == nil || revision.ApplyResults == nil {
		return outputs
	}
	for name, output := range revision.ApplyResults.Outputs {
		if !output.Sensitive && output.Value != nil {
			outputs[name] = asValue(output.Value)
		}
	}
	return outputs
}
