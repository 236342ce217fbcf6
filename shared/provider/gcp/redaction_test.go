package gcp_test

import (
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/sandbox/deploymentmanager"
	"github.com/specdrop/specdrop/tests/expect"
)

// database has a template that takes a credential.
func database(password string) resource.Values {
	return web("# The shop's database.\nresources:\n- name: db\n  type: db.jinja\n  properties:\n    user: shop\n    password: "+password+"\n", "db.jinja", "resources: []")
}

func withEachRedaction(t *testing.T, test func(*rig)) {
	t.Helper()
	for name, how := range map[string]deploymentmanager.Redaction{
		"reformatted": deploymentmanager.RedactAndReformat, "in place": deploymentmanager.RedactInPlace, "not at all": deploymentmanager.RedactNothing,
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				expect.NoError(r.t, r.box.DeploymentManager().SetRedaction(how))
				r.create(database("hunter2"))
				test(r)
			})
		})
	}
}

func (r *rig) startRoll(applied resource.Values) error {
	_, err := r.kind.(resource.Roller).StartRoll(r.t.Context(), resource.RollRef{Ref: r.ref(applied), Commanded: true})
	time.Sleep(time.Minute)
	return err
}

func (r *rig) wantPassword(password string) {
	r.t.Helper()
	equal(r.t, "the resource", "password: "+password+"\nuser: shop\n", r.stored().Resources[0].Properties)
}

func TestHiddenCredentialIsNoDriftAndIsRolledFromTheSpec(t *testing.T) {
	withEachRedaction(t, func(r *rig) {
		equal(r.t, "drift", nil, r.plan(database("hunter2")).Changes)
		expect.NoError(r.t, r.startRoll(database("hunter2")))
		equal(r.t, "writes", []string{"update"}, r.writes())
		r.wantPassword("hunter2")
	})
}

func TestEditOfOnlyAHiddenCredentialIsSent(t *testing.T) {
	withEachRedaction(t, func(r *rig) {
		equal(r.t, "at risk", 1, len(r.destroys(database("swordfish"))))
		r.sent = []resource.Values{web("the stand-in for a secret that is gone")}
		r.update(database("swordfish"))
		r.wantPassword("swordfish")
	})
}

func TestEditBesideAHiddenCredentialDestroysNothingAndIsSentOnce(t *testing.T) {
	withEachRedaction(t, func(r *rig) {
		described := database("hunter2").With(resource.Values{"description": "Shop"})
		u := r.plan(described)
		equal(r.t, "destroyed", nil, r.destroys(described))
		r.update(described)
		expect.Must(r.kind.Update(r.t.Context(), u))
		equal(r.t, "writes", []string{"update"}, r.writes())
		r.wantPassword("hunter2")
	})
}

func TestHiddenCredentialMasksNoOtherDifference(t *testing.T) {
	config := func(properties resource.Values) string {
		return properties.Block("target").Block("config").Text("content")
	}
	withRig(t, func(r *rig) {
		r.create(database("hunter2"))
		sent := config(database("hunter2"))
		for name, other := range map[string]resource.Values{
			"a value":      web(strings.Replace(sent, "user: shop", "user: root", 1), "db.jinja", "resources: []"),
			"one key more": web(sent+"    port: 1\n", "db.jinja", "resources: []"),
			"one key less": web(strings.Replace(sent, "    user: shop\n", "", 1), "db.jinja", "resources: []"),
			"an import":    web(sent, "db.jinja", "resources: [] # edited"),
		} {
			equal(r.t, "drift in "+name, 1, len(declaration().Drift(other, r.observe().Properties)))
			wantFault(r.t, r.startRoll(other), resource.Refused, "sync --correct")
		}
		equal(r.t, "writes", nil, r.writes())

		broken := web(sent+"    state: unhealthy\n", "db.jinja", "resources: []")
		equal(r.t, "the update", resource.Failed, r.update(broken).State)
		equal(r.t, "drift after a failure", 1, len(declaration().Drift(broken, r.observe().Properties)))
	})
}

func TestPlaceholderAdoptsButIsNeverSent(t *testing.T) {
	withRig(t, func(r *rig) {
		r.create(database("hunter2"))
		imported := database("(redacted)")
		r.sent = nil
		equal(r.t, "changes on adoption", nil, r.plan(imported).Changes)
		equal(r.t, "changes on adoption with the real value", nil, r.plan(database("hunter2")).Changes)
		wantFault(r.t, r.startRoll(imported), resource.Refused, "holds (redacted)")
		_, err := r.kind.Update(r.t.Context(), r.plan(imported.With(resource.Values{"description": "Shop"})))
		wantFault(r.t, err, resource.Refused, "holds (redacted)")
		_, err = r.kind.Create(r.t.Context(), place, imported.With(resource.Values{"name": "copy"}))
		wantFault(r.t, err, resource.Refused, "holds (redacted)")
		equal(r.t, "writes", nil, r.writes())
	})
}

func TestOutputThatListsAHiddenValueIsLeftOut(t *testing.T) {
	withRig(t, func(r *rig) {
		progress := r.create(web(buckets("a") + "outputs:\n- {name: login, value: [admin, (redacted)]}\n- {name: url, value: 'db://admin:(redacted)@host'}\n- {name: port, value: 80}\n"))
		equal(r.t, "outputs", resource.Values{"port": 80.0}, progress.Outputs.Block("outputs"))
	})
}

func TestOutputThatIsHiddenIsLeftOut(t *testing.T) {
	withRig(t, func(r *rig) {
		progress := r.create(web(buckets("a") + "outputs:\n- {name: login, value: {password: hunter2}}\n- {name: port, value: 80}\n"))
		equal(r.t, "outputs", resource.Values{"port": 80.0}, progress.Outputs.Block("outputs"))
	})
}
