package resource_test

import (
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
)

func document(text string) resource.Document { return resource.Document(values(text)) }

func TestEncodeFollowsPathsAndAddsDefaults(t *testing.T) {
	got := fleet.Encode(values("note: a, wait: 3, password: p, min: 0, desired: 1, image: i, health: {check: EC2, grace: 5}, classic: [c], modern: [m], alarm: {}"))
	equal(t, "document", got, document(`product: linux, mode: cheap, meta: {note: a}, password: p, capacity: {min: 0, target: 1},
		launch: {image: i, check: EC2}, grace: 5, balancers: [{classic: c}, {modern: m}], alarm: {enabled: false}`))
}

func TestDecodeForgivesAnAPIsSpelling(t *testing.T) {
	properties, outputs := fleet.Decode(document(`Meta: {Note: 7, Arn: x}, Mode: "", warmup: "30", password: p, wait: 3, steps: [], disk: {size: null},
		balancers: [{classic: c}, {modern: m}], grace: 5, unheardOf: 1`))
	equal(t, "properties", properties, values(`note: "7", warmup: 30, classic: [c], modern: [m], health: {grace: 5}`))
	equal(t, "outputs", outputs, values("arn: x"))
}

func TestFillRefusesAKeyThatTheSDKLacks(t *testing.T) {
	var input struct{ ImageID string }
	equal(t, "error", document("imageId: a").Fill(&input), nil)
	equal(t, "field", input.ImageID, "a")
	equal(t, "class", resource.Classify(document("imageName: a").Fill(&input)).Class, resource.Refused)
}

type patchCase struct{ name, desired, applied, live, want string }

// update starts from a cloud that holds what was applied, and whatever live adds.
func (c patchCase) update() resource.Update {
	u := resource.Update{Previous: []resource.Values{values(c.applied)}}
	u.Properties, u.Live.Properties = values(c.desired), values(c.applied).With(values(c.live))
	u.Changes = fleet.Diff(u.Properties, u.Previous, u.Live.Properties)
	return u
}

func TestReplacements(t *testing.T) {
	for _, test := range []patchCase{
		{"only changes are sent", "note: b, image: i", "note: a, image: i", "", "meta: {note: b}"},
		{"a block is sent whole", "disk: {size: 2, label: a}", "disk: {size: 1, label: a}", "", "disk: {size: 2, label: a}"},
		{"a removal sends the clearing value", "", "warmup: 5, alarm: {enabled: true}", "", "warmup: -1, alarm: {enabled: false}"},
		{"or the default", "", "mode: steady", "", "mode: cheap"},
		{"a zero is no removal", "warmup: 0", "warmup: 5", "", "warmup: 0"},
		{"a shared list keeps the spec's other part", "classic: [d], modern: [m]", "classic: [c], modern: [m]", "", "balancers: [{classic: d}, {modern: m}]"},
		{"and the part that the spec never set", "classic: [d]", "classic: [c]", "modern: [x]", "balancers: [{classic: d}, {modern: x}]"},
		{"and loses only the removed part", "modern: [m]", "classic: [c], modern: [m]", "", "balancers: [{modern: m}]"},
		{"an inline block merges with its neighbours", "image: i, health: {check: EC2}", "", "", "launch: {image: i, check: EC2}"},
	} {
		equal(t, test.name, fleet.Replacements(test.update()), document(test.want))
	}
}

func TestAnEmptiedBlockIsClearedLikeARemovedOne(t *testing.T) {
	d := &resource.Declaration{Properties: []resource.Property{
		resource.Object("proxy", "", resource.String("host", "")).ClearedBy(map[string]any{"host": ""}),
	}}
	u := resource.Update{Changes: []resource.Change{{Name: "proxy", New: map[string]any{}}}}
	equal(t, "body", d.Replacements(u), document(`proxy: {host: ""}`))
}

func TestMergePatch(t *testing.T) {
	for _, test := range []patchCase{
		{"a removal is null", "", "note: a, steps: [x], disk: {label: a}", "", "meta: {note: null}, steps: null, disk: null"},
		{"unless it has a clearing value or a default", "", "warmup: 5, mode: steady", "", "warmup: -1, mode: cheap"},
		{"a removed field is null", "disk: {size: 1}", "disk: {size: 1, label: a}", "", "disk: {size: 1, label: null}"},
		{"a field that the spec never set is not", "disk: {size: 2}", "disk: {size: 1}", "disk: {size: 1, label: auto}", "disk: {size: 2}"},
		{"a map loses every other key", "labels: {a: x}", "labels: {a: x, b: y}", "labels: {a: x, b: y, c: z}", "labels: {a: x, b: null, c: null}"},
		{"a shared list is not nulled for one part", "modern: [m]", "classic: [c], modern: [m]", "", "balancers: [{modern: m}]"},
		{"a shared list is nulled with its last part", "", "classic: [c]", "", "balancers: null"},
		{"an inline block nulls its fields, not the blocks it shares", "image: i", "image: i, health: {check: EC2, grace: 5}", "", "launch: {check: null}, grace: null"},
		{"an inline block nulls a removed field", "health: {grace: 5}", "health: {check: EC2, grace: 5}", "", "launch: {check: null}, grace: 5"},
	} {
		equal(t, test.name, fleet.MergePatch(test.update()), document(test.want))
	}
}

func TestMergePatchChangesNeitherTheSpecNorTheDeclaration(t *testing.T) {
	u := patchCase{desired: "labels: {a: x}", applied: "labels: {b: y}, alarm: {enabled: true, metric: m}"}.update()
	equal(t, "patch", fleet.MergePatch(u), document("labels: {a: x, b: null}, alarm: {enabled: false, metric: null}"))
	equal(t, "spec", u.Properties, values("labels: {a: x}"))
	equal(t, "clearing value", resource.AsValues(fleet.Property("alarm").Cleared), values("enabled: false"))
}
