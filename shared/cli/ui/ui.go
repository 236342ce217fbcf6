// Package ui is the read-only page that `specdrop ui` serves.
//
// The server draws every view with html/template, which keeps users' text as text, from statuses and history alone.
// A small script asks for the open view again every two seconds, and patches in what has changed.
package ui

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/specdrop/specdrop/shared/cli/estate"
	"github.com/specdrop/specdrop/shared/status"
)

//go:embed assets templates
var files embed.FS

// Options say what the page shows, and to whom.
type Options struct {
	// Token is the first part of every path. It must be hard to guess, and need no escaping in a URL.
	Token string
	// Source names the folder or the bucket, for people.
	Source string
	// Statuses reads the estate. It is called at most once in each Interval, and never twice at once.
	Statuses func(context.Context) ([]estate.Entry, error)
	Interval time.Duration
	// History gives a spec's events, newest first: those before a sequence number, or with 0 the latest.
	History func(ctx context.Context, spec string, before, limit int) ([]status.Event, error)
	Wording Wording
}

// Wording is the command's own, so that the page and the terminal say the same.
type Wording interface {
	// CommandLine is safe to paste into a POSIX shell.
	CommandLine(status.Step) string
	Diff(status.PropertyChange) []Line
	Week(s status.Status, now time.Time) Week
}

// Line is text in several tones.
type Line []Span

// Span is a part of a Line.
type Span struct {
	Tone Tone
	Text string
}

// Week is what a spec's schedules, holds and freezes will do in the coming days.
type Week struct {
	// End is in the zone that the week is drawn in.
	End time.Time
	// Capacities has, for each resource that is scaled, its present capacity and then each change.
	Capacities map[string][]Capacity
	Notes      []string
	// Runs has a row for each schedule: its next run, its name, its command and a note.
	Runs [][]Line
}

// Capacity is a number of instances that holds from a time on.
type Capacity struct {
	From      time.Time
	Instances int
}

// server draws the views.
type server struct {
	Options
	feed      *feed
	histories histories
	templates *template.Template
}

// New gives the handler of every view, under /TOKEN/.
func New(options Options) http.Handler {
	s := &server{Options: options, feed: &feed{read: options.Statuses, interval: options.Interval}, histories: histories{read: options.History}}
	s.templates = template.Must(template.New("").Funcs(s.functions()).ParseFS(files, "templates/*.html"))
	routes, base := http.NewServeMux(), "/"+options.Token
	routes.HandleFunc(base+"/{$}", s.serveOverview)
	routes.HandleFunc(base+"/specs/{name...}", s.serveSpec)
	routes.HandleFunc(base+"/assets/{name}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, files, "assets/"+r.PathValue("name"))
	})
	routes.HandleFunc(base+"/", func(w http.ResponseWriter, r *http.Request) {
		s.render(w, r, s.feed.current(r.Context()), page{Title: "Not found", Missing: "There is no such page."})
	})
	return guard(options.Token, routes)
}

// page is what the layout draws. It has one of Overview, Spec and Missing.
type page struct {
	Title    string
	Overview *overview
	Spec     *specView
	Missing  string

	Source string
	// Unread is set until the statuses have been read once, and Lost while they cannot be.
	Unread bool
	Lost   error
}

func (s *server) render(w http.ResponseWriter, r *http.Request, from reading, p page) {
	p.Source, p.Unread, p.Lost = s.Source, from.at.IsZero(), from.lost
	var drawn strings.Builder
	if err := s.templates.ExecuteTemplate(&drawn, "layout", p); err != nil {
		http.Error(w, "The page could not be drawn: "+err.Error(), http.StatusInternalServerError)
		return
	}
	body := revealControls(drawn.String())
	version := fmt.Sprintf(`"%x"`, sha256.Sum256(body))
	w.Header().Set("ETag", version)
	if !p.Unread { // It is kept out of the body, which then stays the same from one read to the next.
		w.Header().Set("Specdrop-Read-At", from.at.UTC().Format(time.RFC3339Nano))
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	switch {
	case r.Header.Get("If-None-Match") == version:
		w.WriteHeader(http.StatusNotModified)
		return
	case p.Unread:
		w.WriteHeader(http.StatusServiceUnavailable)
	case p.Missing != "":
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = w.Write(body) // A browser that has gone needs no answer.
}

// revealControls spells out the characters with which a user's text could reorder what is around it, or steer a terminal that it is pasted into.
func revealControls(html string) []byte {
	safe := bytes.NewBuffer(make([]byte, 0, len(html)))
	for _, r := range html {
		if r != '\n' && r != '\t' && unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r) {
			fmt.Fprintf(safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.Bytes()
}
