package inframanager

import (
	"fmt"
	"path"
	"time"

	"github.com/google/uuid"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

const (
	typePrefix      = "type.googleapis.com/google.cloud.config.v1."
	requestLifetime = time.Hour

	rpcCancelled = 1
	rpcAborted   = 10
)

// operation knows its end and its result from the start, and shows them when the time comes.
type operation struct {
	ID, Verb, Target string
	Start, End       time.Time
	// Build is set if Terraform runs.
	Build     string
	Failure   *failure
	Cancelled bool
	Response  output
}

// Operations are keyed by parent and id, and outlive their target. Requests name them by parent and request id.
const (
	operations core.Table[operation] = "inframanager.operation"
	requests   core.Table[string]    = "inframanager.request"
)

// once answers a repeated request id with the operation that its first use started.
func once(handle handler) handler {
	return func(c *call) (output, *apiError) {
		if !c.Query.Has("requestId") {
			return handle(c)
		}
		id, err := uuid.Parse(c.Query.Get("requestId"))
		if err != nil || id == uuid.Nil {
			return nil, invalid("requestId must be a UUID other than zero")
		}
		first, _ := requests.Get(c.tx, c.parent, id.String())
		if o, found := operations.Get(c.tx, c.parent, first); found && c.tx.Now.Sub(o.Start) <= requestLifetime {
			return c.describeOperation(o), nil
		}
		result, refused := handle(c)
		if refused == nil {
			requests.Put(c.tx, path.Base(result["name"].(string)), c.parent, id.String())
		}
		return result, refused
	}
}

func (c *call) newOperation(o operation, target string) operation {
	o.ID = fmt.Sprintf("operation-%d-%s", c.tx.Now.UnixMilli(), c.tx.NextID("im"))
	o.Target, o.Start, o.End = target, c.tx.Now, c.tx.Now.Add(c.tx.Operation)
	return o
}

func (c *call) record(o operation, responseType string, response output) output {
	response["@type"] = typePrefix + responseType
	o.Response = response
	operations.Put(c.tx, o, c.parent, o.ID)
	return c.describeOperation(o)
}

// begin starts an operation that leaves the deployment as the outcome says.
func (c *call) begin(d *deployment, o operation, outcome state) output {
	d.Operation, d.Outcome, d.Updated = c.newOperation(o, d.name()), &outcome, c.tx.Now
	deployments.Put(c.tx, *d, c.parent, d.ID)
	d.advance(d.Operation.End)
	return c.record(d.Operation, "Deployment", d.describe())
}

func (c *call) describeOperation(o operation) output {
	metadata := output{"@type": typePrefix + "OperationMetadata", "apiVersion": "v1", "createTime": o.Start, "target": o.Target, "verb": o.Verb}
	result := output{"name": c.parent + "/operations/" + o.ID, "metadata": metadata}
	step := "SUCCEEDED"
	switch {
	case c.tx.Now.Before(o.End) && o.Verb == "delete":
		step = "RUNNING_TF_DESTROY"
	case c.tx.Now.Before(o.End):
		step = "RUNNING_TF_APPLY"
	case o.Cancelled:
		step, result["error"], metadata["requestedCancellation"] = stateFailed, output{"code": rpcCancelled, "message": o.Failure.Detail}, true
	case o.Failure != nil:
		step, result["error"] = stateFailed, output{"code": rpcAborted, "message": o.Failure.Detail}
	default:
		result["response"] = o.Response
	}
	if !c.tx.Now.Before(o.End) {
		result["done"], metadata["endTime"] = true, o.End
	}
	if o.Build != "" {
		metadata["deploymentMetadata"] = output{"step": step, "build": o.Build, "logs": logsOf(o.Build)}
	}
	return result
}

func (c *call) findOperation() (operation, *apiError) {
	o, found := operations.Get(c.tx, c.parent, c.params["id"])
	if !found {
		return o, notFound(c.parent + "/operations/" + c.params["id"])
	}
	return o, nil
}

func getOperation(c *call) (output, *apiError) {
	o, refused := c.findOperation()
	return c.describeOperation(o), refused
}

func listOperations(c *call) (output, *apiError) {
	var items []output
	for _, o := range operations.List(c.tx, c.parent) {
		items = append(items, c.describeOperation(o))
	}
	return c.page("operations", items)
}

// cancelOperation ends a create or update before any of its work has taken effect. Others run on.
func cancelOperation(c *call) (output, *apiError) {
	o, refused := c.findOperation()
	d, found := findNamed(c.tx, o.Target)
	if refused != nil || !found || !c.tx.Now.Before(o.End) || o.Verb != "create" && o.Verb != "update" {
		return output{}, refused
	}
	o.End, o.Cancelled, o.Failure = c.tx.Now, true, &failure{Code: "APPLY_BUILD_RUN_FAILED", Detail: "The operation was cancelled"}
	r, _ := revisions.Get(c.tx, c.parent, d.ID, d.latestRevision())
	r.End, r.Failure, r.Outputs = o.End, o.Failure, nil
	d.State, d.Failure, d.Outcome, d.Updated = stateFailed, revisionFailed(r.ID), nil, o.End
	operations.Put(c.tx, o, c.parent, o.ID)
	revisions.Put(c.tx, r, c.parent, d.ID, r.ID)
	deployments.Put(c.tx, *d, c.parent, d.ID)
	return output{}, nil
}
