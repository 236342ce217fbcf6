package spec_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/spec"
)

const none = "resources: {}\n"

// wantOneError takes the start of what is printed after the spec's name.
func wantOneError(t *testing.T, u upload, want string) {
	t.Helper()
	list := u.errors(t)
	if got := strings.TrimPrefix(list.Error(), "s.yaml:"); len(list) != 1 || !strings.HasPrefix(got, want) {
		t.Errorf("for\n%.400s\n got %s\nwant %s", u.text, got, want)
	}
}

func TestFaultsInTheText(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "1:1: the file is empty",
		"# soon\n---\n":                  "1:1: the file is empty",
		"name: a\n":                      `1:1: the spec has no resources: write "resources: {}" for none`,
		"name: a\nresources:\n":          "2:1: the spec has no resources",
		"- a":                            "1:1: the spec must be a map, not a list",
		"resources:\n\ta: 1":             "2:1: this line is indented with a tab",
		"resources:\n  a: 1\n  \tb: 2":   "3:3: this line is indented with a tab",
		none + "name: a\nname: b":        `3:1: duplicate key "name", first used on line 2`,
		`{"resources":{},"resources":1}`: `1:17: duplicate key "resources"`,
		none + "---\nname: a":            "2:1: a second document starts here",
		none + "name: !Ref a":            "2:7: a tag, such as !Ref, is not supported",
		none + "name: !!int a":           "2:7: a tag, such as !Ref, is not supported",
		none + "name: caf\xe9":           "2:10: this is not UTF-8 text",
		"r\x00e\x00":                     "1:2: this is not UTF-8 text",
		none + "name: é\x1b":             "2:8: not valid YAML: control characters",
		none + "name: 'a\n\n":            "4:1: not valid YAML: found unexpected end of stream (while scanning a quoted scalar that starts on line 2)",
		"name:\u00a0a\n" + none:          "2:10: not valid YAML: mapping values are not allowed in this context; a no-break space",
		none + "name: *a":                "2:7: this alias names no anchor",
		none + "variables: &a {b: *a}":   "2:19: this alias is inside its own anchor",
		none + "variables: {[a]: b}":     "2:13: a key must be text",
		none + "variables: {<<: a}":      "2:13: << takes a map",
	} {
		wantOneError(t, upload{text: text}, want)
	}
	if got := (upload{text: fleetOptions("dependsOn: [${app}]")}).errors(t).Error(); !strings.Contains(got, "put quotes around ${...}") {
		t.Errorf("got %s, want a hint at quotes", got)
	}
}

func TestFaultsInTheStructure(t *testing.T) {
	for text, want := range map[string]string{
		none + "output: {}":                                                          `2:1: unknown key "output" in the spec (did you mean "outputs"?)`,
		none + "runtime: go":                                                         "2:10: runtime must be yaml",
		none + "policy: {approval: nevr}":                                            `2:20: policy.approval must be one of destructive, always, never (did you mean "never"?)`,
		none + "config: {aws:profile: a}":                                            `2:10: the setting "aws:profile" is not supported`,
		none + "config: {aws:region: ''}":                                            "2:22: aws:region must not be empty",
		none + "config: {aws:region: {fn::secret: a}}":                               "2:35: aws:region cannot be secret",
		none + "config: {a: {type: string}}":                                         "2:10: config.a has no value",
		none + "config: {a: {type: str, default: a}}":                                "2:20: config.a.type must be string",
		none + "config: {a: {default: 1, value: 2}}":                                 "2:26: config.a has both a default and a value",
		none + "config: {a: {type: array, items: {type: integer}, default: [x]}}":    "2:61: config.a[0] must be a number",
		none + "config: {a: 1}\nvariables: {a: 2}":                                   `3:13: "a" is already the name of a config value, at s.yaml:2:10`,
		none + "variables:\n  a: ${b}\n  b: ${c}\n  c: ['${a}']":                     "5:7: these depend on each other in a cycle: a -> b -> c -> a",
		none + "outputs: {account: 0123}":                                            "2:20: outputs.account has a leading zero",
		"config: {a: '${app.id}'}\n" + fleet("name: x"):                              "1:13: config.a cannot come from a resource",
		"resources: {a: {type: toy:deploy/ap:Ap}}":                                   `1:23: unknown type "toy:deploy/ap:Ap" (did you mean "toy:deploy:App"?)`,
		"resources: {a: {}}":                                                         `1:16: a needs the key "type"`,
		"resources: {a: ~}":                                                          "1:16: a must be a map, not null",
		"resources: {a: {type: toy:deploy:App, properties: []}}":                     "1:51: a.properties must be a map, not a list",
		`resources: {"a\e[2J": {type: toy:deploy:App}}`:                              `1:13: a resource's key must have 1 to 128 bytes and no control characters, unlike "a\x1b[2J"`,
		"resources: {" + strings.Repeat("k", 129) + ": {type: toy:deploy:App}}":      "1:13: a resource's key must have 1 to 128 bytes",
		"resources: {a: {type: toy:deploy:App}, b: {type: toy:deploy:App, name: a}}": `1:40: a and b have the same type and the same name, "a"`,
		"resources:\n  a: {type: toy:deploy:App, properties: {name: a, fleet: f}}\n  f: {type: toy:compute:Fleet, properties: {name: f, apps: [a]}}": "3:61: these depend on each other in a cycle: a -> f -> a",
	} {
		wantOneError(t, upload{text: text}, want)
	}
}

