package gcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	im "google.golang.org/api/config/v1"

	"github.com/specdrop/specdrop/shared/internal/lazy"
	"github.com/specdrop/specdrop/shared/resource"
)

// infraDeployments is the kind for Infrastructure Manager. Every write runs Terraform, so none is sent idly.
type infraDeployments struct {
	*cloud
	commandedRolls
	api func() (*im.Service, error)
}

var _ interface {
	resource.Follower
	resource.Destroyer
	resource.Roller
	resource.Vetter
} = (*infraDeployments)(nil)

func newInfraDeployments(c *cloud) *infraDeployments {
	return &infraDeployments{cloud: c, api: lazyService(c, "https://config.googleapis.com/", im.NewService)}
}

func (*infraDeployments) Declaration() *resource.Declaration { return infraDeclaration }

var validLocation = lazy.Regexp(locationPattern)

func (k *infraDeployments) Locate(ctx context.Context, config resource.Config, properties resource.Values) (resource.Place, error) {
	place, err := k.cloud.Locate(ctx, config, properties)
	place.Region = properties.Text("location")
	switch {
	case err != nil:
		return resource.Place{}, err
	case !resource.IsKnown(properties["location"]):
		return resource.Place{}, resource.Refuse(errors.New("location cannot come from a resource that does not exist yet"))
	case !validLocation().MatchString(place.Region):
		return resource.Place{}, resource.Refuse(fmt.Errorf("the location must be %s", locationInWords))
	}
	return place, nil
}

func infraBody(doc resource.Document) (*im.Deployment, error) {
	for _, inURL := range []string{"name", "project", "location"} {
		delete(doc, inURL)
	}
	var body im.Deployment
	return &body, doc.Fill(&body)
}

func (k *infraDeployments) Create(ctx context.Context, place resource.Place, properties resource.Values) (resource.Result, error) {
	if err := checkBeforeSending(infraDeclaration, properties); err != nil {
		return resource.Result{}, err
	}
	r, err := k.remote(place, properties.Text("name"))
	if err != nil {
		return resource.Result{}, err
	}
	body, err := infraBody(infraDeclaration.Encode(properties))
	if err != nil {
		return resource.Result{}, err
	}
	op, err := complete(r.api.Deployments.Create(r.parent(), body).DeploymentId(r.name).RequestId(resource.WriteID(ctx)).Context(ctx).Do())
	if err != nil {
		return resource.Result{}, classify("creating deployment "+r.name, err)
	}
	return resource.Result{ID: r.name, Operation: op.Name}, nil
}

// Update also completes a failed create. Deleting and creating again would destroy what was only imported.
func (k *infraDeployments) Update(ctx context.Context, u resource.Update) (resource.Result, error) {
	r, now, err := k.readIdle(ctx, u.Ref)
	if err != nil {
		return resource.Result{}, err
	}
	live, err := r.describe(ctx, now)
	if err != nil {
		return resource.Result{}, resource.BeforeWrite(err)
	}
	// A repeat sends only what has still not landed, or what marks a failure or a suspension.
	outstanding := slices.DeleteFunc(infraDeclaration.Diff(u.Properties, u.Previous, live.Properties), func(c resource.Change) bool {
		_, asked := u.Change(c.Name)
		return !asked && (!isUnapplied(now.Deployment) || c.Name != "serviceAccount")
	})
	if u.Changes = outstanding; len(outstanding) == 0 {
		return resource.Result{Outputs: live.Outputs}, nil
	}
	body, err := infraBody(infraDeclaration.Replacements(u))
	if err != nil {
		return resource.Result{}, err
	}
	var mask []string
	for _, change := range u.Changes {
		mask = append(mask, change.Name)
	}
	if isUnapplied(now.Deployment) && body.TerraformBlueprint == nil { // So that Terraform surely runs again.
		body.TerraformBlueprint, mask = now.TerraformBlueprint, append(mask, blueprintField)
	}
	operation, err := r.patch(ctx, now, body, mask, resource.WriteID(ctx))
	return resource.Result{Operation: operation}, err
}

