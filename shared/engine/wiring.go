package engine

import (
	"context"

	"github.com/specdrop/specdrop/shared/engine/internal/apply"
	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/lifecycle"
	"github.com/specdrop/specdrop/shared/engine/internal/operate"
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/engine/internal/report"
	"github.com/specdrop/specdrop/shared/engine/internal/rest"
	"github.com/specdrop/specdrop/shared/engine/internal/source"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/state"
)

// recordWriters are the two parts of the executor package that a change of revision concerns.
type recordWriters struct {
	*executor.Executor
	executor.Ledger
}

// newReconciler gives each part the others that it needs, and no more.
func (e *Engine) newReconciler(v view, t turn) *reconciler {
	stored, catalog, began, requeue := v.stored, v.client.Catalog, v.observer.Began(), &timing.Requeue{}
	exec := executor.New(stored, v.client, v.observer, v.snapshots, requeue)
	ledger := executor.NewLedger(stored)
	revisions := lifecycle.New(stored, recordWriters{exec, ledger}, began)
	outcomes := operate.Outcomes{Stored: stored, Redactor: v.snapshots}

	files := rest.NewFiles(e.Platform.Bucket)
	r := &reconciler{
		head: &stored.Head, executor: exec, status: newStatusFile(files, stored.Name, t.checkpoint), reread: &timing.Requeue{}, requeue: requeue,
	}
	r.noter = rest.Noter{Stored: stored, Snapshots: v.snapshots, Catalog: catalog, Files: files, Scope: v.scope, Scopes: v.linker.Scopes}
	r.reporter = &report.Reporter{
		Stored: stored, Revisions: revisions, Snapshots: v.snapshots, Catalog: catalog,
		Store: e.store, Bucket: r.status, Notifier: e.Platform.Notifier, Requeue: requeue, Log: e.Log,
	}
	r.secrecy = secrecy{view: v, ledger: ledger, revisions: revisions, log: e.Log}
	r.handOver = apply.HandOver{Stored: stored, Ledger: ledger, Store: e.store, Queue: e.Platform.Queue}
	r.driver = apply.Driver{
		Stored: stored, Revisions: revisions,
		Gate: &apply.Gate{
			Planning: v.planning(), Stored: stored, Revisions: revisions, Client: v.client,
			Executor: exec, Ledger: ledger, HandOver: r.handOver, Requeue: requeue, Report: r.reporter.ReportSoon,
		},
		Applier: &apply.Applier{
			Stored: stored, Revisions: revisions, Snapshots: v.snapshots, Planner: v.planner, Client: v.client, Observer: v.observer,
			Executor: exec, Ledger: ledger, Copies: v.copies, HandOver: r.handOver, Requeue: requeue,
		},
	}
	if e.ReportFirst {
		r.driver.Gate.Report = r.reporter.Report
	}
	r.uploads = operate.Uploads{
		Head: r.head, Snapshots: v.snapshots, Planner: v.planner, Revisions: revisions, Requeue: r.reread,
		Source: source.Reader{Name: stored.Name, Bucket: files, Catalog: catalog.Kinds, Snapshots: v.snapshots, Linker: v.linker, PushBefore: t.notes.push},
		Links:  operate.Links{Stored: stored, Store: e.store, Queue: e.Platform.Queue, Requeue: r.reread, Swept: t.Sweep && t.driftBatch != nil},
	}
	r.schedules = operate.Schedules{
		Stored: stored, Snapshots: v.snapshots, Scheduler: e.Platform.Scheduler, Requeue: requeue, Log: e.Log, Began: began, Sweep: t.Sweep,
	}
	r.triggers = operate.Triggers{Stored: stored, Snapshots: v.snapshots}
	r.scaling = operate.Scaling{
		Stored: stored, Catalog: catalog, Outcomes: outcomes,
		Scaler: executor.Scaler{
			Stored: stored, Client: v.client, Observer: v.observer, Copies: v.copies, Redactor: v.snapshots, Requeue: requeue,
			LearnSecrets: func(ctx context.Context) error {
				_, err := v.planner.InForce(ctx)
				return err
			},
		},
	}
	r.jobs = operate.Jobs{
		Stored: stored, Revisions: revisions, Snapshots: v.snapshots, Planner: v.planner, Client: v.client,
		Executor: exec, Ledger: ledger, Copies: v.copies, Outcomes: outcomes, Requeue: requeue, Log: e.Log,
	}
	r.drift = operate.Drift{
		Stored: stored, Revisions: revisions, Snapshots: v.snapshots, Planner: v.planner, Observer: v.observer,
		Ledger: ledger, Copies: v.copies, Outcomes: outcomes, Requeue: requeue, Log: e.Log, Sweep: t.Sweep,
	}
	r.health = operate.Health{
		Stored: stored, Catalog: catalog, Monitor: exec.Monitor(), Scaler: r.scaling.Scaler, Copies: v.copies,
		Requeue: requeue, Degraded: e.Degraded, Sweep: t.Sweep,
	}
	if t.driftBatch != nil {
		r.drift.Defer = func(resources []*planner.Desired, repairs bool) {
			t.driftBatch.Add(operate.Batched{Spec: stored.Name, Resources: resources, Repairs: repairs, Scope: v.scope, Catalog: catalog.Kinds})
		}
		r.health.Defer = func(fleets []*state.Record) {
			t.driftBatch.Add(operate.Batched{Spec: stored.Name, Fleets: fleets, Scope: v.scope, Catalog: catalog.Kinds})
		}
	}
	r.pipeline = e.newPipelineRunner(v, t, outcomes, requeue)
	r.commands = operate.Commands{
		Stored: stored, Revisions: revisions, Executor: exec, Ledger: ledger,
		Outcomes: outcomes, Uploads: r.uploads, Schedules: r.schedules, Triggers: r.triggers, Drift: r.drift, ForPipeline: r.pipeline.Takes,
	}
	return r
}