func TestFaultsInProperties(t *testing.T) {
	for written, want := range map[string]string{
		"minSise: 1":                                        `5:7: f has no property "minSise" (did you mean "minSize"?)`,
		"minSize: 1.5":                                      "5:16: f.minSize must be a whole number",
		"minSize: 1_000":                                    "5:16: f.minSize must be a number",
		"minSize: -1":                                       "5:16: f.minSize must be at least 0",
		"minSize: 9007199254740993":                         "5:16: f.minSize must be a finite number",
		"price: .nan":                                       "5:14: f.price must be a finite number",
		"price: Infinity":                                   "5:14: f.price must be a number",
		"price: 1e999":                                      "5:14: f.price must be a finite number",
		"extra: 12e34567":                                   "5:14: f.extra must be a finite number between -2^53 and 2^53, or else in quotes",
		"monitored: 1":                                      "5:18: f.monitored must be true or false",
		"image: [a]":                                        "5:14: f.image must be text, not a list",
		"zones: [a, ~]":                                     "5:18: f.zones[1] must be text, not null",
		"tags: [{key: a}, {value: b}]":                      "5:24: f.tags[1].key is required",
		"tier: golden":                                      `5:13: f.tier must be one of gold, silver, 3 (did you mean "gold"?)`,
		"legacy: 1":                                         "5:7: f.legacy is no longer available: use tier",
		"{minSize: 2, maxSize: 1}":                          "5:29: f.maxSize must not be less than minSize",
		"{image: a, ami: b}":                                "5:18: f.ami is another name for image, which is already set",
		"{ami: a, imageId: b}":                              "5:16: f.imageId is another name for image",
		"labels: {'a b': []}":                               `5:23: f.labels["a b"] must be text`,
		"labels: {$a: 1, $$a: 2}":                           `5:16: duplicate key "$a"`,
		"labels: {'${app.id}': 1}":                          "5:16: a key cannot come from a resource",
		"name: {fn::secret: a}":                             "5:26: f.name cannot be secret",
		"region: ${app.token}":                              "5:15: f.region cannot be secret",
		"userData: cd ${HOME}":                              `5:17: no config value, variable or resource is called "HOME"; write $${ for a literal ${`,
		"userData: ${#a[@]}":                                `5:17: a ${...} must hold a name with optional steps, such as ${a.b[0]} or ${a["k"]}; write $${`,
		"userData: ${a":                                     "5:17: a ${ has no closing }; write $${",
		"userData: {fn::secret: 'a${bc}'}":                  "5:30: a ${...} in this secret names no",
		"image: ${pulumi.cwd}":                              "5:14: ${pulumi...} is not supported",
		"image: ${ap.id}":                                   `5:14: no config value, variable or resource is called "ap" (did you mean "app"?)`,
		"image: ${app.arm}":                                 `5:14: app has no property "arm" (did you mean "arn"?)`,
		"image: ${app.arn.x}":                               "5:14: app.arn must be a map, not text",
		"image: ${app}":                                     `5:14: f.image cannot take the whole resource "app"`,
		"image: ${app.zones}":                               "5:14: f.image must be text, not a list",
		"image: x${app.zones}":                              "5:14: inside text, ${app.zones} must be text, not a list",
		"image: ${f.id}":                                    "5:14: these depend on each other in a cycle: f -> f",
		"image: {fn::jion: []}":                             `5:15: unknown function "fn::jion" (did you mean "fn::join"?)`,
		"image: {Fn::Join: []}":                             `5:15: unknown function "Fn::Join" (did you mean "fn::join"?)`,
		"image: {fn::join: [a]}":                            "5:25: fn::join takes a list of 2 items",
		"image: {fn::join: [a, b]}":                         "5:29: fn::join[1] must be a list, not text",
		"image: {fn::secret: a, b: c}":                      `5:15: "fn::secret" must be the only key`,
		"image: {fn::select: [1, [a]]}":                     "5:15: the list of fn::select has only 1 item(s)",
		"image: {fn::select: [-1, [a]]}":                    "5:28: the index of fn::select must not be negative",
		"zones: {fn::split: ['', a]}":                       "5:27: the separator of fn::split must not be empty",
		"image: {fn::fromBase64: '*'}":                      "5:31: the argument of fn::fromBase64 is not base64",
		"image: {fn::fromBase64: /wA=}":                     "5:31: the result of fn::fromBase64 is not UTF-8",
		"image: {fn::readFile: files/bin}":                  `5:29: cannot read "files/bin": it is not UTF-8 text`,
		"image: {fn::readFile: files/big}":                  `5:29: cannot read "files/big": the file is larger than 2 MiB`,
		"image: {fn::invoke: {function: 'aws:ec2:getEip'}}": `5:38: fn::invoke cannot call "aws:ec2:getEip"`,
	} {
		files := map[string]string{"files/bin": "\xff", "files/big": oversized}
		wantOneError(t, upload{text: fleet(written), files: files}, want)
	}
}

