package spec_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
)

var app = resource.Values{"id": "a-1", "arn": "arn:eu:1", "port": 8080.0, "zones": []any{"a", "b"}, "token": "t0ken", "note": "12"}

func TestReferencesAreUnknownUntilTheyAreProduced(t *testing.T) {
	for written, want := range map[string]any{
		"image: ${app.port}":                                         "8080",
		"minSize: ${app.note}":                                       12.0,
		"zones: ${app.zones}":                                        []any{"a", "b"},
		"image: ${app.zones[1]}:${app.port}":                         "b:8080",
		"image: {fn::join: [+, '${app.zones}']}":                     "a+b",
		"image: {fn::select: [1, {fn::split: [':', '${app.arn}']}]}": "eu",
		"image: {fn::select: [0, '${app.zones}']}":                   "a",
		"image: {fn::toJSON: {p: '${app.port}', v: 1.10}}":           `{"p":8080,"v":1.1}`,
		"image: {fn::fromBase64: {fn::toBase64: '${app.id}'}}":       "a-1",
	} {
		t.Run(written, func(t *testing.T) {
			name, _, _ := strings.Cut(written, ":")
			s := unmarshal(t, upload{text: fleet(written)}.normalForm(t))
			unknown := resource.Values{name: resource.Unknown{}}
			equal(t, resolve(t, s, "f", nothingYet), unknown)
			pending := resource.Values{}
			for key := range app {
				pending[key] = resource.Unknown{}
			}
			equal(t, resolve(t, s, "f", finished(pending)), unknown)
			equal(t, resolve(t, s, "f", finished(app)), resource.Values{name: want})
		})
	}
}

func TestResolveChecksWhatArrives(t *testing.T) {
	for written, want := range map[string]string{
		"image: ${app.name}":                                         "${app.name} has no value",
		"image: ${app.zones[2]}":                                     "${app.zones[2]} has no value",
		"minSize: ${app.token}":                                      "f.minSize must be a number",
		"{minSize: '${app.port}', maxSize: 1}":                       "f.maxSize must not be less than minSize",
		"image: {fn::select: [3, {fn::split: [':', '${app.arn}']}]}": "the index is outside a list of 3 item(s)",
	} {
		_, err := tryResolve(upload{text: fleet(written)}.read(t), "f", finished(app))
		equal(t, fmt.Sprint(err), want)
	}
}

func TestResolvedValuesBelongToTheCaller(t *testing.T) {
	s := upload{text: fleet("labels: {a: b}", "image: x${app.token}")}.read(t)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			values, err := tryResolve(s, "f", finished(app))
			equal(t, err, nil)
			equal(t, values.Block("labels").Text("a"), "b")
			values.Block("labels")["a"] = "changed"
			equal(t, s.Redact("xt0ken"), spec.Mask)
		})
	}
	group.Wait()
}

func TestOutputsMaskSecretsAndLeaveOutUnknowns(t *testing.T) {
	s := upload{text: fleet("name: a") + "outputs: {n: 1, id: '${app.id}', token: ['x${app.token}'], own: {fn::secret: a}, gone: ~}"}.read(t)
	outputs, err := s.ResolveOutputs(nothingYet)
	equal(t, err, nil)
	equal(t, outputs, resource.Values{"n": 1.0, "own": "[secret]"})
	outputs, err = s.ResolveOutputs(finished(app))
	equal(t, err, nil)
	equal(t, outputs, resource.Values{"n": 1.0, "own": "[secret]", "id": "a-1", "token": "[secret]"})
	outputs, err = s.ResolveOutputs(finished(resource.Values{"token": "t"}))
	equal(t, fmt.Sprint(err), "${app.id} has no value")
	equal(t, len(outputs), 3)
}

func TestSecrecySpreadsToWhatIsMadeFromASecret(t *testing.T) {
	const prelude = `
config:
  password: {secret: true}
  wrapped: {fn::secret: overridden}
variables:
  vault: {fn::secret: {key: hunter2}}
  mixed: {open: a, closed: "${password}"}
resources:
  app: {type: toy:deploy:App, properties: {name: a, note: "${password}"}}
  other: {type: toy:compute:Fleet, properties: {agent: {host: h, password: hunter2}, labels: "${mixed}", image: "${app.note}"}}
  f:
    type: toy:compute:Fleet
    properties:
      `
	for written, want := range map[string]bool{
		"image: ${password}":                     true,
		"image: ${wrapped}":                      true,
		"image: ${vault.key}":                    true,
		"image: ${mixed.open}":                   false,
		"labels: ${mixed}":                       true,
		"image: {fn::toJSON: '${mixed}'}":        true,
		"zones: {fn::split: [n, '${password}']}": true,
		"image: ${app.name}":                     false,
		"image: ${app.note}":                     true,
		"image: ${app.token}":                    true,
		"image: ${other.image}":                  true,
		"image: ${other.agent.server}":           false,
		"image: ${other.agent.password}":         true,
		"extra: ${other.agent}":                  true,
		"image: ${other.labels.open}":            false,
		"image: ${other.labels.closed}":          true,
		"agent: {host: h}":                       true,
		"fn::secret: {image: hunter2}":           true,
	} {
		s := upload{text: prelude + written, values: []string{"{password: hunter2, wrapped: hunter2}"}}.read(t)
		name, _, _ := strings.Cut(strings.TrimPrefix(written, "fn::secret: {"), ":")
		if got := unmarshal(t, marshal(t, s)).IsSecret("f", name); got != want {
			t.Errorf("%s: IsSecret = %v", written, got)
		}
		if shown, err := s.Display(); err != nil || strings.Contains(string(shown), "ter2") {
			t.Errorf("%s: Display gave %s, %v", written, shown, err)
		}
	}
}

func TestRedactKnowsTheFormsOfASecret(t *testing.T) {
	const password = "p\"<é>\tword\n"
	s := unmarshal(t, upload{
		text: "config: {p: {secret: true}}\n" + fleet("userData: {fn::toBase64: 'login ${p}'}",
			"image: {fn::toBase64: '${p}${app.id}'}", "agent: {password: abcd}", "labels: {fn::secret: {a: cdef}}"),
		values: []string{fmt.Sprintf("p: %q", password)},
	}.normalForm(t))
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	resolve(t, s, "f", finished(app))
	for _, echo := range []string{
		password, strings.TrimSpace(password), `p\"<é>\tword\n`, `p\"\u003cé\u003e\tword\n`, encoded(password),
		"login " + password, encoded("login " + password), encoded(encoded("login " + password)), encoded(password + "a-1"), "abcdef",
	} {
		equal(t, s.Redact("bad value: "+echo+"!"), "bad value: [secret]!")
	}
	equal(t, s.Redact("a-1 is fine"), "a-1 is fine")
}
