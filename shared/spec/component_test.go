package spec_test

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
	"github.com/specdrop/specdrop/shared/spec/spectest"
	"github.com/specdrop/specdrop/tests/expect"
)

const (
	userName      = "prod/eu/api.yaml"
	platformName  = "lib/platform.yaml"
	usingPlatform = "packages: {platform: ../../lib/platform.yaml}\n"
)

// user is the spec prod/eu/api.yaml, in a bucket that has spectest.Library as lib/platform.yaml.
type user struct {
	upload
	// libraries has more files under specs/, and others what stack references find. Without others, it is read offline.
	libraries map[string]string
	others    map[string]spec.Referred
}

func using(text string) user { return user{upload: upload{text: text}} }

// withLibrary is a user whose package "platform" has that text.
func withLibrary(library, text string) user {
	return user{upload: upload{text: usingPlatform + text}, libraries: map[string]string{platformName: library}}
}

func (u user) input() spec.Input {
	in := u.upload.input()
	in.Name = userName
	libraries := map[string]string{platformName: spectest.Library}
	maps.Copy(libraries, u.libraries)
	in.ReadLibrary = func(name string) ([]byte, error) {
		text, found := libraries[name]
		switch {
		case strings.HasPrefix(name, "bank/"):
			return nil, spec.ErrOtherScope
		case !found:
			return nil, fs.ErrNotExist
		}
		return []byte(text), nil
	}
	if u.others != nil {
		in.ReadOutputs = func(name string) (spec.Referred, error) { return u.others[name], nil }
	}
	return in
}

func (u user) read(tb testing.TB) *spec.Spec {
	tb.Helper()
	s, err := spec.Read(u.input())
	expect.NoError(tb, err)
	return s
}

// refused wants an error with all of the parts, and gives its text.
func (u user) refused(tb testing.TB, parts ...string) string {
	tb.Helper()
	_, err := spec.Read(u.input())
	if err == nil {
		tb.Errorf("%.300s\nwas accepted, want an error with %q", u.text, parts)
		return ""
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			tb.Errorf("%.300s\ngave %.1000v\nwant %q in it", u.text, err, part)
		}
	}
	return err.Error()
}

