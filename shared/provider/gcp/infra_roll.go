package gcp

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	im "google.golang.org/api/config/v1"

	"github.com/specdrop/specdrop/shared/resource"
)

// Rolls are the deployment's updates. Google does not show their request ids, so they are told apart by time.
func (k *infraDeployments) Rolls(ctx context.Context, ref resource.RollRef) (rolls []resource.Roll, err error) {
	r, err := k.remote(ref.Place, cmp.Or(ref.ID, ref.Name))
	if err != nil {
		return nil, err
	}
	listed := 0
	err = r.api.Operations.List(r.parent()).Pages(ctx, func(page *im.ListOperationsResponse) error {
		listed += len(page.Operations)
		for _, op := range page.Operations {
			// The target may name the project by its number.
			if metadata := metadataOf(op); metadata.Verb == "update" && strings.HasSuffix(metadata.Target, "/deployments/"+r.name) {
				rolls = append(rolls, resource.Roll{ID: path.Base(op.Name), StartedAt: timeOf(metadata.CreateTime), Running: !op.Done})
			}
		}
		return checkReached(page.Unreachable)
	})
	if err == nil && listed == 0 {
		err = r.confirmNoOperations(ctx)
	}
	if err != nil {
		return nil, classify("listing the operations in "+r.place.Region, err)
	}
	return rolls, nil
}

// confirmNoOperations fails if the deployment changed too lately for its operation to have expired.
func (r infraRemote) confirmNoOperations(ctx context.Context) error {
	d, err := r.get(ctx)
	if d != nil && (isBusy(d.Deployment) || time.Since(timeOf(d.UpdateTime)) < time.Hour) {
		return listLacks("the latest operation on " + r.name)
	}
	return err
}

// StartRoll has Terraform apply the blueprint that the deployment holds.
func (k *infraDeployments) StartRoll(ctx context.Context, ref resource.RollRef) (string, error) {
	r, now, err := k.readIdle(ctx, ref.Ref)
	if err != nil {
		return "", err
	}
	if lost := inBlueprint(now.undeclared); len(lost) > 0 {
		return "", resource.Refuse(fmt.Errorf("a roll of deployment %s would drop %s, which specdrop cannot express", r.name, strings.Join(lost, ", ")))
	}
	body := &im.Deployment{TerraformBlueprint: now.TerraformBlueprint}
	operation, err := r.patch(ctx, now, body, []string{blueprintField}, cmp.Or(ref.Marker, resource.WriteID(ctx)))
	if err != nil {
		return "", err
	}
	return path.Base(operation), nil
}

func rollOperation(ref resource.RollRef) string {
	return infraRemote{place: ref.Place}.parent() + "/operations/" + ref.RollID
}

func (k *infraDeployments) ReadRoll(ctx context.Context, ref resource.RollRef) (resource.Progress, error) {
	return k.Follow(ctx, ref.Ref, resource.Operation{Verb: resource.Updating, Token: rollOperation(ref), StartedAt: ref.StartedAt})
}

func (k *infraDeployments) StopRoll(ctx context.Context, ref resource.RollRef) error {
	r, err := k.remote(ref.Place, cmp.Or(ref.ID, ref.Name))
	if err != nil {
		return err
	}
	op, err := complete(r.api.Operations.Get(rollOperation(ref)).Context(ctx).Do())
	if isNotFound(err) && time.Since(ref.StartedAt) < readLag { // It may be running, and not show yet.
		return classifyExisting("reading operation "+ref.RollID, err)
	}
	if err != nil && !isNotFound(err) {
		return resource.BeforeWrite(classifyExisting("reading operation "+ref.RollID, err))
	}
	if err == nil && !op.Done {
		_, err = r.api.Operations.Cancel(op.Name, &im.CancelOperationRequest{}).Context(ctx).Do()
	}
	if err == nil || isNotFound(err) {
		return nil
	}
	return classifyExisting("cancelling operation "+ref.RollID, err)
}
