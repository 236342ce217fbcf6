package serving_test

import (
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/enginetest"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestASpecMovesInTheMiddleOfABlueGreenSwitch(t *testing.T) {
	inWorld(t, func(w world) {
		const former = "shop/former.yaml"
		w.Spec = former
		w.Apply(shop{Release: "1", BlueGreen: "TERMINATE"}.String())
		second := shop{Release: "2", BlueGreen: "TERMINATE"}.String()
		w.Drop(former, second)
		w.Wait(12 * time.Second)
		expect.Same(w.T, "groups during the switch", 2, len(w.Clouds.AutoScaling().Groups()))
		w.Submit(scaleTo(5))

		w.AnswerNext("GetDeployment", 3, enginetest.Forbidden)
		expect.NoError(w.T, layout.WriteMove(w.T.Context(), w.Services.Bucket, layout.Move{ID: "1", From: former, To: web, Inferred: true}))
		w.Remove(former)
		w.Drop(web, second)
		w.Spec = web
		w.Wait(10 * time.Second)
		w.Expect(web, status.Applying, "")
		w.Settle()
		w.Expect(former, status.Deleted, "moved")
		w.Expect(web, status.Ready, "")
		w.expectFleets("5 ami-1 2")

		w.Do(rollback)
		w.expectFleets("5 ami-1 1")
	})
}
