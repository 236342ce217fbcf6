package apply

import (
	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/resource"
)

// checkBefore holds a write that would put new settings on instances until its `before` checks have passed.
// That is earlier than the roll itself, since a fleet that scales out takes its new settings at once.
func (t *attempt) checkBefore(e planner.Entry) (calls []executor.Call, passed bool) {
	_, inPlace := e.Kind.(resource.InPlace)
	inPlace = inPlace && e.Action != planner.Keep
	if !inPlace && !t.bringsInstances(e) {
		return nil, true
	}
	t.Ledger.GuardWrite(e.Desired)
	if calls, passed = t.watch.MayRoll(e.Record); passed && inPlace {
		t.watch.OweBake(e.Record)
	}
	return calls, passed
}
