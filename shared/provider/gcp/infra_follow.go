package gcp

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	im "google.golang.org/api/config/v1"

	"github.com/specdrop/specdrop/shared/resource"
)

func (k *infraDeployments) Follow(ctx context.Context, ref resource.Ref, op resource.Operation) (resource.Progress, error) {
	r, err := k.remote(ref.Place, cmp.Or(ref.ID, ref.Name))
	if err != nil {
		return resource.Progress{}, err
	}
	var followed *im.Operation
	if op.Token != "" {
		followed, err = complete(r.api.Operations.Get(op.Token).Context(ctx).Do())
		switch {
		case isNotFound(err) && time.Since(op.StartedAt) < readLag:
			return resource.Progress{State: resource.Running}, nil
		case isNotFound(err): // It has expired, so the deployment must tell.
		case err != nil:
			return resource.Progress{}, classify("reading operation "+op.Token, err)
		case !followed.Done:
			return resource.Progress{State: resource.Running, Message: stepOf(followed)}, nil
		}
	}
	d, err := r.get(ctx)
	switch {
	case err != nil:
		return resource.Progress{}, err
	case followed != nil && followed.Error != nil:
		return r.failed(ctx, d, followed.Error.Message), nil
	case d == nil:
		return afterVanishing(r.name, op), nil
	case isBusy(d.Deployment):
		return resource.Progress{State: resource.Running}, nil
	case followed == nil && d.State != stateActive, d.State == stateSuspended:
		return r.failed(ctx, d, cmp.Or(d.StateDetail, "the deployment is "+strings.ToLower(d.State))), nil
	case op.Verb == resource.Deleting:
		return afterSurviving(r.name, op), nil
	}
	live, err := r.describe(ctx, d)
	return resource.Progress{State: resource.Succeeded, Percent: 100, Outputs: live.Outputs}, err
}

// metadataOf is empty if the metadata is in another shape.
func metadataOf(op *im.Operation) (metadata im.OperationMetadata) {
	_ = json.Unmarshal(op.Metadata, &metadata)
	return metadata
}

// stepOf turns RUNNING_TF_PLAN into "running terraform plan".
func stepOf(op *im.Operation) string {
	metadata := metadataOf(op).DeploymentMetadata
	if metadata == nil {
		return ""
	}
	return strings.NewReplacer("_tf_", " terraform ", "_", " ").Replace(strings.ToLower(metadata.Step))
}

// failed adds Terraform's errors to the reason. Those of a delete are on the deployment, and others on its revision.
func (r infraRemote) failed(ctx context.Context, d *reading, reason string) resource.Progress {
	reasons := []string{cmp.Or(reason, "no reason was given")}
	if d != nil && d.State == stateFailed {
		errs, logs := d.TfErrors, cmp.Or(d.ErrorLogs, d.DeleteLogs)
		if d.ErrorCode == "REVISION_FAILED" {
			// The failure stands even if its details cannot be read. latestRevision may name the last that was applied instead.
			if revisions, err := r.revisions(ctx, d.Deployment); err == nil && len(revisions) > 0 {
				revision := revisions[0]
				errs, logs = revision.TfErrors, cmp.Or(revision.ErrorLogs, revision.Logs)
				if len(errs) == 0 && revision.StateDetail != "" && revision.StateDetail != reason {
					reasons = append(reasons, revision.StateDetail)
				}
			}
		}
		for _, e := range errs {
			reasons = append(reasons, explainTerraform(e))
		}
		if logs != "" {
			reasons = append(reasons, "see "+logs)
		}
	}
	return resource.Progress{State: resource.Failed, Message: strings.Join(reasons, "; ")}
}

func explainTerraform(e *im.TerraformError) string {
	message := e.ErrorDescription
	if message == "" && e.Error != nil {
		message = e.Error.Message
	}
	if e.ResourceAddress == "" {
		return message
	}
	return e.ResourceAddress + ": " + message
}
