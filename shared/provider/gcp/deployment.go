package gcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	dm "google.golang.org/api/deploymentmanager/v2"

	"github.com/specdrop/specdrop/shared/resource"
)

// deployments is the kind for Deployment Manager. A project may make only
// 1,000 writes a day, so it reads first wherever that can save one.
type deployments struct {
	*cloud
	commandedRolls
	api func() (*dm.Service, error)
}

var _ interface {
	resource.Follower
	resource.Destroyer
	resource.Roller
} = (*deployments)(nil)

func newDeployments(c *cloud) *deployments {
	return &deployments{cloud: c, api: lazyService(c, "https://deploymentmanager.googleapis.com/", dm.NewService)}
}

func (*deployments) Declaration() *resource.Declaration { return deploymentDeclaration }

func createPolicy(v resource.Values) string { return cmp.Or(v.Text("createPolicy"), createOrAcquire) }
func deletePolicy(v resource.Values) string { return cmp.Or(v.Text("deletePolicy"), destroy) }

func requestBody(properties resource.Values) (*dm.Deployment, error) {
	if err := checkBeforeSending(deploymentDeclaration, properties); err != nil {
		return nil, err
	}
	if err := refusePlaceholder(configText(properties)); err != nil {
		return nil, err
	}
	doc := deploymentDeclaration.Encode(properties)
	delete(doc, "project") // These two travel in the URL.
	delete(doc, "preview")
	var body dm.Deployment
	if err := doc.Fill(&body); err != nil {
		return nil, err
	}
	body.Target = keepingEmptyFiles(body.Target)
	return &body, nil
}

// keepingEmptyFiles is for the likes of __init__.py.
func keepingEmptyFiles(target *dm.TargetConfiguration) *dm.TargetConfiguration {
	for _, file := range target.Imports {
		file.ForceSendFields = []string{"Content"}
	}
	return target
}

func (k *deployments) Create(ctx context.Context, place resource.Place, properties resource.Values) (resource.Result, error) {
	body, err := requestBody(properties)
	if err != nil {
		return resource.Result{}, err
	}
	r, err := k.remote(place, body.Name)
	if err != nil {
		return resource.Result{}, err
	}
	op, err := complete(r.api.Deployments.Insert(r.project, body).
		CreatePolicy(createPolicy(properties)).Preview(properties.IsTrue("preview")).Context(ctx).Do())
	if err != nil {
		return resource.Result{}, classify("creating deployment "+r.name, err)
	}
	return resource.Result{ID: r.name, Operation: op.Name}, nil
}

// Update also completes a failed create. Deleting and creating again would
// destroy what the deployment had only acquired.
func (k *deployments) Update(ctx context.Context, u resource.Update) (resource.Result, error) {
	if err := checkBeforeSending(deploymentDeclaration, u.Properties); err != nil {
		return resource.Result{}, err
	}
	r, deployment, err := k.read(ctx, u.Ref)
	if err != nil {
		return resource.Result{}, resource.BeforeWrite(err)
	}
	now, err := r.inspect(ctx, deployment)
	if err != nil {
		return resource.Result{}, resource.BeforeWrite(err)
	}
	want := wanted(u, now.live.Properties).With(resource.Values{"name": r.name})

	if onlyRedacted(want, now.live.Properties, targetEdited(u)) {
		now.live.Properties["target"] = asRead(want)["target"]
	}

	next := now.nextStep(want)
	if (next == send || next == commitPreview) && len(k.Destroys(u)) > 0 {
		if err := r.checkDropped(ctx, now, want); err != nil {
			return resource.Result{}, resource.BeforeWrite(err)
		}
	}

	var op *dm.Operation
	switch next {
	case wait:
		return resource.Result{}, now.waitForOperation()
	case nothing:
		return resource.Result{Outputs: now.live.Outputs}, nil
	case cancelPreview:
		return resource.Result{}, r.cancelPreview(ctx, now.Fingerprint)
	case commitPreview:
		op, err = complete(r.api.Deployments.Patch(r.project, r.name, &dm.Deployment{Name: r.name, Fingerprint: now.Fingerprint}).Context(ctx).Do())
	case send:
		op, err = r.put(ctx, want, now.Fingerprint)
	}
	if err != nil {
		return resource.Result{}, classifyExisting("updating deployment "+r.name, err)
	}
	return resource.Result{Operation: op.Name}, nil
}

