package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/specdrop/specdrop/shared/engine/internal/guard"
	"github.com/specdrop/specdrop/shared/engine/internal/lifecycle"
	"github.com/specdrop/specdrop/shared/engine/internal/source"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// Preview is what dropping a spec would do.
type Preview struct {
	status.Plan
	NeedsApproval bool `json:"needsApproval"`
	// Waits says what else would hold it. The changes leave out what depends on another spec's object.
	Waits []string `json:"waits,omitempty"`
	// Stages are those that a release would go through, if the file is a pipeline.
	Stages []status.Stage `json:"stages,omitempty"`
	// Incomplete says that the changes are not known until the waits have ended.
	Incomplete bool `json:"incomplete,omitempty"`
	// References names the specs that its stack references read.
	References []string `json:"references,omitempty"`
	// Outputs is set if a stack reference to this name would find other outputs than it does now.
	Outputs *status.PlannedOutputs `json:"outputs,omitempty"`
}

// Preview plans input's text, values and files as if they were the named spec, with what that spec
// has from `set` and its look-ups. It takes no lease, writes nothing to any cloud, and changes no spec.
// Its answer is the same whatever the value of any secret.
func (e *Engine) Preview(ctx context.Context, name string, input spec.Input) (Preview, error) {
	stored, err := e.store.Load(ctx, name)
	if err != nil {
		return Preview{}, err
	}
	return e.previewOf(ctx, subject{stored: stored}, &input)
}

// subject is the stored spec that a preview starts from.
type subject struct {
	stored *state.Spec
	// movedFrom is the name that it has until a move is made.
	movedFrom string
	// planned are the outputs that other specs of the same plan would have.
	planned map[string]status.PlannedOutputs
}

// subjectOf gives the named spec or, if the draft or the bucket asks for a move to that name, the spec that would then have it.
func (e *Engine) subjectOf(ctx context.Context, name string, draft Draft) (subject, error) {
	stored, err := e.store.Load(ctx, name)
	if err != nil || !stored.Head.Vacant() || draft.Removes(layout.SpecKey(name)) {
		return subject{stored: stored}, err
	}
	note, err := layout.ReadMove(ctx, draft.Over(e.Platform.Bucket), name)
	if err != nil || note.To != name || note.ID == stored.Head.Move.ID {
		return subject{stored: stored}, err
	}
	if obstacle, err := e.scopeObstacle(ctx, note); err != nil || obstacle != "" {
		return subject{}, cmp.Or(err, fmt.Errorf("%q cannot move here: a spec stays in its scope", note.From))
	}
	old, err := e.store.Load(ctx, note.From)
	if err != nil || !old.Head.Movable() {
		return subject{stored: stored, movedFrom: note.From}, err
	}
	lifecycle.MoveHead(old, stored, note)
	old.Name, old.Head = name, stored.Head // It has the records, and nothing of it is saved.
	return subject{stored: old, movedFrom: note.From}, nil
}

// currentInput is the subject's upload, which a move may or may not have renamed yet.
func (s subject) currentInput(ctx context.Context, bucket platform.Bucket) (spec.Input, error) {
	if s.movedFrom != "" {
		if input, err := source.CurrentInput(ctx, bucket, s.movedFrom); err != nil || input.Spec.Text != nil {
			return input, err
		}
	}
	return source.CurrentInput(ctx, bucket, s.stored.Name)
}