// patch clears what the mask names and the body omits. Without a mask, Google would overwrite every field.
func (r infraRemote) patch(ctx context.Context, now *reading, body *im.Deployment, mask []string, requestID string) (operation string, err error) {
	if err := r.checkUnlocked(ctx, now); err != nil {
		return "", err
	}
	op, err := complete(r.api.Deployments.Patch(r.fullName(), body).UpdateMask(strings.Join(mask, ",")).RequestId(requestID).Context(ctx).Do())
	if err != nil {
		return "", r.classifyWrite(ctx, "updating deployment "+r.name, err)
	}
	return op.Name, nil
}

func (k *infraDeployments) Delete(ctx context.Context, ref resource.Ref) (resource.Result, error) {
	r, err := k.remote(ref.Place, cmp.Or(ref.ID, ref.Name))
	if err != nil {
		return resource.Result{}, err
	}
	now, err := r.get(ctx)
	if err == nil && now != nil {
		err = r.checkFree(ctx, now)
	}
	if err != nil {
		return resource.Result{}, resource.BeforeWrite(err)
	}
	policy, err := r.safeDeletePolicy(ctx, now, ref.Properties)
	if err != nil {
		return resource.Result{}, resource.BeforeWrite(err)
	}
	// It is sent even if the read found nothing, as reads can lag. Force takes the revisions with it.
	op, err := complete(r.api.Deployments.Delete(r.fullName()).Force(true).DeletePolicy(policy).RequestId(resource.WriteID(ctx)).Context(ctx).Do())
	switch {
	case isNotFound(err):
		return resource.Result{}, nil
	case err != nil:
		return resource.Result{}, r.classifyWrite(ctx, "deleting deployment "+r.name, err)
	}
	return resource.Result{Operation: op.Name}, nil
}

// readIdle gives a deployment that is about to be written to, or a fault that waits for its operation to end.
func (k *infraDeployments) readIdle(ctx context.Context, ref resource.Ref) (infraRemote, *reading, error) {
	r, err := k.remote(ref.Place, cmp.Or(ref.ID, ref.Name))
	if err != nil {
		return r, nil, err
	}
	now, err := r.get(ctx)
	switch {
	case err != nil:
		return r, nil, resource.BeforeWrite(err)
	case now == nil:
		return r, nil, resource.Postpone(fmt.Errorf("deployment %s does not exist", r.name), readLag)
	}
	return r, now, r.checkIdle(now)
}

func (r infraRemote) checkIdle(d *reading) error {
	if !isBusy(d.Deployment) {
		return nil
	}
	return resource.Postpone(fmt.Errorf("deployment %s is busy %s", r.name, strings.ToLower(d.State)), 0)
}

// checkUnlocked waits for whoever is editing the Terraform state. Taking their lock away could corrupt it.
func (r infraRemote) checkUnlocked(ctx context.Context, d *reading) error {
	if !slices.Contains([]string{"LOCKING", "LOCKED", "UNLOCKING", "UNLOCK_FAILED"}, d.LockState) {
		return nil
	}
	holder := ""
	// Reading the lock takes a permission that specdrop can do without.
	if lock, err := r.api.Deployments.ExportLock(r.fullName()).Context(ctx).Do(); err == nil && lock.Who != "" {
		holder = " by " + lock.Who
	}
	return resource.Postpone(fmt.Errorf("deployment %s is locked%s, and specdrop waits until it is unlocked", r.name, holder), 0)
}

func (r infraRemote) checkFree(ctx context.Context, d *reading) error {
	if err := r.checkIdle(d); err != nil {
		return err
	}
	return r.checkUnlocked(ctx, d)
}

// classifyWrite looks again after a refusal, since Google does not document the errors for a lock or a rival operation.
func (r infraRemote) classifyWrite(ctx context.Context, doing string, err error) error {
	fault := classifyExisting(doing, err)
	if resource.Classify(fault).Class == resource.Refused {
		if now, _ := r.get(ctx); now != nil {
			return cmp.Or(r.checkFree(ctx, now), fault)
		}
	}
	return fault
}
