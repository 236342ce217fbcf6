package command_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/specdrop/specdrop/shared/command"
)

func TestAWrittenZeroIsKeptHoweverTheFileWasSaved(t *testing.T) {
	const text = "{\"action\": \"scale\",\r\n \"spec\": \"é.yaml\", \"resource\": \"fleet\", \"min\": 0}\r\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, message := range []string{text, "\ufeff" + text, utf16} {
		got, err := command.Parse([]byte(message))
		if diff := cmp.Diff(command.Command{Action: command.Scale, Spec: "é.yaml", Resource: "fleet", Min: new(0)}, got); diff != "" || err != nil {
			t.Errorf("%q: %v\n%s", message, err, diff)
		}
	}
}

func TestABadCommandIsRefusedWithItsCause(t *testing.T) {
	const scale = `{"action": "scale", "spec": "a", "resource": "b", `
	for message, cause := range map[string]string{
		``:                                   "a command is a JSON object",
		`{}`:                                 `"action" is required`,
		`{"action": "scael", "size": 1}`:     `did you mean "scale"`,
		`{"action": "sync"}`:                 `"spec" is required`,
		`{"action": "sync", "spec": "a"} {}`: "more text follows",
		`{"action": "roll", "spec": "a"}`:    `roll needs "resource"`,
		`{"action": "sync", "spec": "a", "to": 2}`:                                `sync takes no "to"`,
		`{"action": "rollback", "spec": "a", "to": 2, "of": "x"}`:                 "and not both",
		`{"action": "rollback", "spec": "a", "previewed": true}`:                  `"previewed" needs "to"`,
		`{"action": "pause", "spec": "a", "until": "noon"}`:                       "a time with its zone",
		`{"action": "approve", "spec": "a", "plan": "p", "override": ["freeze"]}`: `needs a "reason"`,
		`{"action": "approve", "spec": "a", "plan": "p", "override": ["all"]}`:    `"override" lists`,
		`{"action": "promote", "spec": "a", "reason": "urgent"}`:                  `promote needs "stage"`,
		`{"action": "promote", "spec": "a", "stage": "prod"}`:                     `needs a "reason"`,
		scale + `"reset": true, "until": "2027-01-04T07:00:00Z"}`:                 `"until" holds a size`,
		scale + `"desierd": 1}`:                                                   "desierd",
		scale + `"desired": 1.5}`:                                                 `"desired" cannot be`,
		scale + `"desired": -1}`:                                                  "sizes must keep",
		scale + `"min": 3, "max": 2}`:                                             "sizes must keep",
		scale + `"by": 1, "reset": true}`:                                         "scale takes any of",
		scale + `"byPercent": 1e300}`:                                             "at most",
		`{"action": "sync", "spec": "` + strings.Repeat("*", 1025) + `"}`:         `"spec" is at most`,
		`{"action": "roll", "resource": "` + strings.Repeat("*", 257) + `"}`:      `"resource" is at most`,
		strings.Repeat(" ", command.MaxBytes+1):                                   "at most 256 KiB",
	} {
		if _, err := command.Parse([]byte(message)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.80s gave %v, want %q", message, err, cause)
		}
	}
}

func TestANameThatExistsIsNeverAGlob(t *testing.T) {
	names := []string{"a[1].yaml", "a1.yaml", "shop/web.yaml"}
	for pattern, want := range map[string][]string{
		"a[1].yaml": {"a[1].yaml"}, "*": {"a[1].yaml", "a1.yaml"}, "*/w*": {"shop/web.yaml"}, "a[": nil, "web.yaml": nil,
	} {
		got, err := command.Command{Spec: pattern}.Specs(names)
		if !cmp.Equal(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%q matches %q (%v), want %q", pattern, got, err, want)
		}
	}
}

func TestOnlyALoneStarBesideOfReachesIntoFolders(t *testing.T) {
	names := []string{"api.yaml", "shop/eu/web.yaml"}
	for pattern, want := range map[string][]string{"*": names, "*.yaml": {"api.yaml"}} {
		if got, err := (command.Command{Spec: pattern, Of: "push-1"}).Specs(names); !cmp.Equal(got, want) || err != nil {
			t.Errorf("%q matches %q (%v), want %q", pattern, got, err, want)
		}
	}
}

func TestTwoStarsCrossFolders(t *testing.T) {
	names := []string{"api.yaml", "prod/api.yaml", "prod/eu/api.yaml", "prod/eu/web.yaml", "prod/{a,b}.yaml", "production/api.yaml"}
	for pattern, want := range map[string][]string{
		"**":               names,
		"**/api.yaml":      {"api.yaml", "prod/api.yaml", "prod/eu/api.yaml", "production/api.yaml"},
		"prod/**":          names[1:5],
		"prod/**/api.yaml": {"prod/api.yaml", "prod/eu/api.yaml"},
		// Two stars within a step are one star, and braces without a ** step are text.
		"prod/**.yaml": {"prod/api.yaml", "prod/{a,b}.yaml"},
		"*/{a,b}.yaml": {"prod/{a,b}.yaml"},
		"staging/**":   nil,
	} {
		if got, _ := (command.Command{Spec: pattern}).Specs(names); !cmp.Equal(got, want) {
			t.Errorf("%q matches %q, want %q", pattern, got, want)
		}
		for _, name := range want {
			if start := command.FixedStart(pattern); !strings.HasPrefix(name, start) {
				t.Errorf("%q matches %q, which does not start with %q", pattern, name, start)
			}
		}
	}
}
