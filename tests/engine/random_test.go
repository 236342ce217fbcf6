package engine_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
)

// The seed fixes what people do and which faults come, but not the order of calls that run side by side.
func TestAnyMixOfEditsCommandsFaultsAndCrashesEndsInTheLastSpec(t *testing.T) {
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("SPECDROP_SEEDS"), "20"))
	if err != nil {
		t.Fatal(err)
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			inWorld(t, func(w *world) {
				w = newWorld(w.t, sandbox.Options{RollBatch: 10 * time.Second})
				g := &gambler{world: w, Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
				g.play()
			})
		})
	}
}

type gambler struct {
	*world
	*rand.Rand
	approvals int
}

func pick[T any](g *gambler, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *gambler) play() {
	if g.IntN(2) == 0 {
		g.clouds.SetReadLag(lag)
	}
	g.apply(specOf(fleet("a"), app("app")))
	for range 25 {
		g.disturb()
		g.act()
		g.until(time.Now().Add(pick(g, 0, time.Second, 15*time.Second, time.Minute, 5*time.Minute)))
		if g.approvals == 0 && slices.ContainsFunc(g.writes(), func(op string) bool { return strings.HasPrefix(op, "Delete") }) {
			g.t.Fatal("something was deleted without an approval")
		}
	}
	g.fuse.blowAt = 0
	g.submit(command.Command{Action: command.Resume, Spec: web})
	g.settle()
	g.drop(web, "description: the end\n"+specOf(fleet("a", image("ami-end")), fleet("b", image("ami-end"), options(`dependsOn: ["${a}"]`))))
	for range 3 { // Faults that were injected for a call which never came may still fail it.
		g.settle()
		g.unblock(g.status(web))
	}
	g.settle()
	g.expect(web, status.Ready, "")
	var groups []string
	for _, group := range g.clouds.Spot().Groups() {
		if running := images(group); len(running) > 0 && !slices.Equal(running, []string{"ami-end"}) {
			g.t.Errorf("%s runs %s", group.Name, running)
		}
		groups = append(groups, group.Name)
	}
	slices.Sort(groups)
	equal(g.world, "groups", groups, []string{"a", "b"})
	equal(g.world, "other objects", len(g.clouds.CodeDeploy().Applications())+len(g.clouds.DeploymentManager().Deployments()), 0)
	_, waking := g.services.NextDue()
	equal(g.world, "wake-ups are left", waking, false)
}

func (g *gambler) disturb() {
	switch g.IntN(5) {
	case 0:
		g.fuse.blowAt = g.fuse.edges + 1 + g.IntN(40)
	case 1:
		g.clouds.Inject(sandbox.Fault{
			Operation: pick(g, "CreateGroup", "UpdateGroup", "StartRoll", "GetRoll", "ListGroups", "DeleteGroup", "CreateApplication", "insert", "update"),
			Kind:      pick(g, sandbox.Throttle, sandbox.ServerError, sandbox.LostReply),
		})
	}
}

func (g *gambler) act() {
	switch g.IntN(12) {
	case 0:
		g.remove(web)
	case 1:
		g.drop(web, "resources: [")
	case 2, 3:
		g.unblock(g.status(web))
	case 4:
		g.submit(scale("*", command.Command{By: new(g.IntN(5) - 2)}))
	case 5:
		g.submit(command.Command{Action: pick(g, command.Cancel, command.Rollback, command.Pause, command.Resume, command.Sync), Spec: web})
	case 6:
		g.submit(command.Command{Action: command.Roll, Spec: web, Resource: "*"})
	default:
		g.drop(web, g.anySpec())
	}
}

func (g *gambler) unblock(s status.Status) {
	if s.Reason == status.ForApproval {
		g.approvals++
		g.submit(approving(s.Plan.ID))
	} else if s.Phase != status.Ready {
		g.submit(command.Command{Action: command.Retry, Spec: web})
	}
}

func (g *gambler) anySpec() string {
	changes := func(name string) edits {
		return edits{
			"name": name, "imageId": pick(g, "ami-1", "ami-2", "ami-3", "ami-unhealthy"), "description": pick(g, "", "x", "y"),
			"product": pick(g, "Linux/UNIX", "Linux/UNIX", "Linux/UNIX", "Windows"), "options": pick(g, "", "", "rollout: {bake: 2m}"),
		}
	}
	resources := slices.DeleteFunc([]string{
		fleet(pick(g, "a", "a", "renamed"), changes("a")), fleet("b", changes("b")),
		app("app", edits{"computePlatform": pick(g, "", "", "Lambda")}), google("assets", pick(g, "eu", "us"), pick(g, "asia", "unhealthy", "asia")),
	}, func(string) bool { return g.IntN(4) == 0 })
	return pick(g, "", halting) + specOf(resources...)
}
