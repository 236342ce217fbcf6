package engine_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

// The schedules fall due once, shortly after each cell's action.
func tableSpec(imageID, extra string) string {
	return "policy: {freeze: [{cron: '55 1 * * SUN', duration: 20m}]}\n" + "config: {note: {default: a}}\n" + onBacklog + `schedules:
  up: {at: "2000-01-02T02:00:10Z", action: scale, resource: up, desired: 9}
  down: {at: "2000-01-02T02:00:10Z", action: scale, resource: fleet, max: 1}
  later: {every: 24000h, action: sync}
` + specOf(
		fleet("fleet", image(imageID), edits{"description": "${note}"}), fleet("up", image(imageID)), fleet("still", edits{"description": "ours"}),
		entry("pet", "spotinst:aws:ManagedInstance", edits{
			"name": "pet", "region": "eu-west-1", "product": "Linux/UNIX", "imageId": "ami-1", "instanceTypes": "[t3.small]",
			"subnetIds": "[subnet-1]", "vpcId": "vpc-1", "persistBlockDevices": "true",
		}, nil), extra)
}

type condition int

const (
	frozen condition = iota
	paused
	unapproved
	rolling
)

// cell is a world in one condition. text is the spec as last dropped.
type cell struct {
	*world
	condition
	text string
}

func (c *cell) dropText(text string) {
	if c.condition != frozen {
		text = strings.Replace(text, "SUN", "WED", 1)
	}
	c.text = text
	c.Drop(web, text)
}

func (c *cell) order(action command.Action, more command.Command) {
	more.Action, more.Spec = action, web
	c.Submit(more)
}

func (c *cell) wrote(operation, holding string) bool {
	return slices.ContainsFunc(c.Clouds.Writes(), func(call sandbox.Call) bool {
		return call.Operation == operation && strings.Contains(call.Path+string(call.Body), holding)
	})
}

func (c *cell) ended(outcome string) bool {
	return slices.ContainsFunc(c.outcomes(web), func(told string) bool { return strings.HasSuffix(told, outcome) })
}

type row struct {
	// before runs ahead of the condition, and act within it.
	before, act func(*cell)
	happened    func(*cell) bool
}

func ordering(action command.Action, more command.Command) func(*cell) {
	return func(c *cell) { c.order(action, more) }
}

func writing(operation, holding string) func(*cell) bool {
	return func(c *cell) bool { return c.wrote(operation, holding) }
}

func ending(outcome string) func(*cell) bool { return func(c *cell) bool { return c.ended(outcome) } }

func meddlingThen(sync command.Command) func(*cell) {
	return func(c *cell) {
		c.byHand("PUT", "/"+c.Status(web).Resources["still"].ID, `{"group": `+theirs+`}`)
		c.order(command.Sync, sync)
	}
}

func isDrift(n platform.Notice) bool { return n.Attributes["drift"] != "" }

var blueGreen = deployGroup("group", edits{
	"autoscalingGroups": "[blue]", "loadBalancerInfo": "{targetGroupInfos: [{name: web}]}",
	"deploymentStyle":           "{deploymentType: BLUE_GREEN, deploymentOption: WITH_TRAFFIC_CONTROL}",
	"blueGreenDeploymentConfig": "{greenFleetProvisioningOption: {action: COPY_AUTO_SCALING_GROUP}, deploymentReadyOption: {actionOnTimeout: STOP_DEPLOYMENT, waitTimeInMinutes: 2880}, terminateBlueInstancesOnDeploymentSuccess: {action: KEEP_ALIVE}}",
}) + entry("release", "specdrop:codedeploy:Deployment", edits{
	"appName": "${app.name}", "deploymentGroupName": "${group.deploymentGroupName}",
	"revision": "{s3Location: {bucket: builds, key: 1.zip, bundleType: zip}}",
}, nil)

