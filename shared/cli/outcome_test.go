package cli_test

import (
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/cli"
	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/status"
)

type dispatchJSON struct {
	Spec, ID  string
	Duplicate bool
	Outcome   *status.Event
	Revision  *status.InForce
	Status    *status.Status
}

func (r result) dispatch() dispatchJSON {
	r.t.Helper()
	all := decode[[]dispatchJSON](r)
	r.require(len(all) == 1 && all[0].Spec == "web.yaml", "one entry, for", "web.yaml")
	return all[0]
}

func TestJSONOfAVerbHasItsOutcomeAndTheFinalStatus(t *testing.T) {
	withFleet(t, func(f *folder) {
		f.inWindow(80, 24)
		r := f.run("set", "web.yaml", "image=ami-2", "--id", "b1", "--json").exits(0)
		r.require(r.dispatch() == dispatchJSON{Spec: "web.yaml", ID: "b1"}, "only", "the spec and the id")

		r = f.run("set", "web.yaml", "image=ami-2", "--id", "b1", "--json", "--wait", "--timeout", "700ms").exits(3).complains("not finished")
		r.require(r.dispatch().Duplicate && r.dispatch().Revision.Phase == status.Applying, "how far it got:", status.Applying)

		r = f.run("set", "web.yaml", "image=ami-unhealthy", "--json", "--wait").exits(1)
		d := r.dispatch()
		r.require(d.Outcome.Command.Outcome == status.Done && d.Revision.Revision == 3 && d.Revision.Phase == status.RolledBack &&
			d.Status.InForce.Revision == 2, "revision 3", status.RolledBack)

		r = f.run("scale", "web.yaml", "fleet", "--desired", "7", "--json", "--wait").exits(0)
		r.require(*r.dispatch().Status.Resources["fleet"].Sizes.Current.Desired == 7, "a status that has the size", 7)

		r = f.run("scale", "absent.yaml", "fleet", "--by", "1", "--json").exits(1).complains("no spec matches")
		r.require(r.out == "", "on stdout only", "")
	})
}

func TestEveryVerbAndSendSpeakJSON(t *testing.T) {
	withFleet(t, func(f *folder) {
		f.stdin = `{"action": "sync", "spec": "web.yaml"}`
		for _, c := range []struct {
			line string
			code int
		}{
			{"send -", 0}, {"sync web.yaml", 0}, {"roll web.yaml fleet", 0}, {"stop web.yaml fleet", 1}, {"start web.yaml fleet", 1},
			{"continue web.yaml", 1}, {"cancel web.yaml", 1}, {"retry web.yaml", 1}, {"rollback web.yaml", 1}, {"approve web.yaml p-1", 1},
			{"skip web.yaml night", 0}, {"pause web.yaml", 0}, {"resume web.yaml", 0}, {"forget web.yaml fleet", 0},
		} {
			r := f.run(append(strings.Fields(c.line), "--json", "--wait")...).exits(c.code)
			d := r.dispatch()
			r.require(d.Outcome.Command.ID == d.ID && (d.Outcome.Command.Outcome == status.Done) == (c.code == 0), "the outcome of", d.ID)
		}
		f.stdin = `{"id": "ami-baked"}`
		f.run("send", "-", "--topic", "images", "--json").exits(0).dispatch()
		r := f.run("send", "-", "--json").exits(0)
		r.require(r.out == "[]\n", "for no taker", "[]")
	})
}

func TestWaitEndsWhenTheTriggerFunctionRefuses(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("shop/web.yaml", appSpec)
		f.write("bank/web.yaml", "resources: {}")
		f.apply().exits(0)
		for _, c := range []struct {
			prefix, spec string
			action       command.Action
			want         string
		}{
			{"", "bank/web.yaml", command.Sync, `sync refused: "bank/web.yaml" is outside this topic's scope`},
			{"shop/", "shop/web.yaml", command.Forget, "forget refused: forget has to be sent to the approval topic"},
			{"shop/", "bank/web.yaml", command.Sync, `"bank/web.yaml" is outside shop/, the prefix in SPECDROP_PREFIX`},
			{"shop/", "*/web.yaml", command.Sync, "shop/web.yaml: sync done"}, // The same id, and no longer refused.
		} {
			var out stream
			p := cli.Process{Getenv: func(string) string { return "" }, Out: &out, Err: &out}
			err := cli.SendThroughTopic(f.t.Context(), p, f.dir, c.prefix, "shop/", command.Command{ID: "one", Action: c.action, Spec: c.spec})
			told := out.String()
			if err != nil {
				told += err.Error()
			}
			if !strings.Contains(told, c.want) || strings.Contains(told, "not finished") || (err == nil) != strings.HasSuffix(c.want, "done") {
				f.t.Errorf("%+v: got %v after\n%s", c, err, told)
			}
		}
	})
}
