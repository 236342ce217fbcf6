package ui

import (
	"context"
	"sync"

	"github.com/specdrop/specdrop/shared/status"
)

// historyPage is how many events one view has.
const historyPage = 50

// historyKey names one page of a spec's history, as it is while the spec's latest event is that one.
type historyKey struct {
	spec           string
	before, latest int
}

// histories keeps the pages that were read last, so that an open one costs nothing until there is a new event.
type histories struct {
	read func(ctx context.Context, spec string, before, limit int) ([]status.Event, error)

	mu    sync.Mutex
	pages map[historyKey][]status.Event
}

// keptPages is more than one person has open.
const keptPages = 32

func (h *histories) page(ctx context.Context, key historyKey) ([]status.Event, error) {
	h.mu.Lock()
	events, kept := h.pages[key]
	h.mu.Unlock()
	if kept {
		return events, nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	events, err := h.read(ctx, key.spec, key.before, historyPage)
	// The history may lag behind the status.
	if err == nil && len(events) > 0 && (key.before > 0 || events[0].Sequence >= key.latest) {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.pages == nil || len(h.pages) == keptPages {
			h.pages = map[historyKey][]status.Event{}
		}
		h.pages[key] = events
	}
	return events, err
}

type historyView struct {
	Events []eventView
	// Before is where this page starts, and Earlier where the next does. Each is 0 if there is no other page that way.
	Before, Earlier int
	Err             error
}

type eventView struct {
	status.Event
	Tone Tone
}

func (h *histories) view(ctx context.Context, key historyKey) historyView {
	events, err := h.page(ctx, key)
	view := historyView{Before: key.before, Err: err}
	for _, event := range events {
		view.Events = append(view.Events, eventView{event, eventTone(event)})
	}
	if len(events) == historyPage && events[historyPage-1].Sequence > 1 {
		view.Earlier = events[historyPage-1].Sequence
	}
	return view
}

func eventTone(e status.Event) Tone {
	switch {
	case e.Command != nil && e.Command.Outcome == status.Done:
		return Quiet
	case e.Command != nil:
		return Bad
	case e.Drift:
		return Warn
	case e.Health != nil:
		return healthTone(*e.Health)
	}
	return toneOf(e.Phase)
}