var oversized = strings.Repeat("#", spec.MaxFileBytes+1)

func TestFaultsInOptions(t *testing.T) {
	for written, want := range map[string]string{
		"deleteBeforeReplace: true":     `5:7: unknown key "deleteBeforeReplace" in f.options`,
		"dependsOn: [app]":              "5:19: f.options.dependsOn takes only whole resources",
		"dependsOn: ${app}":             "5:18: f.options.dependsOn must be a list",
		"protect: maybe":                "5:16: f.options.protect must be true or false",
		"import: {fn::secret: a}":       "5:28: f.options.import cannot be secret",
		"import: ${app.id}":             "5:15: f.options.import cannot come from a resource",
		"ignoreChanges: [agent.hots]":   `5:23: f.options.ignoreChanges names no property "hots" (did you mean "host"?)`,
		"ignoreChanges: [tags.key]":     `5:23: f.options.ignoreChanges cannot take "tags.key"`,
		"customTimeouts: {create: 600}": "5:32: f.options.customTimeouts.create must be a duration",
		"customTimeouts: {create: 0s}":  "5:32: f.options.customTimeouts.create must be at least 1s",
		"rollout: {bake: -1m}":          "5:23: f.options.rollout.bake must be at least 0s",
	} {
		wantOneError(t, upload{text: fleetOptions(written)}, want)
	}
}

func TestFaultsInValuesFiles(t *testing.T) {
	text := "config: {size: {}}\n" + fleet("minSize: ${size}")
	for values, want := range map[string]string{
		"size: many":            "6:16: f.minSize must be a number (the value is from _values.yaml:1:7)",
		"size:":                 "_values.yaml:1:1: size has no value",
		"size: {fn::secret: 1}": "_values.yaml:1:1: size calls a function",
		"- 1":                   "_values.yaml:1:1: a values file must be a map",
		"size: [":               "_values.yaml:2:1: not valid YAML",
	} {
		wantOneError(t, upload{text: text, values: []string{values}}, want)
	}
}

