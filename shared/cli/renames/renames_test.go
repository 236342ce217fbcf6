package renames_test

import (
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/cli/renames"
	"github.com/specdrop/specdrop/tests/expect"
)

// file takes objects as KEY or KEY=NAME.
func file(name, text string, objects ...string) renames.Spec {
	s := renames.Spec{Name: name, Text: []byte(strings.ReplaceAll(text, " ", "\n")), SHA256: text}
	for _, object := range objects {
		key, name, _ := strings.Cut(object, "=")
		s.Objects = append(s.Objects, renames.Object{Key: key, Type: "fleet", Name: name})
	}
	return s
}

func TestFind(t *testing.T) {
	type specs = []renames.Spec
	for reason, c := range map[string]struct {
		gone, added specs
		want        string
	}{
		"the same text is the same spec": {specs{file("a.yaml", "x")}, specs{file("b.yaml", "x")}, "a.yaml>b.yaml"},
		"paths decide among equal texts": {
			specs{file("prod/eu/api.yaml", "x"), file("prod/us/api.yaml", "x")},
			specs{file("live/us/api.yaml", "x"), file("live/eu/api.yaml", "x")},
			"prod/eu/api.yaml>live/eu/api.yaml prod/us/api.yaml>live/us/api.yaml",
		},
		"equal text beats a like path": {
			specs{file("prod/api.yaml", "x", "web")}, specs{file("prod/eu/api.yaml", "y", "web"), file("b.yaml", "x", "web")}, "prod/api.yaml>b.yaml",
		},
		"an edit keeps the objects":           {specs{file("a.yaml", "x", "web=a-web-1")}, specs{file("b.yaml", "y", "web")}, "a.yaml>b.yaml"},
		"an edit adds one":                    {specs{file("a.yaml", "x y z", "web")}, specs{file("b.yaml", "x y z w", "web", "db")}, "a.yaml>b.yaml"},
		"a name counts under another key":     {specs{file("a.yaml", "x", "web=shop")}, specs{file("b.yaml", "y", "site=shop")}, "a.yaml>b.yaml"},
		"other names make another service":    {specs{file("a.yaml", "x y z", "web=shop")}, specs{file("b.yaml", "x y w", "web=bank")}, ""},
		"a shared key alone makes no move":    {specs{file("a.yaml", "x y", "web")}, specs{file("b.yaml", "v w", "web", "db")}, ""},
		"an edited spec with no objects":      {specs{file("a.yaml", "x y z")}, specs{file("b.yaml", "x y w")}, ""},
		"two equal new names are not guessed": {specs{file("a.yaml", "x")}, specs{file("b.yaml", "x"), file("c.yaml", "x")}, "a.yaml may have moved to b.yaml or to c.yaml"},
		"nor are two equal old ones":          {specs{file("a.yaml", "x"), file("b.yaml", "x")}, specs{file("c.yaml", "x")}, "a.yaml or b.yaml may have moved to c.yaml"},
	} {
		pairs, err := renames.Find(c.gone, c.added)
		var got []string
		for _, pair := range pairs {
			got = append(got, pair.From+">"+pair.To)
		}
		if err != nil {
			got = append(got, err.Error())
		}
		expect.Same(t, reason, c.want, strings.Join(got, " "))
	}
}
