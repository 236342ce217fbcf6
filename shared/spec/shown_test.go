package spec_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/tests/expect"
)

type vaultKind struct{ resource.Kind }

func (vaultKind) Declaration() *resource.Declaration {
	return &resource.Declaration{Type: "test:index:Vault", Properties: []resource.Property{
		resource.String("password", "A secret.").Is(resource.Secret), resource.String("note", "Not one."),
	}}
}

func outlineOf(t *testing.T, text string) string {
	t.Helper()
	read := expect.Must(spec.Read(spec.Input{
		Spec:    spec.Source{Name: "web.yaml", Text: []byte("config: {key: {type: string}, build: {type: string, default: b102}}\n" + text)},
		Set:     map[string]json.RawMessage{"key": json.RawMessage(`"hunter22"`)},
		Catalog: resource.NewCatalog(vaultKind{}),
	}))
	return string(expect.Must(json.Marshal(expect.Must(read.Outline()))))
}

func TestAnOutlineMasksAValueThatAnythingMakesASecretOf(t *testing.T) {
	const vault = "resources: {v: {type: 'test:index:Vault', properties: "
	for name, text := range map[string]string{
		"a secret property":     vault + "{password: '${key}'}}}",
		"inside its text":       vault + "{password: 'x-${key}'}}}",
		"fn::secret":            vault + "{note: {fn::secret: '${key}'}}}}",
		"through a function":    vault + "{password: {fn::toBase64: '${key}'}}}}",
		"through a variable":    "variables: {a: 'x-${key}', b: '${a}'}\n" + vault + "{password: '${b}'}}}",
		"a secret, then joined": "variables: {a: {fn::secret: '${key}'}}\n" + vault + "{note: '${a} ${build}'}}}",
		"beside a reference":    vault + "{}}, w: {type: 'test:index:Vault', properties: {password: '${v.id}-${key}'}}}",
		"an output":             "resources: {}\noutputs: {a: {fn::secret: ['${key}']}}",
	} {
		outline := outlineOf(t, text)
		if strings.Contains(outline, "hunter22") || strings.Contains(outline, "aHVudGVy") || !strings.Contains(outline, "b102") {
			t.Errorf("%s: want the key masked and the build shown, got %s", name, outline)
		}
	}
}

func TestAnOutlineWritesReferencesAsASpecDoesAndHidesWhatCommandsSet(t *testing.T) {
	outline := outlineOf(t, `resources:
  v: {type: "test:index:Vault"}
  w: {type: "test:index:Vault", properties: {note: "${v.id}/${key}"}}
schedules: {night: {cron: "0 3 * * *", action: set, values: {key: by-night}}}
triggers: {push: {topic: events, action: set, values: {key: by-message}}}`)
	if !strings.Contains(outline, `"note":"${v.id}/hunter22"`) || strings.Contains(outline, "by-") {
		t.Errorf("got %s", outline)
	}
}
