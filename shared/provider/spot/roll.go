package spot

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

// rollRoute is one of the API's collections of rolls. They report alike, and differ in how a roll starts and stops.
type rollRoute struct {
	conn connection
	path string
}

func (route rollRoute) list(ctx context.Context, r request) ([]resource.Roll, error) {
	docs, err := route.conn.list(ctx, r)
	if err != nil {
		return nil, err
	}
	rolls := make([]resource.Roll, len(docs))
	for i, doc := range docs {
		rolls[i] = rollIn(doc)
	}
	return rolls, nil
}

func rollIn(doc resource.Document) resource.Roll {
	return resource.Roll{ID: textAt(doc, "id"), StartedAt: timeAt(doc, "createdAt"), Running: rollState(doc) == resource.Running}
}

func (route rollRoute) start(ctx context.Context, method string, body resource.Document) (string, error) {
	doc, err := route.conn.one(ctx, request{method: method, path: route.path, body: body})
	return textAt(doc, "id"), err
}

func (route rollRoute) read(ctx context.Context, id string) (resource.Document, error) {
	path, err := under(route.path, id)
	if err != nil {
		return nil, err
	}
	return route.conn.one(ctx, get(path))
}

// stopCurrent is for a route that takes no id, and stops whichever roll is running.
func (route rollRoute) stopCurrent(ctx context.Context) error {
	return stopRollAt(ctx, route.conn, route.path)
}

func stopRollAt(ctx context.Context, conn connection, path string) error {
	body := resource.Document{"roll": map[string]any{"status": rollStopped}}
	_, err := conn.send(ctx, request{method: http.MethodPut, path: path, body: body})
	return err
}

// stopIfRunning succeeds if the roll has ended, or if a read answers ownerNotFound.
func (route rollRoute) stopIfRunning(ctx context.Context, id, ownerNotFound string, stop func() error) error {
	isRunning := func() (bool, error) {
		doc, err := route.read(ctx, id)
		if hasCode(err, ownerNotFound) {
			return false, nil
		}
		return err == nil && rollState(doc) == resource.Running, err
	}
	// Look first: stopping an ECS roll names no roll, and could hit someone else's later one.
	if running, err := isRunning(); !running {
		return err
	}
	err := stop()
	if err != nil && resource.Classify(err).Class == resource.Refused {
		// It may have ended in between, and the code for that is not documented.
		if running, readErr := isRunning(); !running {
			return readErr
		}
	}
	return err
}

const rollStopped = "STOPPED"

func rollState(doc resource.Document) resource.State {
	switch strings.ToUpper(textAt(doc, "status")) {
	case "FINISHED", "COMPLETED":
		return resource.Succeeded
	case "FAILED", "PARTIALLY_COMPLETED", rollStopped:
		return resource.Failed
	}
	return resource.Running
}

func rollProgress(doc resource.Document, r resource.RollRef) resource.Progress {
	percent, _ := doc.Get("progress.value").(float64)
	progress := resource.Progress{State: rollState(doc), Percent: int(percent)}
	goal, hasGoal := r.Policy.Number("waitForRollPercentage")
	if !hasGoal {
		goal = 100
	}
	switch {
	case progress.State == resource.Succeeded:
		progress.Percent = 100
	case progress.State == resource.Failed:
		progress.Message = fmt.Sprintf("it ended as %s at %d%%: %s", strings.ToUpper(textAt(doc, "status")), progress.Percent,
			cmp.Or(textAt(doc, "reason"), "Spot gave no reason"))
	case percent < goal && outOfTime(r.Policy, "waitForRollTimeout", r.StartedAt):
		progress.State = resource.Overdue
		progress.Message = fmt.Sprintf("it is at %d%%, and did not reach %v%% within waitForRollTimeout", progress.Percent, goal)
	case doc.Get("currentBatch") != nil && doc.Get("numOfBatches") != nil:
		progress.Message = fmt.Sprintf("batch %v of %v", doc.Get("currentBatch"), doc.Get("numOfBatches"))
	}
	return progress
}
