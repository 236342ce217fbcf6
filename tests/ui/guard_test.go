package ui_test

import (
	"encoding/json"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestOnlyThePrintedAddressIsAnswered(t *testing.T) {
	dir := snapshot{statuses: []status.Status{ready("private.yaml")}}.fill(t, t.TempDir())
	address, _ := serve(t, nil, "--dir", dir)
	printed := expect.Must(url.Parse(address))
	root, b := "http://"+printed.Host, newTab(t)
	for _, refused := range []struct {
		address string
		status  int
	}{
		{root + "/", 403},
		{root + "/specs/private.yaml", 403},
		{root + "/assets/app.js", 403},
		{root + printed.Path[:len(printed.Path)-2] + "/", 403},
		{strings.Replace(address, "127.0.0.1", foreignHost, 1), 421},
	} {
		expect.Same(t, refused.address, refused.status, b.open(refused.address))
		if text := b.texts("body")[0]; strings.Contains(text, "private") || strings.Contains(text, printed.Path) {
			t.Errorf("%s shows %q", refused.address, text)
		}
	}

	expect.Same(t, "the printed address", 200, b.open(address))
	b.shows(".name", "^private.yaml$")
	expect.Same(t, "a write", 405, eval[int](b, `fetch(location.href, {method: "POST"}).then(answer => answer.status)`))
	expect.Same(t, "what was loaded from elsewhere", []string{},
		eval[[]string](b, `performance.getEntriesByType("resource").map(e => e.name).filter(name => !name.startsWith(%q))`, address))
	policy := eval[string](b, `fetch(location.href).then(answer => answer.headers.get("Content-Security-Policy"))`)
	if !strings.HasPrefix(policy, "default-src 'none'; script-src 'self'; style-src 'self';") {
		t.Errorf("the content policy is %q", policy)
	}
}

// hostile would end an attribute, an element and a shell's quotes, and mean something to a URL, a template or a shell.
const hostile = `"'><img src=x onerror=alert(1)><b id=made>{{.}} ?#%2F&amp; $(echo run)`

// hostileEstate has that text wherever a user or a service can put any.
func hostileEstate() (s snapshot, spec, pipeline string) {
	spec, pipeline = hostile+"/a.yaml", hostile+"/p.yaml"
	text, quoted := hostile+"\u202e\x1b</svg></script>", string(expect.Must(json.Marshal(hostile)))
	waits := status.Condition{Phase: status.Waiting, Reason: status.ForApproval, Message: text}
	properties := []status.PropertyChange{{Name: text, Old: quoted, New: text}}
	plan := &status.Plan{ID: "p-1", Warnings: []string{text}, Changes: []status.Change{{Action: status.Update, Resource: text, Type: text, Reason: text, Properties: properties}}}
	checks := []status.Check{{Name: text, Verdict: status.Fail, Message: text, Function: text, Series: []status.Measurement{{To: time.Now(), Value: 1}}}}
	s.statuses = []status.Status{{
		Spec: spec, Revision: 1, Sequence: 1, Condition: waits, Plan: plan, Warnings: []string{text},
		Outputs: resource.Values{text: text}, Values: map[string]status.Value{text: {Value: quoted, File: text}},
		Schedules: map[string]status.Schedule{text: {Cron: "0 7 * * *", Enabled: true, Command: command.Command{Action: command.Scale, Resource: text}}},
		Resources: map[string]status.Resource{text: {
			Type: text, ID: text, Condition: waits, DependsOn: []string{text}, Running: text, RollingTo: text, Drift: properties, Checks: checks,
			Health: &status.Health{State: status.Degraded, Cause: text}, Others: []status.Other{{ID: text, Message: text}}, Sizes: &status.Sizes{},
		}},
	}, {
		Spec: pipeline, Revision: 1, Condition: waits, Pipeline: status.Pipeline{
			File:     &status.InForce{},
			Stages:   []status.Stage{{Name: text, Release: 1, Condition: waits, Members: []status.Member{{Spec: spec, Condition: waits}}}},
			Releases: []status.PipelineRelease{{Number: 1, Values: map[string]string{text: quoted}, Progress: status.Progress{Stage: text, Condition: waits}}},
		},
	}}
	s.events = []status.Event{{
		Spec: spec, Sequence: 1, Message: text, Changes: plan.Changes, Command: &status.Command{Action: text, Origin: text, Reason: text},
		Attribution: command.Attribution{Actor: text, Annotations: map[string]string{text: text}},
	}}
	return s, spec, pipeline
}

func TestHostileTextStaysText(t *testing.T) {
	estate, spec, pipeline := hostileEstate()
	address, _ := serve(t, nil, "--dir", estate.fill(t, t.TempDir()))
	b := newTab(t)
	staysText := func(selector string) {
		t.Helper()
		b.shows(selector, regexp.QuoteMeta(hostile+`\u202e\u001b</svg></script>`))
		b.shows("#age", "ago") // The script has patched the page once.
		expect.Same(t, "elements made of text", 0, eval[int](b, `document.querySelectorAll("#made, main img, body script").length`))
	}
	b.open(address + "?q=" + url.QueryEscape(hostile))
	expect.Same(t, "the search", hostile, eval[string](b, `document.getElementById("search").value`))
	staysText("#problems")

	b.click("#problems .name")
	b.shows("h1", "^"+regexp.QuoteMeta(spec)+"$")
	staysText(".node")
	line := eval[string](b, `document.querySelector(".command code").textContent`)
	words := expect.Must(exec.CommandContext(t.Context(), "sh", "-c", `specdrop() { printf '%s\n' "$4" "$5"; }; `+line).Output())
	expect.Same(t, "what a shell makes of the command", spec+"\np-1\n", string(words))
	for _, view := range []struct{ name, selector string }{{"plan", "#plan"}, {"week", "#runs"}, {"history", "#events"}} {
		b.click(`#tabs [href="?view=` + view.name + `"]`)
		staysText(view.selector)
	}

	b.click("#facts a")
	b.shows("h1", "^"+regexp.QuoteMeta(pipeline)+"$")
	staysText("#stages")
}
