package resource_test

import "testing"

func TestFitMovesOtherSizesJustFarEnough(t *testing.T) {
	live := values("min: 2, max: 8, desired: 4")
	for sent, want := range map[string]string{
		"desired: 5":      "desired: 5",
		"max: 5":          "max: 5",
		"min: 6":          "min: 6, desired: 6",
		"min: 10":         "min: 10, max: 10, desired: 10",
		"max: 3":          "max: 3, desired: 3",
		"max: 0":          "min: 0, max: 0, desired: 0",
		"desired: 20":     "desired: 8",
		"desired: 0":      "desired: 2",
		"min: 0, max: 20": "min: 0, max: 20",
	} {
		equal(t, sent, fleet.Sizes.Fit(values(sent), live), values(want))
	}
	equal(t, "without live sizes", fleet.Sizes.Fit(values("min: 6"), nil), values("min: 6"))
}

func TestSizeChangesLeaveOutWhatIsAlreadySo(t *testing.T) {
	equal(t, "changes", summary(fleet.Sizes.Changes(values("min: 2, max: 3"), values("min: 2, max: 8, desired: 4"))), "max desired")
}

func TestAReplacementInheritsTheSizesThatTheSpecDidNotJustChange(t *testing.T) {
	applied, live := values("min: 1, max: 5, desired: 2"), values("min: 1, max: 9, desired: 7, note: old")
	for desired, want := range map[string]string{
		"min: 1, max: 5, desired: 2, note: new": "min: 1, max: 9, desired: 7, note: new",
		"min: 1, max: 5, desired: 3":            "min: 1, max: 9, desired: 3",
		"min: 1, max: 4, desired: 2":            "min: 1, max: 4, desired: 4",
		"":                                      "min: 1, max: 9, desired: 7",
	} {
		equal(t, desired, fleet.Inherit(values(desired), applied, live), values(want))
	}
	equal(t, "with nothing live", fleet.Inherit(applied, applied, nil), applied)
}