// previewOf plans the deletion of the spec if there is no input.
func (e *Engine) previewOf(ctx context.Context, of subject, input *spec.Input) (Preview, error) {
	ctx, cancel := context.WithTimeout(ctx, turnLength)
	defer cancel()
	deadline, _ := ctx.Deadline()
	stored := of.stored
	v, err := e.openView(ctx, stored, e.Platform.Blobs, timing.NewBudget(deadline), true)
	if err != nil {
		return Preview{}, err
	}
	v.snapshots.Blindfold()
	if input == nil {
		return v.previewDeletion(ctx)
	}
	current, err := of.currentInput(ctx, e.Platform.Bucket)
	if err != nil {
		return Preview{}, err
	}
	lookUp := v.snapshots.LookUp(ctx, map[string]state.LookedUp{})
	for _, in := range []*spec.Input{input, &current} {
		in.Catalog, in.Set, in.LookUp = v.client.Kinds, stored.Head.Values, lookUp
	}
	v.linker.Connect(ctx, &current)
	v.linker.Planned = of.planned
	linked := v.linker.Connect(ctx, input)
	s, err := spec.ReadPreview(*input, current)
	if awaited, ok := errors.AsType[*spec.AwaitedError](err); ok { // Not even its resources are known yet.
		return Preview{Plan: status.Plan{Changes: []status.Change{}}, Waits: awaited.Reasons, Incomplete: true, References: linked.Needs()}, nil
	}
	if err != nil {
		return Preview{}, err
	}
	preview, err := v.preview(ctx, s, source.Fallbacks(stored.Head.ValueFiles, s, input.Set))
	preview.References, preview.Warnings = linked.Needs(), append(preview.Warnings, linked.Renamed.Warnings()...)
	if of.movedFrom != "" && preview.Outputs == nil && len(stored.Head.Outputs) > 0 {
		preview.Outputs = &status.PlannedOutputs{Values: stored.Head.Outputs}
	}
	if err == nil && s.Pipeline != nil {
		err = e.addWay(ctx, v, s.Pipeline, &preview)
	}
	return preview, err
}

func (v view) preview(ctx context.Context, s *spec.Spec, fallbacks []string) (Preview, error) {
	head := &v.stored.Head
	address, _, err := v.snapshots.Address(s)
	if err != nil {
		return Preview{}, err
	}
	revision := &state.Revision{Snapshot: "preview", Fallbacks: fallbacks}
	v.snapshots.Keep(revision.Snapshot, s)
	newest := head.Newest()
	inForce := newest != nil && newest == head.InForce && newest.Snapshot == address
	if inForce {
		head.Move.InferredFrom = "" // What is in force already makes no revision.
	}
	preview, err := v.previewRevision(ctx, revision, s)
	if err != nil {
		return Preview{}, err
	}
	preview.Warnings = append(preview.Warnings, hiddenEdits(head, s)...)
	if s.HasInlineSecrets() { // Whether its content has been seen before must not show.
		return preview, nil
	}
	failed := lifecycle.FailedAs(head, address)
	if failed != "" {
		preview.Waits = append(preview.Waits, failed)
	}
	if failed != "" || inForce && !newest.Open() { // Nothing would be applied.
		preview.Outputs = nil
	}
	return preview, nil
}

func (v view) previewDeletion(ctx context.Context) (Preview, error) {
	revision := &state.Revision{}
	nothing, err := v.snapshots.Of(ctx, revision)
	if err != nil {
		return Preview{}, err
	}
	return v.previewRevision(ctx, revision, nothing)
}

func (v view) previewRevision(ctx context.Context, revision *state.Revision, s *spec.Spec) (Preview, error) {
	head := &v.stored.Head
	lifecycle.ForgetBuilds(head) // Those that are stored may be secret, and a guess could match one.
	if err := v.planner.CompareWithInForce(ctx); err != nil {
		return Preview{}, err
	}
	plan, err := v.planning().Plan(ctx, revision, s)
	if err != nil {
		return Preview{}, errors.New(v.snapshots.Explain(err))
	}
	if plan.Fault != nil {
		plan.Refusals = append(plan.Refusals, plan.Fault)
	}
	if len(plan.Refusals) > 0 {
		return Preview{}, errors.New(v.snapshots.Explain(plan.Refusals...))
	}
	preview := Preview{Plan: plan.Plan, Outputs: plan.Outputs, NeedsApproval: len(guard.Lacking(revision, plan.Permits)) > 0}
	preview.Waits = append(preview.Waits, s.Awaited...)
	for _, decision := range plan.Owners {
		preview.Waits = append(preview.Waits, decision.OwnedBy())
	}
	if hold := guard.Hold(head, revision, &timing.Requeue{}); hold != nil {
		preview.Waits = append(preview.Waits, hold.Message)
	}
	return preview, nil
}
