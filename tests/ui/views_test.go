package ui_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
)

func TestEachViewShowsWhatTheEngineDid(t *testing.T) {
	harness.BuildCLI(t) // Before the estate's bakes and soaks begin to run out.
	estate := busyEstate(t)
	dir := estate.fill(t, estateFolder(t))
	address, _ := serve(t, nil, "--dir", dir)
	b := newTab(t)
	approval := "specdrop approve --dir " + dir + " prod/eu/search.yaml " + estate.status("prod/eu/search.yaml").Plan.ID

	b.step("the overview has problems first", func(b tab) {
		b.open(address)
		b.shows(".tile", `^14 All specs \| 4 Need attention \| 2 Waiting \| 3 In progress \| 7 Ready$`)
		b.shows("#problems .name", `^prod/eu/mailer.yaml \| pipelines/web.yaml \| prod/eu/search.yaml \| prod/us/web.yaml$`)
		b.shows(byID("spec:prod/eu/mailer.yaml"), `rolled back.*8/8 healthy.*ami-unhealthy.*specdrop\s+retry`)
		b.shows(byID("spec:prod/us/web.yaml"), `paused.*specdrop\s+resume`)
		b.shows(byID("spec:prod/eu/proxy.yaml"), `applying \d+% .*a001 → .*a002`)
		b.shows(byID("spec:prod/eu/api.yaml")+" .runs", `102\.zip`)
		b.shows("#age", `^Read \d+s ago$`)
	})
	b.step("a command is copied whole", func(b tab) {
		b.open(address)
		eval[bool](b, "(navigator.clipboard.writeText = async text => { window.copied = text }, true)")
		b.click(byID("spec:prod/eu/search.yaml") + " .copy")
		expect.Same(b.t, "copied", approval, eval[string](b, "window.copied"))
	})
	b.step("search and filters are in the address, and work by keyboard", func(b tab) {
		b.open(address)
		b.press("/")
		b.press(kb.Backspace + "prod/**/api.yaml") // Unlike a keyboard, the driver types the slash even though the page has taken it.
		b.shows(".name", `^prod/eu/api.yaml \| prod/us/api.yaml$`)
		b.press(" us/")
		b.shows(".name", `^prod/us/api.yaml$`)
		b.open(eval[string](b, "location.href"))
		b.shows(".name", `^prod/us/api.yaml$`)
		b.press("j" + kb.Enter)
		b.shows("h1", `^prod/us/api.yaml$`)

		b.open(address + "?folder=prod/")
		b.click(".tile.warn")
		b.shows(".name", `^prod/eu/search.yaml$`)
		b.open(address + "?q=nothing-like-it")
		b.shows("#unmatched", "No spec matches")
	})
	b.step("the theme is kept", func(b tab) {
		const background = "getComputedStyle(document.body).backgroundColor"
		b.open(address)
		before := eval[string](b, background)
		b.press("t")
		b.do(chromedp.Reload())
		if after := eval[string](b, background); after == before {
			b.t.Errorf("the background is still %s", after)
		}
	})
	b.step("a pipeline has releases against stages", func(b tab) {
		b.open(address + "specs/pipelines/api.yaml")
		b.shows(".stage", `^dev ready Release 3 build=104 .* \| staging applying Release 3 .*Soaking \d+m \d+s left.* \| prod ready Release 1 build=102 `)
		b.shows(byID("release:3")+" td", `^ready \| soaking .* left \| $`)
		b.shows(byID("release:2")+" > *", `rejected.*"errors".* \| rolled back \|  \| $`)
		b.shows(byID("release:1")+" td", `^Not here now \| Not here now \| ready$`)
		b.shows(".check .badge", `^pass \| pass \| pass \| pass$`)
		b.shows(".check text.limit", `^max 0.01 `)
		left := b.texts(".soak time")[0]
		harness.Await(b.t, func() (bool, string) { return b.texts(".soak time")[0] != left, "the soak stays at " + left })

		b.open(address + "specs/pipelines/web.yaml")
		b.shows(byID("release:1")+" td", `waiting: approval$`)
		b.shows(byID("stage:prod"), `Release 1 is next waiting: approval`)
		b.shows("#next code", `^specdrop approve .* pipelines/web.yaml `+estate.status("pipelines/web.yaml").Plan.ID)
	})
	b.step("a spec has its waves", func(b tab) {
		b.open(address + "specs/dev/eu/web.yaml")
		b.shows(".graph text", `^WAVE 1 \| WAVE 2 \| WAVE 3 \| WAVE 4$`)
		b.shows(".node strong", `^web-template \| web-app \| web-fleet \| web-group \| web-release$`)
		expect.Same(b.t, "edges", 4, len(b.texts(".graph path")))
		b.shows(byID("node:web-fleet")+" .node", `1/1 healthy`)
		b.shows(byID("node:web-release")+" .node", `applying.*Baking, \d.* left`)
		b.shows("#values", `build 59 from set`)
		b.shows("#facts", `Stage dev of pipelines/web.yaml`)
	})
	b.step("a plan is a diff", func(b tab) {
		b.open(address + "specs/prod/eu/search.yaml")
		b.click("#next a")
		b.shows(".change", `^update fleet .*maxSize: 16 -> 20 \| delete app .*destructive$`)
		b.shows("#next code", "^"+regexp.QuoteMeta(approval))
	})
	b.step("the history is newest first", func(b tab) {
		b.open(address + "specs/prod/eu/mailer.yaml?view=history")
		b.shows("#events .badge", `^rolled back \|.* rolling back \|.* set done \| ready \| applying$`)
		b.shows("#events > li > .line", `set done Revision 2 by dana commit=4f1c9e2`)
		b.click("#events summary")
		b.shows("#events details[open]", `imageId:.*ami-0a11c0de00000a001.*ami-unhealthy`)
	})
	b.step("the week is a chart", func(b tab) {
		b.open(address + "specs/prod/eu/worker.yaml?view=week")
		b.shows(byID("capacity:fleet")+" h2", `12 at most.*Europe/Berlin`)
		b.shows("#runs tbody tr", `07:00 \w+ open scale fleet: desired 12`)
		steps := strings.Join(eval[[]string](b, `[...document.querySelectorAll(".chart title")].map(e => e.textContent)`), "; ")
		if !regexp.MustCompile(`^freeze; .*12 from Mon \d+ \w+ 07:00; 3 from Mon \d+ \w+ 20:00`).MatchString(steps) {
			b.t.Errorf("the chart has %s", steps)
		}
	})
	b.step("what does not exist is not found", func(b tab) {
		for _, path := range []string{"specs/prod/eu/nothing.yaml", "specs/prod/eu/api.yaml?view=releases", "elsewhere"} {
			expect.Same(b.t, path, 404, b.open(address+path))
			b.shows("h1", "^Not found$")
		}
	})
	b.step("every view fits a phone", func(b tab) { everyViewFits(b, address) })
}
