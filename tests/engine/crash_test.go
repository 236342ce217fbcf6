package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
)

type scenario struct {
	before string
	act    func(*world)
}

func dropping(text string) func(*world) { return func(w *world) { w.drop(web, text) } }

func andApproving(act func(*world)) func(*world) {
	return func(w *world) {
		act(w)
		w.settle()
		w.approve(web)
	}
}

var everything = specOf(app("app"), deployGroup("group"), fleet("fleet"), google("assets", "eu"))

var scenarios = map[string]scenario{
	"create": {act: dropping(everything)},
	"update and roll": {everything, dropping(specOf(
		app("app"), deployGroup("group", edits{"deploymentConfigName": "CodeDeployDefault.AllAtOnce"}),
		fleet("fleet", image("ami-2"), edits{"name": "renamed"}), google("assets", "eu", "us"),
	))},
	"replace": {specOf(app("app"), fleet("fleet")), andApproving(dropping(specOf(
		app("app", edits{"computePlatform": "Lambda"}), fleet("fleet", edits{"product": "Windows"}),
	)))},
	"delete":                    {everything, andApproving(func(w *world) { w.remove(web) })},
	"hand over":                 {everything, func(w *world) { w.drop(other, everything); w.remove(web) }},
	"roll back after a failure": {specOf(fleet("fleet")), dropping(specOf(fleet("fleet", image("ami-unhealthy"))))},
	"scale":                     {specOf(fleet("fleet"), fleet("other", options(`dependsOn: ["${fleet}"]`))), func(w *world) { w.submit(scale("*", command.Command{By: new(2)})) }},
	"trigger":                   {specOf(fleet("fleet")) + onBacklog, func(w *world) { w.alarm("m1", "backlog", "ALARM") }},
	"roll on command": {specOf(fleet("fleet")), func(w *world) {
		w.submit(command.Command{Action: command.Roll, Spec: web, Resource: "fleet"})
	}},
}

// The worker dies before and after each cloud call, store write, message and status write in turn.
func TestACrashAtAnyPointEndsLikeNoCrash(t *testing.T) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want, _ := s.play(t, 0)
			for edge := 1; ; edge++ {
				got, crashed := s.play(t, edge)
				if !crashed {
					if edge < 20 {
						t.Errorf("only %d points were tried", edge)
					}
					return
				}
				if !slices.Equal(got, want) {
					t.Fatalf("after a crash at point %d:\n%s\nwithout one:\n%s", edge, strings.Join(got, "\n"), strings.Join(want, "\n"))
				}
			}
		})
	}
}

func (s scenario) play(t *testing.T, edge int) (end []string, crashed bool) {
	t.Helper()
	inWorld(t, func(w *world) {
		w = newWorld(w.t, sandbox.Options{}) // Short rolls: one poll is like the next.
		if s.before != "" {
			w.apply(s.before)
		}
		w.fuse.edges, w.fuse.blowAt = 0, edge
		s.act(w)
		w.settle()
		end, crashed = w.summary(), w.fuse.didBlow
	})
	return end, crashed
}

// summary is what a user could see of the clouds and the specs. Only a delete may be sent twice.
func (w *world) summary() []string {
	lines := slices.DeleteFunc(w.writes(), func(operation string) bool { return strings.HasPrefix(strings.ToLower(operation), "delete") })
	for _, g := range w.clouds.Spot().Groups() {
		lines = append(lines, fmt.Sprint("group ", g.ID, g.Name, g.Target, images(g), len(g.Rolls)))
	}
	for _, d := range w.clouds.DeploymentManager().Deployments() {
		lines = append(lines, fmt.Sprint("deployment ", d.Name, len(d.Resources)))
	}
	lines = append(lines, fmt.Sprint("CodeDeploy ", len(w.clouds.CodeDeploy().Applications()), len(w.clouds.CodeDeploy().Groups())))
	names, err := w.engine.Specs(w.t.Context())
	w.must(err)
	for _, name := range names {
		s := w.status(name)
		lines = append(lines, fmt.Sprint(name, s.Revision, s.Phase))
		for key, r := range s.Resources {
			lines = append(lines, fmt.Sprint(name, key, r.ID, r.Phase))
		}
		if !slices.ContainsFunc(w.services.Notices(), func(n platform.Notice) bool {
			return n.Attributes["spec"] == name && n.Attributes["phase"] == string(s.Phase)
		}) || s.Phase == status.Applying {
			lines = append(lines, name+" was not told of, or is not at rest")
		}
	}
	slices.Sort(lines)
	return lines
}
