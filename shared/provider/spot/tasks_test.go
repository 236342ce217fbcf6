package spot_test

import (
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
)

func TestAOneTimeTaskThatHasRunIsNeitherDriftNorSentAgain(t *testing.T) {
	const (
		once      = `{taskType: backup_ami, startTime: "2000-01-01T01:00:00Z"}` // Virtual time starts an hour earlier.
		recurring = `{taskType: backup_ami, startTime: "2000-01-01T01:00:00Z", frequency: daily}`
	)
	simulate(t, func(c cloud) {
		ref, _ := c.create(group("scheduledTasks: [" + once + "]"))
		equal(c.t, "sent in time", len(c.sent("group.scheduling.tasks").([]any)), 1)
		drift := func(live resource.Values) int { return len(declaration().Drift(ref.Properties, live)) }
		removed := c.observe(ref).Properties
		delete(removed, "scheduledTasks")
		equal(c.t, "drift if it goes early", drift(removed), 1)

		time.Sleep(2 * time.Hour)
		equal(c.t, "drift once Spot has removed it", drift(removed), 0)
		equal(c.t, "drift while Spot still lists it", drift(c.observe(ref).Properties), 0)
		checkCases(c.t, declaration(), group, [][2]string{{"scheduledTasks: [" + once + "]", "warning: scheduledTasks.0.startTime has passed"}})

		c.update(&ref, group("scheduledTasks: ["+once+", "+recurring+"]"))
		sent := resource.AsValues(c.sent("group.scheduling")).Blocks("tasks")
		equal(c.t, "sent later", each(sent, func(task resource.Values) string { return task.Text("frequency") }), []string{"daily"})
	})
}
