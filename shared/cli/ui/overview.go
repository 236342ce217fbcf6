package ui

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/specdrop/specdrop/shared/status"
)

// mostRows is how many specs a list has, until all are asked for.
const mostRows = 200

// filter is the overview's part of the address.
type filter struct {
	Search, Folder, State string
	// All lifts mostRows.
	All bool
}

func filterOf(r *http.Request) filter {
	return filter{r.FormValue("q"), r.FormValue("folder"), r.FormValue("state"), r.FormValue("all") != ""}
}

func (f filter) query() string {
	values := url.Values{}
	for name, value := range map[string]string{"q": f.Search, "folder": f.Folder, "state": f.State} {
		if value != "" {
			values.Set(name, value)
		}
	}
	if f.All {
		values.Set("all", "1")
	}
	return "?" + values.Encode()
}

// finds wants each word of the search: as a glob of the name if it has a star, and otherwise anywhere in the spec's text.
func (f filter) finds(s summary) bool {
	if !strings.HasPrefix(s.Name, f.Folder) {
		return false
	}
	words := strings.Fields(strings.ToLower(f.Search))
	if len(words) == 0 {
		return true
	}
	text := strings.ToLower(s.searchText())
	return !slices.ContainsFunc(words, func(word string) bool {
		if strings.Contains(word, "*") {
			matches, _ := doublestar.Match(word, strings.ToLower(s.Name)) // One that is still being typed matches nothing.
			return !matches
		}
		return !strings.Contains(text, word)
	})
}

// state is a way to narrow the overview. Each has a tile, which counts its specs.
type state struct {
	Name, Label string
	Tone        Tone
	holds       func(summary) bool
}

var states = []state{
	{"", "All specs", Quiet, func(summary) bool { return true }},
	{"problems", "Need attention", Bad, summary.NeedsAttention},
	{"waiting", "Waiting", Warn, func(s summary) bool { return s.Status.Phase == status.Waiting }},
	{"moving", "In progress", Busy, summary.moving},
	{"ready", "Ready", Good, func(s summary) bool { return s.Status.Phase == status.Ready && !s.NeedsAttention() }},
}

type tile struct {
	state
	Count int
	Query string
}

// overview is the whole estate. Each spec that the filter lets through is in one of its three lists.
type overview struct {
	Filter  filter
	Tiles   []tile
	Folders []string
	// Total counts the estate, and Omitted the matches that mostRows leaves out. AllQuery shows those too.
	Total, Matches, Omitted int
	AllQuery                string

	Problems, Pipelines, Others []summary
}

func (s *server) serveOverview(w http.ResponseWriter, r *http.Request) {
	all := s.feed.current(r.Context())
	view, title := survey(all, filterOf(r)), "Overview"
	if n := view.Tiles[1].Count; n > 0 {
		title = fmt.Sprintf("(%d) Overview", n)
	}
	s.render(w, r, all, page{Title: title, Overview: view})
}

func survey(all reading, f filter) *overview {
	view := &overview{Filter: f, Total: len(all.entries), AllQuery: filter{f.Search, f.Folder, f.State, true}.query()}
	var found []summary
	for _, entry := range all.entries {
		if top, _, nested := strings.Cut(entry.Name, "/"); nested {
			view.Folders = append(view.Folders, top+"/")
		}
		if s := summarize(entry); f.finds(s) {
			found = append(found, s)
		}
	}
	if f.Folder != "" {
		view.Folders = append(view.Folders, f.Folder)
	}
	slices.Sort(view.Folders)
	view.Folders = slices.Compact(view.Folders)

	for _, each := range states {
		counted := tile{state: each, Query: filter{f.Search, f.Folder, each.Name, false}.query()}
		for _, s := range found {
			if !each.holds(s) {
				continue
			}
			if counted.Count++; each.Name == f.State {
				view.add(s)
			}
		}
		view.Tiles = append(view.Tiles, counted)
	}
	return view
}

func (o *overview) add(s summary) {
	list := &o.Others
	if s.NeedsAttention() {
		list = &o.Problems
	} else if len(s.Status.Stages) > 0 {
		list = &o.Pipelines
	}
	if o.Matches++; len(*list) == mostRows && !o.Filter.All {
		o.Omitted++
		return
	}
	*list = append(*list, s)
}
