package kinds_test

import (
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/status"
)

func TestDeploymentMayWaitForDays(t *testing.T) {
	inWorld(t, func(w *world) {
		w.drop(copyingSpec("v1", "actionOnTimeout: STOP_DEPLOYMENT, waitTimeInMinutes: 2880"))
		for i := range 2 {
			time.Sleep(40 * time.Hour)
			w.settle()
			equal(w, "the deployment", w.clouds.CodeDeploy().Deployments()[i].Status, "Ready")
			w.do(command.Command{Action: command.Continue})
			w.expect(status.Ready, "")
			_, err := w.desk.Submit(w.t.Context(), command.Command{Action: command.Roll, Spec: w.spec, Resource: group.key}, command.Approver)
			w.must(err)
			w.settle()
		}
	})
}

func TestRefreshMayPauseAndBakeForDays(t *testing.T) {
	inWorld(t, func(w *world) {
		spec := func(image string) string {
			return strings.Replace(specOf(image, []entry{template, fleet}, declared), "instanceRefresh: {}",
				"instanceRefresh: {checkpointPercentages: [50, 100], checkpointDelay: 86400, bakeTime: 172800}", 1)
		}
		w.apply(spec(oldImage))
		w.drop(spec(newImage))
		for _, stage := range []string{"checkpoint of 50%", "baking", "baking"} {
			w.expect(status.Applying, stage)
			time.Sleep(24 * time.Hour)
			w.settle()
		}
		w.expect(status.Ready, "")
		equal(w, "images", row{members: fleetMembers}.images(w), []string{newImage})
		equal(w, "refreshes", len(w.clouds.AutoScaling().Groups()[0].Refreshes), 1)
	})
}

func TestActionThatHasRunIsNotDrift(t *testing.T) {
	inWorld(t, func(w *world) {
		once := action
		once.properties = `scheduledActionName: once, desiredCapacity: 5, startTime: "` + time.Now().Add(time.Hour).Format(time.RFC3339) + `"`
		w.apply(specOf(oldImage, []entry{template, fleet, once}, declared))
		w.run(2 * time.Hour)
		equal(w, "actions", len(w.clouds.AutoScaling().Groups()[0].Actions), 0)
		w.expectQuietSweep()
	})
}
