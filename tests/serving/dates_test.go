package serving_test

import (
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

func TestAFleetRestsOnTheHolidaysOfAValuesFile(t *testing.T) {
	inWorld(t, func(w world) {
		w.Put("specs/_values.yaml", "holidays: [2000-01-02..2000-01-03]")
		w.Apply(shop{More: `  holidays: {type: array, items: {type: string}}
` + strings.Replace(officeHours, "reset: true", `reset: true, except: "${holidays}"`, 1)}.String())
		w.expectSizesAt(24+8, "1/1/40")
		w.expectSizesAt(48+8, "1/1/40")
		expect.Same(t, "warnings", nil, w.Status(web).Warnings)
		w.expectSizesAt(72+8, "2/2/40")
		expect.Same(t, "warnings at last", []string{
			`the except dates of the schedule "morning" have run out with 2000-01-02..2000-01-03: add the coming ones, or remove them`,
		}, w.Status(web).Warnings)
	})
}

func frozenOn(dates, image string) string {
	return shop{Image: image, More: "policy: {freeze: [{dates: [" + dates + "], timeZone: Europe/Berlin}]}"}.String()
}

func TestAChangeWaitsForTheLastDateOfAFreezeInItsZone(t *testing.T) {
	inOffice(t, frozenOn("2000-01-02, 2000-01-03", "ami-1"), func(w world) {
		w.Until(hour(23)) // It is midnight in Berlin.
		w.DropAndSettle(web, frozenOn("2000-01-02, 2000-01-03", "ami-2"))
		w.Expect(web, status.Waiting, "frozen until 2000-01-03T23:00:00Z")
		w.Do(holdAt(4, hour(30)))
		w.expectFleets("4 ami-1")
		w.Until(hour(70.9))
		w.expectFleets("2 ami-1")
		w.Until(hour(72))
		w.expectFleets("2 ami-2")
	})
}

func TestOnlyGivingUpAComingDateOfAFreezeNeedsApproval(t *testing.T) {
	inOffice(t, frozenOn("1999-12-24, 2000-02-01..2000-02-03", "ami-1"), func(w world) {
		w.Apply(frozenOn("2000-01-31..2000-02-03", "ami-1"))
		plan := w.DropAndSettle(web, frozenOn("2000-01-31..2000-02-02", "ami-1")).Plan
		w.Expect(web, status.Waiting, "approval")
		expect.Same(t, "why", "the freeze on 2000-01-31..2000-02-03 is shortened, moved or removed", plan.Changes[0].Reason)
		w.Do(command.Command{Action: command.Approve, Plan: plan.ID})
		w.Expect(web, status.Ready, "")
	})
}
