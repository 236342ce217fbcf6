package ui

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/specdrop/specdrop/shared/status"
)

// The views of one spec, as the address names them.
const (
	resourcesTab = "resources"
	releasesTab  = "releases"
	planTab      = "plan"
	weekTab      = "week"
	historyTab   = "history"
)

// specView is the page of a spec or a pipeline. Of its views, only the one that Tab names is filled in.
type specView struct {
	summary
	Tabs []string
	Tab  string
	// Pipelines are those that it is a member of.
	Pipelines []membership

	Graph    graph
	Checks   []checkView
	Pipeline pipelineView
	Week     weekView
	History  historyView
}

type membership struct{ Pipeline, Stage string }

type weekView struct {
	Week
	Charts []capacityChart
}

type capacityChart struct {
	chart
	Key string
}

func (s *server) serveSpec(w http.ResponseWriter, r *http.Request) {
	all, name := s.feed.current(r.Context()), r.PathValue("name")
	entry, found := all.find(name)
	if !found {
		s.render(w, r, all, page{Title: "Not found", Missing: fmt.Sprintf("%s has no status. If it has just been dropped, it will appear here.", name)})
		return
	}
	current := entry.Status
	view := &specView{summary: summarize(entry), Tabs: []string{resourcesTab, planTab, weekTab, historyTab}, Pipelines: membershipsOf(name, all)}
	if len(current.Stages) > 0 {
		view.Tabs[0] = releasesTab
	}
	switch view.Tab = cmp.Or(r.FormValue("view"), view.Tabs[0]); {
	case !slices.Contains(view.Tabs, view.Tab):
		s.render(w, r, all, page{Title: "Not found", Missing: fmt.Sprintf("%s has no view called %q.", name, view.Tab)})
		return
	case view.Tab == resourcesTab:
		view.Graph = layOut(current.Resources)
		for _, n := range view.Graph.Nodes {
			view.Checks = append(view.Checks, viewChecks(n.Key, n.Checks)...)
		}
	case view.Tab == releasesTab:
		view.Pipeline = viewPipeline(current.Pipeline, all)
	case view.Tab == weekTab:
		view.Week = viewWeek(current, s.Wording, time.Now())
	case view.Tab == historyTab:
		before, _ := strconv.Atoi(r.FormValue("before")) // Anything else shows the latest.
		view.History = s.histories.view(r.Context(), historyKey{name, max(before, 0), current.Sequence})
	}
	s.render(w, r, all, page{Title: name, Spec: view})
}

func membershipsOf(name string, all reading) (found []membership) {
	for _, entry := range all.entries {
		for _, stage := range entry.Status.Stages {
			if slices.ContainsFunc(stage.Members, func(m status.Member) bool { return m.Spec == name }) {
				found = append(found, membership{entry.Name, stage.Name})
			}
		}
	}
	return found
}

func viewWeek(s status.Status, wording Wording, now time.Time) weekView {
	view := weekView{Week: wording.Week(s, now)}
	for _, key := range slices.Sorted(maps.Keys(view.Capacities)) {
		view.Charts = append(view.Charts, capacityChart{plotWeek(s, key, view.Week, now), key})
	}
	return view
}
