package importer_test

import (
	"cmp"
	"context"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"github.com/specdrop/specdrop/shared/cli/importer"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/tests/expect"
)

var declaration = &resource.Declaration{
	Type: "test:index:Box", NameProperty: "name",
	Properties: []resource.Property{
		resource.String("name", ""),
		resource.String("region", "").Is(resource.Placing),
		resource.String("zone", ""),
		resource.String("size", "").Is(resource.Required).OneOf("small", "large").Or("small"),
		resource.Int("cooldown", "").Or(300),
		resource.Object("health", "", resource.Int("grace", "").Or(0)),
		resource.String("password", "").Is(resource.Secret),
		resource.String("seed", "").Is(resource.Unread),
		resource.Bool("rolls", "").Is(resource.Local),
		resource.List(resource.Object("disks", "",
			resource.String("id", ""), resource.String("label", ""), resource.String("key", "").Is(resource.Secret),
		).Obeying(resource.Exclusive("id", "label"))),
		resource.Object("login", "", resource.String("host", ""), resource.String("token", "").Is(resource.Secret|resource.Required)),
		resource.Map(resource.String("tags", "").AtMost(40)),
		resource.JSON("data", ""),
	},
	Outputs: []resource.Property{resource.String("arn", "")},
}

// cloud holds one object, and panics on a write.
type cloud struct {
	resource.Kind
	live resource.Live
}

func (cloud) Declaration() *resource.Declaration { return declaration }

func (cloud) Locate(_ context.Context, config resource.Config, _ resource.Values) (resource.Place, error) {
	return resource.Place{Cloud: "aws", Region: cmp.Or(config["aws:region"], "us-east-1")}, nil
}

func (c cloud) Observe(context.Context, resource.Query) ([]resource.Live, error) {
	return []resource.Live{c.live}, nil
}

func holding(properties resource.Values) cloud {
	return cloud{live: resource.Live{
		ID: "007", Name: "web", Properties: resource.Values{"name": "web", "size": "small"}.With(properties), Outputs: resource.Values{"arn": "arn:web"},
	}}
}

func read(t *testing.T, c cloud) importer.Draft {
	t.Helper()
	draft, err := importer.Read(t.Context(), c, c.live.ID, nil)
	if err != nil {
		t.Fatal(err)
	}
	return draft
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	expect.Same(t, "value", want, got)
}

func TestSpecFollowsTheDeclarationAndSaysWhatItLeavesOut(t *testing.T) {
	type block = map[string]any
	draft := read(t, holding(resource.Values{
		"zone": "#!/bin/sh\necho ${HOME} $$\n", "cooldown": 300.0, "health": block{"grace": 0.0}, "password": "hunter2", "seed": "masked",
		"disks": []any{block{"id": "vol-1", "label": "root", "key": "hunter2"}}, "login": block{"host": "a", "token": "hunter2"},
		"tags": block{"version": "$Latest", "on": "1.10"}, "data": []any{1e6, true, "true"},
	}))
	equal(t, string(draft.YAML), `# Left out: values that equal their defaults.
# Left out, as secret: password, disks.key, login.token.
# Left out, as they cannot be read back: seed.
# Left out, as they steer specdrop and the cloud does not hold them: rolls.
# Left out disks.0.label: it cannot be used together with id.
# Left out login: token is required.
config:
  aws:region: us-east-1
resources:
  box:
    type: test:index:Box
    properties:
      name: web
      zone: |
        #!/bin/sh
        echo $${HOME} $$$$
      size: small
      health: {}
      disks:
        - id: vol-1
      tags:
        "on": "1.10"
        version: "$Latest"
      data:
        - 1000000
        - true
        - "true"
    options:
      import: "007"
`)
}

func TestAnyTextComesBackAsItWas(t *testing.T) {
	pieces := []string{
		"", "a", "fn::", "Fn::Join", "<<", "$", "${", "}", "\n", "\n", "\r", "\t", " ", "#", ": ", "- ", "'", `"`, `\`, "---", "...", "~", "null", "no",
		"0", "1e3", "\x00", "\x1b[2J", "\x7f", "\u0085", "\u00a0", "\u2028", "\u202e", "\ufeff", "é", "🙂", "*", "&", "!", "|", "%", strings.Repeat("long ", 40),
	}
	r := rand.New(rand.NewPCG(1, 0))
	draw := func() (text string) {
		for range 1 + r.IntN(5) {
			text += pieces[r.IntN(len(pieces))]
		}
		return text
	}
	for range 500 {
		c := holding(resource.Values{"zone": draw(), "data": map[string]any{draw(): []any{draw()}}})
		draft := read(t, c)
		if strings.ContainsFunc(string(draft.YAML), func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Fatalf("a control character is not escaped in %q", draft.YAML)
		}
		s, err := spec.Read(spec.Input{Spec: spec.Source{Text: draft.YAML}, Catalog: resource.NewCatalog(c)})
		if err != nil {
			t.Fatalf("%v in %q", err, draft.YAML)
		}
		properties, err := s.Resolve("box", declaration, nil)
		equal(t, err, nil)
		equal(t, properties, c.live.Properties)
	}
}

func TestKeyInANoteCannotEndItsComment(t *testing.T) {
	draft := read(t, holding(resource.Values{"tags": map[string]any{"a\npolicy: {}\x1b": strings.Repeat("x", 41)}}))
	const want = "# Left out tags: a policy: {} must have at most 40 character(s).\nconfig:"
	if !strings.Contains(string(draft.YAML), want) {
		t.Errorf("want %q in:\n%s", want, draft.YAML)
	}
}

func TestRequiredValueThatNoSpecMayHoldIsPrintedAndReported(t *testing.T) {
	draft := read(t, holding(resource.Values{"size": "huge"}))
	equal(t, draft.Faults, []string{"box.size must be one of small, large"})
	for _, want := range []string{"# To fix: box.size must be one of small, large.\n", "size: huge\n"} {
		if !strings.Contains(string(draft.YAML), want) {
			t.Errorf("want %q in:\n%s", want, draft.YAML)
		}
	}
}

func TestObjectThatIsBeingChangedIsNotImported(t *testing.T) {
	c := holding(nil)
	c.live.Busy = true
	if _, err := importer.Read(t.Context(), c, "007", nil); err == nil || !strings.Contains(err.Error(), "is being changed") {
		t.Errorf("got %v", err)
	}
}
