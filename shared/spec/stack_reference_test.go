package spec_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/tests/expect"
)

func referring(name, rest string) user {
	u := using("resources:\n  net: {type: 'pulumi:pulumi:StackReference', properties: {name: '" + name + "'}}\n" + rest)
	u.others = map[string]spec.Referred{
		"network.yaml": {Outputs: resource.Values{"zones": []any{"a", "b"}, "text": "${net}", "token": spec.Mask}},
		"new.yaml":     {Pending: "has not been ready yet"},
		"theirs.yaml":  {Refusal: "it is not in this spec's scope"},
	}
	return u
}

const (
	takesZones = "  f: {type: 'toy:compute:Fleet', properties: {zones: '${net.outputs.zones}'}, options: {dependsOn: ['${net}']}}\n"
	onePerZone = "  a: {type: 'toy:deploy:App', forEach: '${net.outputs.zones}'}\n"
)

func TestAStackReferenceLeavesOnlyValues(t *testing.T) {
	s := referring("network.yaml", takesZones+onePerZone+`outputs: {text: '${net.outputs["text"]}'}`).read(t)
	equal(t, marshal(t, s), marshal(t, using(apps("forEach: [a, b]")+
		"  f: {type: 'toy:compute:Fleet', properties: {zones: [a, b]}}\noutputs: {text: '$${net}'}").read(t)))
	equal(t, s.References, map[string][]string{"network.yaml": {"text", "zones"}})
}

func TestAStackReferenceWaitsForItsSpecAndItsOutput(t *testing.T) {
	for want, u := range map[string]user{
		`"new.yaml" has not been ready yet`:   referring("new.yaml", takesZones),
		`"network.yaml" has no output "zone"`: referring("network.yaml", "outputs: {o: '${net.outputs.zone}'}"),
	} {
		_, err := spec.Read(u.input())
		if _, waits := errors.AsType[*spec.AwaitedError](err); !waits || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a wait for %s", err, want)
		}
	}
}

func TestWhatAStackReferenceGivesIsUnknownOfflineAndInAnEarlyPreview(t *testing.T) {
	offline := referring("network.yaml", takesZones+onePerZone)
	offline.others = nil
	equal(t, keysOf(offline.read(t).References), []string{"network.yaml"})

	s, err := spec.ReadPreview(referring("new.yaml", takesZones).input(), spec.Input{Catalog: catalog})
	expect.NoError(t, err)
	equal(t, s.Awaited, []string{`"new.yaml" has not been ready yet`})
	equal(t, resource.IsKnown(resolve(t, s, "f", nothingYet)["zones"]), false)

	_, err = spec.ReadPreview(referring("new.yaml", onePerZone).input(), spec.Input{Catalog: catalog})
	_, waits := errors.AsType[*spec.AwaitedError](err)
	expect.Same(t, "a preview whose resources are not known waits", true, waits)
}

func TestBadStackReferencesAreRefused(t *testing.T) {
	referring("theirs.yaml", "").refused(t, `cannot refer to "theirs.yaml": it is not in this spec's scope`)
	referring(userName, "").refused(t, "cannot form a cycle")
	referring("../network.yaml", "").refused(t, "must be the name of a spec under specs/")
	referring("acme/network/prod", "").refused(t, "such as prod/eu/network.yaml")
	for reference, want := range map[string]string{
		"${net.outputs.token}": `the output "token" of "network.yaml" is secret`,
		"${net.outputs}":       "is secret",
		"${net.zones}":         "as in ${net.outputs.zones}",
		"in ${net}":            "name one of its outputs",
		"${net}":               "name one of its outputs",
	} {
		referring("network.yaml", "outputs: {o: '"+reference+"'}").refused(t, want)
	}
}
