package simulation_test

import (
	"slices"
	"strings"
	"time"
)

// theme is what a seed is sure to have, beside all that it draws. Seeds take the themes in turn, so that a few cover them all.
type theme struct {
	family  family
	opening opening
	scoped  bool
}

// opening is what the users do first, once their specs have had time to be ready.
type opening int

const (
	switching opening = iota
	regretting
	rolling
	// mixed is a push, a preview or a time of denials.
	mixed
	// hasty users do not wait for that.
	hasty
	openings
)

func themeOf(seed uint64) theme {
	all := slices.Concat(families, favoured)
	turn, count := int(seed-1), len(all)
	return theme{family: all[turn%count], opening: opening(turn/count) % openings, scoped: turn%7 == 0}
}

// mayHave is false of something that happens to another family than the theme's, and so is seldom drawn.
func (t theme) mayHave(what string) bool {
	first, _, _ := strings.Cut(what, " ")
	return family(first) == t.family || !slices.Contains(families, family(first))
}

func (w *world) open(o opening) {
	if o == hasty {
		w.run(pick(w.scheduler, time.Second, time.Second, time.Minute))
		return
	}
	for range 2 {
		w.run(pick(w.scheduler, 40*time.Second, 90*time.Second))
		for _, f := range w.files {
			w.considerPlan(f)
		}
	}
	switch o {
	case switching:
		w.scaleDuringSwitch()
	case regretting:
		w.regret()
	case rolling:
		w.rollAll()
	case mixed:
		pick(w.scheduler, w.push, w.preview, w.revokeCredentials, w.revokeCredentials)()
	default:
	}
	w.run(w.between(0, time.Minute))
}