func keysOf[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// namedByKey gives each resource its key as id, name and arn.
func namedByKey(key string) (resource.Values, bool) {
	return resource.Values{"id": key, "name": key, "arn": key}, true
}

func outputsOf(tb testing.TB, s *spec.Spec) resource.Values {
	tb.Helper()
	outputs, err := s.ResolveOutputs(namedByKey)
	expect.NoError(tb, err)
	return outputs
}

func TestAUseOfAComponentIsTheSpecThatOneWouldWriteByHand(t *testing.T) {
	used := using(usingPlatform + `
resources:
  web: {type: "platform:index:Service", properties: {image: ami-1, size: 3}}
outputs: {group: "${web.group}", watcher: "${web.watcher}"}`).read(t)
	byHand := using(`
resources:
  web-app: {type: "toy:deploy:App", properties: {note: api-ami-1}}
  web-fleet: {type: "toy:compute:Fleet", properties: {image: ami-1, capacity: 3, zones: [a], apps: ["${web-app.name}"]}}
schedules:
  web-night: {cron: "0 20 * * *", action: scale, resource: web-fleet, desired: 0}
triggers:
  web-busy: {alarm: api-busy, action: scale, resource: "web-*", by: 3, reason: "${message.why}"}
outputs: {group: "${web-fleet.id}"}`).read(t)
	equal(t, marshal(t, used), marshal(t, byHand))
	equal(t, used.Libraries, []string{platformName})
}

func TestComponentsNestAndRepeat(t *testing.T) {
	s := using(usingPlatform + `
resources:
  first: {type: "toy:deploy:App"}
  web: {type: "platform:Pair", properties: {image: ami-1}, options: {protect: true, dependsOn: ["${first}"]}}
  last: {type: "toy:deploy:App", options: {dependsOn: ["${web}"]}}
outputs: {blue: "${web.blue}"}`).read(t)
	children := []string{"web-side-blue-app", "web-side-blue-fleet", "web-side-green-app", "web-side-green-fleet"}
	equal(t, keysOf(s.Resources), append([]string{"first", "last"}, children...))
	equal(t, s.Resources["last"].DependsOn, children)
	for _, key := range children {
		equal(t, s.Resources[key].Options.Protect && slices.Contains(s.Resources[key].DependsOn, "first"), true)
	}
	size, _ := resolve(t, s, "web-side-green-fleet", namedByKey).Int("capacity")
	equal(t, size, 3)
	equal(t, outputsOf(t, s), resource.Values{"blue": "web-side-blue-fleet"})
	equal(t, s.Schedules["web-side-green-night"].Command.Resource, "web-side-green-fleet")
	equal(t, keysOf(s.Triggers), []string{"web-side-blue-busy", "web-side-green-busy"})
}

const ownComponent = `
components:
  Note:
    inputs: {text: {type: string}}
    resources:
      app: {type: "toy:deploy:App", properties: {note: "${text}"}}
    outputs: {id: "${app.id}"}
`

func TestAComponentMayStandInTheSpecAndTakeFromAResource(t *testing.T) {
	s := using(ownComponent + `
resources:
  a: {type: Note, name: old, properties: {text: x}}
  b: {type: Note, properties: {text: "after ${a.id}"}}`).read(t)
	equal(t, s.Resources["b-app"].DependsOn, []string{"a-app"})
	equal(t, resolve(t, s, "b-app", namedByKey).Text("note"), "after a-app")
	equal(t, s.Resources["a-app"].Name, "old-app")
}

func TestAValueIsNeverEvaluatedTwiceOnItsWayThroughAComponent(t *testing.T) {
	u := using("config: {v: {type: string}}" + `
components:
  C:
    inputs: {text: {type: string}}
    resources: {app: {type: "toy:deploy:App", forEach: ["${text}"], properties: {note: "${each.value}"}}}
    schedules: {s: {every: 1h, action: sync, reason: "${text}"}}
resources: {a: {type: C, properties: {text: "${v}"}}}`)
	u.values = []string{"v: '${text} $$'"}
	s := u.read(t)
	equal(t, resolve(t, s, "a-app-${text} $$", nothingYet).Text("note"), "${text} $$")
	equal(t, s.Schedules["a-s"].Command.Reason, "${text} $$")
}

func TestAnErrorInAComponentNamesTheUseAndTheDefinition(t *testing.T) {
	use := func(token, properties string) user {
		return using(usingPlatform + "resources:\n  web:\n    type: platform:index:" + token + "\n    properties: {" + properties + "}")
	}
	use("Service", "").refused(t, `s.yaml:3:3: web needs the input "image"`, "Service is defined at lib/platform.yaml:5:3")
	use("Service", "image: a, sise: 1").refused(t, `s.yaml:5:28: web has no input "sise"`, `"size"`, "lib/platform.yaml:5:3")
	use("Service", "image: a, size: many").refused(t, "s.yaml:5:34: web.size must be", "lib/platform.yaml:5:3")
	use("Servise", "").refused(t, `s.yaml:4:11: the library "lib/platform.yaml" has no component "Servise"`, `"Service"`)

	broken := use("Pair", "image: a")
	broken.libraries = map[string]string{platformName: strings.Replace(spectest.Library, "capacity:", "capasity:", 1)}
	broken.refused(t, "lib/platform.yaml:22:11: ", `no property "capasity"`,
		`in the component Service, used as "web-side-blue" at lib/platform.yaml:40:7, inside "web" at s.yaml:3:3`)
}

func TestMisusesOfComponentsAreRefused(t *testing.T) {
	const app = `{type: "toy:deploy:App"}`
	for text, want := range map[string]string{
		"components: {A: {resources: {a: {type: A}}}}\nresources: {}":                                             "includes itself: A -> A",
		"components: {A: {resources: {b: {type: B}}}, B: {resources: {a: {type: A}}}}\nresources: {a: {type: A}}": "includes itself: A -> B -> A",
		ownComponent + "resources: {a: {type: Note, properties: {text: x}}, a-app: " + app + "}":                  `two resources get the key "a-app"`,
		ownComponent + "resources: {a: {type: Note, properties: {text: '${a.id}'}}}":                              "in a cycle: a -> a",
		ownComponent + "resources: {a: {type: Note, properties: {text: x}}}\noutputs: {o: '${a.app}'}":            `a has no key "app"`,
		ownComponent + "resources: {a: {type: Note, properties: {text: x}, options: {import: x}}}":                "cannot be used on a component",
		ownComponent + "resources: {a: {type: Note, properties: {text: x}, get: {id: x}}}":                        "cannot have get",
		ownComponent + "resources: {a: {type: Nose}}":                                                             `this file has no component "Nose"`,
		"resources: {a: {type: 'p:index:A'}}":                                                                     `packages has no "p"`,
		"variables: {v: 1}\ncomponents: {A: {outputs: {o: '${v}'}}}\nresources: {a: {type: A}}":                   "pass it as an input",
		"components: {A: {resourses: {}}}\nresources: {}":                                                         `unknown key "resourses"`,
		"components: {'a b': {}}\nresources: {}":                                                                  "a component's name",
		"components: {A: {schedules: {s: {every: 1h, action: sync}}}}\nresources: {a: {type: A}}\n" +
			"schedules: {a-s: {every: 2h, action: sync}}": `two schedules get the name "a-s"`,
		usingPlatform + "resources: {a: {type: 'platform:Service', properties: {image: x}}, a-b: {type: 'toy:compute:Fleet'}}": `would also act on "a-b"`,
	} {
		using(text).refused(t, want)
	}
}

func TestASecretInputStaysSecret(t *testing.T) {
	const library = `
components:
  Agent:
    inputs: {token: {type: string, secret: true}, pin: {type: integer, secret: true, default: 1}}
    variables: {own: {fn::secret: library-s3cret}}
    resources: {fleet: {type: "toy:compute:Fleet", properties: {userData: "${token} ${own}"}}}
    outputs: {token: "${token}", own: "${own}"}`
	use := func(properties string) user {
		return withLibrary(library, "resources: {a: {type: 'platform:Agent', properties: {"+properties+"}}}\noutputs: {t: '${a.token}', o: '${a.own}'}")
	}
	s := use("token: user-s3cret").read(t)
	equal(t, outputsOf(t, s), resource.Values{"t": spec.Mask, "o": spec.Mask})
	equal(t, s.IsSecret("a-fleet", "userData"), true)
	for _, properties := range []string{"token: 'x${s3cret}'", "token: a, pin: s3cret"} {
		equal(t, strings.Contains(use(properties).refused(t), "s3cret"), false)
	}
	withLibrary(library, "resources: {a: {type: 'platform:Agent', properties: {token: x}}, b: {type: 'toy:deploy:App', forEach: ['${a.own}']}}").
		refused(t, "cannot be secret")
}
