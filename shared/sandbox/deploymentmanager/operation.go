package deploymentmanager

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

// operation knows its end and its errors from the start, and shows them when the time comes.
type operation struct {
	ID, Name, Type   string
	Target, TargetID string
	Start, End       time.Time
	Errors           []operationError
}

type operationError struct {
	Code     string `json:"code"`
	Location string `json:"location,omitempty"`
	Message  string `json:"message"`
}

// operations are keyed by project and name, and outlive their deployment.
const operations core.Table[operation] = "deploymentmanager.operation"

func (o operation) status(now time.Time) string {
	switch {
	case !now.Before(o.End):
		return "DONE"
	case now.After(o.Start):
		return "RUNNING"
	default:
		return "PENDING"
	}
}

// begin starts an operation that leaves the deployment as the outcome says.
func (c *call) begin(d *deployment, kind string, result outcome) output {
	id := c.nextID()
	o := operation{
		ID: id, Name: fmt.Sprintf("operation-%d-%s", c.tx.Now.UnixMilli(), id), Type: kind,
		Target: d.Name, TargetID: d.ID, Start: c.tx.Now, End: c.tx.Now.Add(c.tx.Operation), Errors: result.Errors,
	}
	d.Operation, d.Outcome = o, &result
	d.Fingerprint = base64.URLEncoding.EncodeToString([]byte(id))
	operations.Put(c.tx, o, c.project, o.Name)
	deployments.Put(c.tx, *d, c.project, d.Name)
	return c.describeOperation(o)
}

func (c *call) describeOperation(o operation) output {
	status := o.status(c.tx.Now)
	result := output{
		"kind": "deploymentmanager#operation", "id": o.ID, "name": o.Name, "operationType": o.Type,
		"selfLink": c.link("operations", o.Name), "targetLink": c.link("deployments", o.Target), "targetId": o.TargetID,
		"status": status, "progress": 0, "insertTime": o.Start.Format(timeLayout), "startTime": o.Start.Format(timeLayout),
	}
	if status != "DONE" {
		return result
	}
	result["progress"], result["endTime"] = 100, o.End.Format(timeLayout)
	if len(o.Errors) > 0 {
		result["error"] = output{"errors": o.Errors}
		result["httpErrorStatusCode"], result["httpErrorMessage"] = http.StatusBadRequest, "BAD REQUEST"
	}
	return result
}

func getOperation(c *call) (output, *apiError) {
	o, found := operations.Get(c.tx, c.project, c.params["operation"])
	if !found {
		return nil, c.notFound("operations", c.params["operation"])
	}
	return c.describeOperation(o), nil
}
