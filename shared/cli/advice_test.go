package cli_test

import (
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/status"
)

func TestStatusAndWhyGiveTheSameAdvice(t *testing.T) {
	inFolder(t, func(f *folder) {
		plan := &status.Plan{ID: "p-1"}
		for _, s := range []status.Status{
			{Condition: status.Condition{Phase: status.Waiting, Reason: status.Rejected}, Plan: plan},
			{Condition: status.Condition{Phase: status.Waiting, Reason: status.ForData}, Plan: plan},
			{Condition: status.Condition{Phase: status.Failed}, InForce: &status.InForce{Revision: 2}},
			{Condition: status.Condition{Phase: status.Failed}, LedBy: "api.yaml"},
			{Condition: status.Condition{Phase: status.Ready}, Paused: &status.Pause{}},
		} {
			s.Spec, s.Revision = "-web.yaml", 2
			f.putStatus(s)
			why := f.run("why", "--", s.Spec).out
			advice := why[strings.LastIndex(why, "\n\n")+2:]
			r := f.run("status", "--", s.Spec)
			r.require(strings.Contains(advice, ": specdrop ") && strings.HasSuffix(r.out, advice), "at the end", advice)
		}
	})
}
