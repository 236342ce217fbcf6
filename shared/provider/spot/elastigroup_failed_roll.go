package spot

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
)

const rollFailed = "FAILED"

// groupRolls are a group's own rolls. One that has failed stays open until it is stopped. Until then
// its new instances run beside the old ones, and the group neither rolls nor scales down.
type groupRolls struct{ rollRoute }

func groupRollsAt(conn connection, groupPath string) groupRolls {
	return groupRolls{rollRoute{conn: conn, path: groupPath + "/roll", query: url.Values{"limit": {"20"}, "sort": {"createdAt:DESC"}}}}
}

// detachesOld reports whether Spot detaches the old instances when a roll with these settings fails.
func detachesOld(settings resource.Values) bool {
	return settings.Block("strategy").Block("onFailure").Text("actionType") == "DETACH_OLD"
}

// closeIfFailed closes the newest roll if it has failed, whoever started it, and reports whether it had.
// Spot does not show a roll's settings, so it takes all that the roll may have been started with.
func (rolls groupRolls) closeIfFailed(ctx context.Context, settings ...resource.Values) (bool, error) {
	recent, err := rolls.recent(ctx)
	if err != nil || len(recent) == 0 {
		return false, err
	}
	newest := slices.MaxFunc(recent, func(a, b resource.Document) int { return timeAt(a, "createdAt").Compare(timeAt(b, "createdAt")) })
	if stateIn(newest) != rollFailed {
		return false, nil
	}
	return true, rolls.closeFailed(ctx, textAt(newest, "id"), settings...)
}

// closeFailed is safe to repeat. It passes over refusals, as a roll that is closed may still read as failed.
func (rolls groupRolls) closeFailed(ctx context.Context, id string, settings ...resource.Values) error {
	path, err := under(rolls.path, id)
	if err != nil {
		return err
	}
	// The old instances may still show while Spot drains them. Detaching the new ones too would leave neither.
	if !slices.ContainsFunc(settings, detachesOld) {
		if err := rolls.detachFailedBatch(ctx, path); err != nil && !isRefusal(err) {
			return err
		}
	}
	if err := stopRollAt(ctx, rolls.conn, path); !isRefusal(err) {
		return err
	}
	return nil
}

// detachFailedBatch removes that batch's new instances, provided that the old ones still run. Those
// of earlier batches stay, as they are all that serves in their place. The target stays too.
func (rolls groupRolls) detachFailedBatch(ctx context.Context, rollPath string) error {
	r := get(rollPath + "/status")
	details, err := rolls.conn.list(ctx, r)
	if err != nil {
		return err
	}
	if len(details) == 0 {
		return r.failed(errNoItem)
	}
	failedBatch, _ := resource.Values(details[0]).Int("currentBatch")
	remains := func(side string) bool {
		return slices.ContainsFunc(blocksAt(details[0], "instances"), func(batch resource.Values) bool {
			return slices.ContainsFunc(batch.Blocks(side), func(instance resource.Values) bool {
				state := stateIn(resource.Document(instance))
				batchNum, numbered := instance.Int("batchNum")
				return numbered && batchNum == failedBatch && state != "DETACHED" && state != "TERMINATED"
			})
		})
	}
	if !remains("green") || !remains("blue") {
		return nil
	}
	_, err = rolls.conn.send(ctx, request{method: http.MethodPost, path: rollPath + "/action", body: resource.Document{
		"actionType": "DETACH_NEW", "shouldHandleAllBatches": false, "shouldDecrementTargetCapacity": false,
	}})
	return err
}
