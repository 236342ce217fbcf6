package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/apply"
	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/executor"
	"github.com/specdrop/specdrop/shared/engine/internal/lifecycle"
	"github.com/specdrop/specdrop/shared/engine/internal/planner"
	"github.com/specdrop/specdrop/shared/engine/internal/snapshot"
	"github.com/specdrop/specdrop/shared/engine/internal/source"
	"github.com/specdrop/specdrop/shared/engine/internal/timing"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

// view is the parts that read a spec and its clouds, from inside its scope. A reconcile and a preview both start from one.
type view struct {
	stored    *state.Spec
	scope     scope.Scope
	client    *cloud.Client
	observer  *cloud.Observer
	snapshots *snapshot.Store
	planner   *planner.Planner
	copies    executor.Copies
	linker    source.Linker
}

func (e *Engine) openView(ctx context.Context, stored *state.Spec, blobs platform.Blobs, budget timing.Budget, preview bool) (view, error) {
	began := time.Now()
	own, all, err := e.enterScope(ctx, stored, preview)
	if err != nil {
		return view{}, err
	}
	access := e.accessFor(own, all)
	v := view{stored: stored, scope: own, linker: source.Linker{Name: stored.Name, Store: e.store, Scope: own, Scopes: all}}
	v.client = cloud.NewClient(cloud.Options{
		Catalog: access.Catalog, Alarms: access.Alarms, Checks: access.Checks, Scope: own, Store: e.store, Limiters: &e.limiters,
		Budget: budget, Stagger: cloud.Stagger(stored.Name, stored.Head.UpdatedAt),
	})
	v.observer = cloud.NewObserver(v.client, began)
	v.copies = executor.NewCopies(stored, v.client.Catalog, v.observer)
	v.snapshots, err = snapshot.Open(ctx, snapshot.Options{
		Stored: stored, Blobs: blobs, LookUps: access.LookUps, Scope: own, HashKey: e.store.HashKey,
	})
	v.planner = planner.New(planner.Options{
		Stored: stored, Store: e.store, Client: v.client, Observer: v.observer, Snapshots: v.snapshots,
		Scope: own, Scopes: all, Preview: preview,
	})
	return v, err
}

func (e *Engine) accessFor(own scope.Scope, all scope.Set) Access {
	if len(all) > 0 {
		return e.Connect(own, all)
	}
	return Access{Catalog: e.Catalog, Alarms: e.Alarms, Checks: e.Checks, LookUps: e.Platform.LookUps}
}

func (v view) planning() apply.Planning {
	return apply.Planning{Head: &v.stored.Head, Snapshots: v.snapshots, Planner: v.planner, Copies: v.copies}
}

// enterScope finds the spec's scope, and holds what is stored to it.
func (e *Engine) enterScope(ctx context.Context, stored *state.Spec, preview bool) (own scope.Scope, all scope.Set, err error) {
	head := &stored.Head
	unused := head.Unusable == nil && (head.Newest() == nil || head.Newest().Phase == status.Deleted)
	maxAge := scope.Recent
	if unused || preview { // A scope that was added a moment ago must already hold for a new spec.
		maxAge = scope.Fresh
	}
	if all, err = e.Scopes.Load(ctx, maxAge); err != nil {
		return own, nil, err
	}
	own = all.Of(stored.Name)
	// A team's file must not come to run with the stack's own rights.
	if !own.Limits() && head.Scope != "" && !unused {
		own = scope.Closed(head.Scope, fmt.Sprintf("the scope %q has been removed: restore it, or delete the file and forget the spec", head.Scope))
	}
	head.Scope = own.Prefix
	lifecycle.RaiseApproval(head, own.Raise)
	return own, all, nil
}