// wanted adds what the spec has never set, since a PUT clears what it omits.
func wanted(u resource.Update, live resource.Values) resource.Values {
	want := u.Properties.With(nil)
	for _, name := range []string{"description", "labels"} {
		_, changed := u.Change(name)
		everSet := changed || want.Has(name) || slices.ContainsFunc(u.Previous, func(was resource.Values) bool { return was.Has(name) })
		if !everSet && live.Has(name) {
			want[name] = live[name]
		}
	}
	return want
}

type step int

const (
	nothing step = iota
	wait
	send
	commitPreview
	cancelPreview
)

// asRead is how Google would give the properties back.
func asRead(properties resource.Values) resource.Values {
	read, _ := deploymentDeclaration.Decode(deploymentDeclaration.Encode(properties))
	return read
}

func (s *snapshot) nextStep(want resource.Values) step {
	apart := resource.Values{"project": "", "preview": false}
	same := !s.failed && deploymentDeclaration.Same(asRead(want).With(apart), s.live.Properties.With(apart))
	switch preview := want.IsTrue("preview"); {
	case s.busy:
		return wait
	case same && preview == s.previewing:
		return nothing
	case !s.previewing:
		return send
	case same && s.previewObeys(want):
		return commitPreview
	}
	return cancelPreview
}

func (s *snapshot) waitForOperation() error {
	return resource.Postpone(fmt.Errorf("deployment %s is busy with %s", s.Name, s.Operation.Name), 0)
}

// previewObeys reports whether the preview was made under the wanted policies. A commit cannot change them.
func (s *snapshot) previewObeys(want resource.Values) bool {
	policies := slices.Concat(createPolicies, deletePolicies)
	return !slices.ContainsFunc(s.resources, func(r *dm.Resource) bool {
		return r.Update != nil && slices.Contains(policies, r.Update.Intent) &&
			r.Update.Intent != createPolicy(want) && r.Update.Intent != deletePolicy(want)
	})
}

func (r remote) put(ctx context.Context, want resource.Values, fingerprint string) (*dm.Operation, error) {
	body, err := requestBody(want)
	if err != nil {
		return nil, err
	}
	body.Fingerprint = fingerprint
	return complete(r.api.Deployments.Update(r.project, r.name, body).
		CreatePolicy(createPolicy(want)).DeletePolicy(deletePolicy(want)).Preview(want.IsTrue("preview")).Context(ctx).Do())
}

// cancelPreview clears the way for an update, and asks for that to be tried again.
func (r remote) cancelPreview(ctx context.Context, fingerprint string) error {
	doing := "cancelling the preview of deployment " + r.name
	_, err := complete(r.api.Deployments.CancelPreview(r.project, r.name, &dm.DeploymentsCancelPreviewRequest{Fingerprint: fingerprint}).Context(ctx).Do())
	if err == nil {
		return resource.Postpone(fmt.Errorf("%s first", doing), 0)
	}
	if err = classifyExisting(doing, err); resource.Classify(err).Class == resource.Uncertain {
		return resource.Postpone(err, 0) // Whatever became of the cancel, the update was not sent.
	}
	return err
}

func (k *deployments) Delete(ctx context.Context, ref resource.Ref) (resource.Result, error) {
	r, err := k.remote(ref.Place, cmp.Or(ref.ID, ref.Name))
	if err != nil {
		return resource.Result{}, err
	}
	policy, err := r.safeDeletePolicy(ctx, ref.Properties)
	if err != nil {
		return resource.Result{}, resource.BeforeWrite(err)
	}
	op, err := complete(r.api.Deployments.Delete(r.project, r.name).DeletePolicy(policy).Context(ctx).Do())
	switch {
	case isNotFound(err):
		return resource.Result{}, nil
	case err != nil:
		return resource.Result{}, classifyExisting("deleting deployment "+r.name, err)
	}
	return resource.Result{Operation: op.Name}, nil
}
