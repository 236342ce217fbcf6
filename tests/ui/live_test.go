package ui_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
)

func TestAnOpenPageFollowsAnEmptyEstateThroughARoll(t *testing.T) {
	dir := snapshot{}.fill(t, t.TempDir())
	drop := func(text string) {
		draft := filepath.Join(dir, "draft")
		expect.NoError(t, os.WriteFile(draft, []byte(text), 0o600))
		expect.NoError(t, os.Rename(draft, filepath.Join(dir, "specs", "web.yaml")))
	}
	harness.StartCLI(t, nil, "run", "--sandbox", "--dir", dir)
	address, _ := serve(t, nil, "--dir", dir)
	b := newTab(t)
	b.open(address)
	b.shows("#empty", "No spec has a status yet")

	// A batch takes a second, and there is one for each instance. So even a busy machine sees the roll on its way.
	fleet := strings.NewReplacer("desiredCapacity: 8", "desiredCapacity: 20", "maxSize: 16", "maxSize: 20", "Percentage: 10}", "Percentage: 5}").Replace(testdata("fleet.yaml"))
	drop(fleet)
	b.shows(byID("spec:web.yaml"), `ready.*20/20 healthy`)
	b.click(".name")
	b.shows(".node", `^fleet ready`)

	eval[bool](b, `(document.querySelector("#tabs a").focus(), window.marked = document.activeElement, true)`)
	drop(strings.Replace(fleet, "a001", "a002", 1))
	b.shows(".node", `^fleet applying .* [1-9]\d?%$`)
	b.shows("#title, #facts", `^web.yaml ready \| Revision 2`)
	expect.Same(t, "the focus has stayed, with no reload", true, eval[bool](b, "window.marked === document.activeElement"))
}

func ready(name string) status.Status {
	return status.Status{Spec: name, Revision: 1, Sequence: 1, Condition: status.Condition{Phase: status.Ready}}
}

func TestAPageSaysWhenItHasLostItsSource(t *testing.T) {
	dir := snapshot{statuses: []status.Status{ready("a.yaml"), ready("b.yaml")}}.fill(t, filepath.Join(t.TempDir(), "shop"))
	address, process := serve(t, nil, "--dir", dir)
	b := newTab(t)
	b.open(address)
	b.shows(".name", `^a.yaml \| b.yaml$`)
	b.shows(".alert", `^$`)

	expect.NoError(t, os.Rename(dir, dir+".away"))
	b.shows(".alert", `^The statuses cannot be read\. What this page shows may be out of date\.`)
	b.shows("#age", `^Read ([4-9]s|\d\ds|\dm) ago$`)
	b.shows(".name", `^a.yaml \| b.yaml$`)

	expect.NoError(t, os.WriteFile(filepath.Join(dir+".away", "status", "b.yaml.json"), []byte("{"), 0o600))
	expect.NoError(t, os.Rename(dir+".away", dir))
	b.shows(".alert", `^$`)
	b.shows("#problems, #specs .name", `b.yaml unreadable .*damaged.* \| a.yaml$`)

	process.Interrupt(t)
	expect.Same(t, "exit status", 0, process.Wait(t))
	b.shows(".alert", `^This page has lost specdrop ui\.`)
	b.shows(".name", `^b.yaml \| a.yaml$`)
}

func TestAStacksPageKeepsToThePrefixAgainstMoto(t *testing.T) {
	stack := harness.StartMoto(t).Provision(t)
	waiting := ready("shop/web.yaml")
	waiting.Condition, waiting.Plan = status.Condition{Phase: status.Waiting, Reason: status.ForApproval}, &status.Plan{ID: "p-1"}
	event := status.Event{Spec: waiting.Spec, Sequence: 1, Revision: 1, Phase: status.Waiting, Message: "from the table"}
	snapshot{[]status.Status{waiting, ready("other/web.yaml")}, []status.Event{event}}.saveIn(t, stack.Platform)
	address, _ := serve(t, append(stack.Env(), "SPECDROP_PREFIX=shop"))
	b := newTab(t)
	b.open(address)
	b.shows(".source", "^s3://"+stack.Settings.Bucket+"/specs/shop/$")
	b.shows(".name, .command code", `^shop/web.yaml \| specdrop approve shop/web.yaml p-1$`)
	expect.Same(t, "a spec outside the prefix", 404, b.open(address+"specs/other/web.yaml"))
	b.open(address + "specs/shop/web.yaml?view=history")
	b.shows("#events", "from the table")
}
