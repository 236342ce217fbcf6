package kinds_test

import (
	"testing"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/status"
)

func TestFleetThatIsReplacedTogetherWithABuildFollowsItsCopy(t *testing.T) {
	inWorld(t, func(w *world) {
		spec := func(build string) string {
			return withoutApproval + copyingSpec(build, "actionOnTimeout: CONTINUE_DEPLOYMENT")
		}
		w.apply(spec("v1"))
		w.apply(secondFleet(spec("v2")))
		w.expectQuietSweep()
		equal(w, "id", w.status().Resources[fleet.key].ID, w.latestCopy(2).Name)
		w.do(command.Command{Action: command.Rollback})
		w.expect(status.RolledBack, "")
		w.expectQuietSweep()
		equal(w, "id after a rollback", w.status().Resources[fleet.key].ID, w.clouds.CodeDeploy().Deployments()[2].Copy)
	})
}