var rows = map[string]row{
	"an upload": {act: func(c *cell) {
		c.dropText(strings.Replace(tableSpec("ami-1", app("app")), "default: a", "default: edited", 1))
	}, happened: writing("UpdateGroup", "edited")},
	"`set`":                  {act: func(c *cell) { c.Submit(setting("note", `"edited"`)) }, happened: writing("UpdateGroup", "edited")},
	"`scale`":                {act: ordering(command.Scale, command.Command{Resource: "fleet", Max: new(17)}), happened: writing("UpdateGroup", `"maximum":17`)},
	"a scheduled scale-up":   {act: func(*cell) {}, happened: writing("UpdateGroup", `"target":9`)},
	"a scheduled scale-down": {act: func(*cell) {}, happened: writing("UpdateGroup", `"maximum":1,`)},
	"a trigger's `scale`":    {act: func(c *cell) { c.alarm("1", "backlog", "ALARM") }, happened: writing("UpdateGroup", `"target":4`)},
	"`roll`":                 {act: ordering(command.Roll, command.Command{Resource: "still"}), happened: writing("StartRoll", "")},
	"`stop`, `start`":        {act: ordering(command.Stop, command.Command{Resource: "pet"}), happened: writing("PauseManagedInstance", "")},
	"`sync`": {act: meddlingThen(command.Command{}), happened: func(c *cell) bool {
		return slices.ContainsFunc(c.Services.Notices(), isDrift)
	}},
	"drift repair": {act: meddlingThen(command.Command{Correct: true}), happened: writing("UpdateGroup", `"ours"`)},
	"`continue`": {
		before: func(c *cell) { c.dropText(tableSpec("ami-1", app("app")+blueGreen)) },
		act:    ordering(command.Continue, command.Command{}), happened: writing("ContinueDeployment", ""),
	},
	"`cancel`": {act: ordering(command.Cancel, command.Command{}), happened: func(c *cell) bool { return c.Status(web).Phase == status.Cancelled }},
	"`retry`": {
		before: func(c *cell) {
			c.Clouds.Inject(sandbox.Fault{Operation: "UpdateGroup", Kind: sandbox.Refuse})
			c.dropText(strings.Replace(tableSpec("ami-1", app("app")), "default: a", "default: edited", 1))
		},
		act: ordering(command.Retry, command.Command{}), happened: func(c *cell) bool { return c.ended("retry done") && c.wrote("UpdateGroup", "edited") },
	},
	"`rollback`": {act: ordering(command.Rollback, command.Command{To: 1}), happened: writing("UpdateGroup", "ami-0")},
	"`pause`, `resume`, `skip`": {act: func(c *cell) {
		c.order(command.Skip, command.Command{Schedule: "later"})
		c.order(command.Pause, command.Command{})
		c.order(command.Resume, command.Command{})
	}, happened: func(c *cell) bool { return c.ended("skip done") && c.ended("pause done") && c.ended("resume done") }},
	"`approve`": {
		before: func(c *cell) { c.dropText(tableSpec("ami-1", "")) },
		act:    func(c *cell) { c.order(command.Approve, command.Command{Plan: c.Status(web).Plan.ID}) }, happened: writing("DeleteApplication", ""),
	},
	"`forget`": {act: ordering(command.Forget, command.Command{Resource: "still"}), happened: ending("forget done")},
}

func TestTheTableOfWhatWaitsForWhatIsTrue(t *testing.T) {
	page, err := os.ReadFile("../../docs/rolls.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "| Action | In a freeze |")
	table, _, _ := strings.Cut(section, "\n\n")
	lines := strings.Split(table, "\n")[2:]
	if len(lines) != len(rows) {
		t.Errorf("the table has %d rows, and the test %d", len(lines), len(rows))
	}
	for _, action := range command.Actions(command.Approver) {
		if action != string(command.Promote) && !strings.Contains(table, "`"+action+"`") { // Only a pipeline takes promote.
			t.Errorf("the table leaves out %s", action)
		}
	}
	for _, line := range lines {
		cells := strings.Split(line, "|")
		name := strings.TrimSpace(cells[1])
		for i, column := range []string{"freeze", "pause", "approval", "roll"} {
			if want := strings.TrimSpace(cells[i+2]); want != "" {
				t.Run(name+" and "+column, func(t *testing.T) {
					t.Parallel()
					inWorld(t, func(w *world) { expect.Same(w.T, "it", want, rows[name].try(&cell{world: w, condition: condition(i)})) })
				})
			}
		}
	}
}

func (r row) try(c *cell) string {
	start := time.Date(2000, time.January, 2, 2, 0, 0, 0, time.UTC)
	time.Sleep(time.Until(start.Add(-25 * time.Minute))) // The freeze has not begun.
	for _, id := range []string{"ami-0", "ami-1"} {
		c.dropText(tableSpec(id, app("app")))
		c.Until(time.Now().Add(5 * time.Minute))
		c.Expect(web, status.Ready, "")
	}
	if r.before != nil {
		r.before(c)
	}
	c.Until(start.Add(-5 * time.Second))
	switch c.condition {
	case paused:
		c.order(command.Pause, command.Command{Until: start.Add(10 * time.Minute)})
	case unapproved:
		c.dropText(strings.Replace(c.text, app("app"), "", 1))
	case rolling:
		c.dropText(strings.Replace(c.text, "imageId: ami-1", "imageId: ami-2", 2))
	}
	c.Until(start)
	c.Clouds.ResetCalls()
	r.act(c)
	c.Until(start.Add(50 * time.Second))
	switch {
	case r.happened(c):
		return "runs"
	case c.ended("refused"):
		return "refused"
	}
	if c.condition == unapproved {
		c.Approve(web)
	}
	if c.Work(30 * time.Minute); r.happened(c) {
		return "waits"
	}
	return "is lost"
}
