package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Status is the content of a spec's status file. It stays the same while the stored state does, except at the end of a pause or of a list of dates.
func Status(stored *state.Spec, inForce *spec.Spec, catalog cloud.Catalog) status.Status {
	head := &stored.Head
	s := status.Status{
		Format: status.Format, Spec: stored.Name, Source: head.Source,
		Outputs: head.Outputs.With(nil), Resources: map[string]status.Resource{},
		Set: slices.Sorted(maps.Keys(head.Values)), Sequence: head.Events, UpdatedAt: head.UpdatedAt, HeldCommand: head.HeldCommand,
		LedBy: head.LedBy,
	}
	if head.Paused() {
		s.Paused = &status.Pause{Until: head.Pause.Until}
	}
	if newest := head.Newest(); newest != nil {
		s.Revision, s.Condition, s.Plan = newest.Number, newest.Condition, newest.Plan
	}
	if head.Unusable != nil {
		s.Revision, s.Condition, s.Errors = 0, head.Unusable.Condition, head.Unusable.Errors
	}
	if head.InForce != nil {
		s.InForce = &status.InForce{Revision: head.InForce.Number, Condition: head.InForce.Condition}
		addResources(&s, stored, inForce, catalog)
		addWaves(&s, stored, inForce)
		addChecks(&s, stored)
		addSchedules(&s, stored, inForce, catalog)
	}
	addRunning(&s, stored, catalog)
	s.Read, s.Warnings = head.Links.Read, append(s.Warnings, head.Links.Renamed.Warnings()...)
	addPipeline(&s, head)
	return s
}

func addResources(s *status.Status, stored *state.Spec, inForce *spec.Spec, catalog cloud.Catalog) {
	if stored.Head.InForce.Phase != status.Ready {
		for key, declared := range inForce.Resources {
			s.Resources[key] = status.Resource{Type: declared.Type, Condition: status.Condition{Phase: status.Pending}, Drift: []status.PropertyChange{}}
		}
	}
	for _, r := range stored.Records() {
		if records := stored.RecordsOf(r.Key); r == records[0] {
			s.Resources[r.Key] = resourceOf(records, stored.Serving(r.Key), catalog)
		}
	}
}

// resourceOf shows the object that serves a key, the work on the key's current record, and every other object that runs.
func resourceOf(records []*state.Record, serving *state.Record, catalog cloud.Catalog) status.Resource {
	current := records[0]
	if i := slices.IndexFunc(records, func(r *state.Record) bool { return !r.Leftover }); i >= 0 {
		current = records[i]
	}
	object := cmp.Or(serving, current)
	shown := status.Resource{
		Type: object.Type, ID: cmp.Or(object.ID, object.Reference), Name: object.Name, Condition: conditionOf(current),
		Drift: append([]status.PropertyChange{}, object.Drift...),
	}
	if current.Roll != nil {
		shown.Roll, shown.RollDetail = &status.Roll{ID: current.Roll.ID, Percent: current.Roll.Percent}, rollDetail(current)
	}
	if object.ID != "" && catalog.IsFleet(object) {
		shown.Health = new(Health(object.Health))
	}
	for _, r := range records {
		if r != object && r.ID != "" && !catalog.Virtual(r) {
			shown.Others = append(shown.Others, status.Other{ID: r.ID, Name: r.Name, Message: whyOther(r)})
		}
	}
	return shown
}

// Health is how a fleet's health is shown.
func Health(h state.Health) status.Health {
	shown := status.Health{State: status.Unknown, Healthy: h.Healthy, Desired: h.Desired, Cause: h.Cause}
	switch short := !h.ShortSince.IsZero(); {
	case !h.Seen || h.Blind || h.Stale:
	case !short:
		shown.State = status.Healthy
	case h.Degraded:
		shown.State = status.Degraded
	}
	return shown
}

func whyOther(r *state.Record) string {
	switch {
	case r.Deleting:
		return "it is being deleted"
	case r.Former:
		return "it served until a blue/green deployment put a copy in its place"
	case r.Leftover:
		return "a blue/green deployment made it, and the deployment group does not list it"
	case !r.Obsolete:
		return "it takes over once it is proven"
	}
	return "the revision in force has no use for it"
}

func rollDetail(r *state.Record) string {
	switch {
	case r.Roll.Stage() != state.RollRunning || r.Backoff.Attempts > 0:
		return r.Note
	case r.Roll.Detail == "":
		return ""
	}
	return "(" + r.Roll.Detail + ")"
}

func conditionOf(r *state.Record) status.Condition {
	switch r.Stage() {
	case state.RecordFailed:
		return status.Condition{Phase: status.Failed, Message: r.Failure}
	case state.RecordWaiting:
		return status.Condition{Phase: status.Waiting, Reason: r.Waiting, Message: r.Note}
	case state.RecordWorking:
		return status.Condition{Phase: status.Applying, Message: r.Note}
	case state.RecordObsolete:
		return status.Condition{Phase: status.Pending, Message: "the revision in force has no use for it"}
	case state.RecordOwesRoll:
		return status.Condition{Phase: status.Pending, Message: "owes a roll"}
	case state.RecordPending:
		return status.Condition{Phase: status.Pending}
	}
	return status.Condition{Phase: status.Ready, Message: GaveUp(r)}
}

// GaveUp names the drift that specdrop has stopped repairing, or is empty if there is none.
func GaveUp(r *state.Record) string {
	if len(r.Unrepaired) == 0 {
		return ""
	}
	return fmt.Sprintf("%s changed back after %d repairs, and is left alone until the next revision, or a sync with correct",
		strings.Join(r.Unrepaired, ", "), state.MaxRepairs)
}