func TestOnlyTheFilesFolderCanBeRead(t *testing.T) {
	for _, path := range []string{"a", "files", "files/", "files/a/", "/files/a", "../files/a", "files/../a", "files/b/../a", `files/b\a`, "files2/a", ""} {
		in := upload{text: fleet("image: {fn::readFile: '" + path + "'}")}.input()
		in.ReadFile = func(asked string) ([]byte, error) {
			t.Errorf("%q led to a read of %q", path, asked)
			return nil, nil
		}
		if _, err := spec.Read(in); err == nil || !strings.Contains(err.Error(), "only paths under the files/") {
			t.Errorf("%q gave %v", path, err)
		}
	}
}

func TestErrorsComeTogetherInFileOrder(t *testing.T) {
	list := upload{text: "zzz: 1\n" + fleet("zones: a", "minSize: b") + "aaa: 1", values: []string{"a: 1\na: 2"}}.errors(t)
	var places []string
	for _, e := range list {
		places = append(places, fmt.Sprint(e.File, ":", e.Line))
	}
	equal(t, places, []string{"s.yaml:1", "s.yaml:6", "s.yaml:7", "s.yaml:9", "_values.yaml:2"})
	data, err := json.Marshal(list[0])
	equal(t, err, nil)
	equal(t, string(data), `{"file":"s.yaml","line":1,"column":1,"message":"unknown key \"zzz\" in the spec"}`)
}

func TestErrorsAreCappedInNumberAndLength(t *testing.T) {
	var keys []string
	for i := range 5000 {
		keys = append(keys, fmt.Sprintf("k%d%s: 1", 5000-i, strings.Repeat("é", 150)))
	}
	list := upload{text: fleet(keys...)}.errors(t)
	equal(t, len(list), 101)
	equal(t, []int{list[0].Line, list[99].Line}, []int{5, 104})
	equal(t, list[100].Message, "and 4900 more")
	if len(list[0].Message) > 120 {
		t.Errorf("the message has %d bytes", len(list[0].Message))
	}
}

func TestASecretWithoutItsQuotesIsNotRepeated(t *testing.T) {
	for written, want := range map[string]string{
		"*hunter2":      "starts with *",
		"!hunter2":      "starts with !",
		"!!hunter2 a":   "starts with !",
		"!hunter2!a":    "starts with !",
		"!a{hunter2":    "starts with !",
		"&hunter2":      "starts with &",
		"a,hunter2":     "text that has a comma",
		"a,b,hunter2":   "text that has a comma",
		"'a${hunter2}'": "a ${...} in this secret names no",
	} {
		for _, text := range []string{fleet("agent: {password: " + written + " }"), none + "config: {a: {secret: true, default: " + written + " }}"} {
			if got := (upload{text: text}).errors(t).Error(); !strings.Contains(got, want) || strings.Contains(got, "hunter") {
				t.Errorf("%s gave %s, want %q", written, got, want)
			}
		}
	}
}

func TestAMarkdownFenceIsNamed(t *testing.T) {
	for text, line := range map[string]string{
		"```yaml\n" + none + "```\n":            "1:1",
		"\n  ```\n  " + none + "  ```":          "2:3",
		"~~~yaml\n" + none + "~~~":              "1:1",
		"```json\n{\"resources\": {}}\n```":     "1:1",
		none + "```\n":                          "2:1",
		"Try this:\n\n```yaml\n" + none + "```": "3:1",
	} {
		wantOneError(t, upload{text: text}, line+": this line is a Markdown code fence")
	}
	const inText = none + "description: |\n  ```\n  make\n  ```\n"
	equal(t, upload{text: inText}.read(t).Description, "```\nmake\n```\n")
	wantOneError(t, upload{text: inText + "name: ["}, "7:1: not valid YAML")
}
