package resource_test

import (
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
)

var checked = &resource.Declaration{
	Properties: []resource.Property{
		resource.String("name", "").Is(resource.Required).AtMost(3),
		resource.String("mode", "").OneOf("cheap", "steady").Is(resource.CaseBlind),
		resource.String("image", "").Matching(`^ami-`, "an image id"),
		resource.String("template", ""),
		resource.String("old", "").Retire("use image"),
		resource.Int("min", "").Between(0, 1e6), resource.Int("max", ""),
		resource.List(resource.Object("disks", "", resource.Int("size", "").AtLeast(1).Is(resource.Required)).
			Obeying(func(v resource.Values) []resource.Problem {
				if size, _ := v.Int("size"); size > 100 {
					return resource.Warn("size", "is costly")
				}
				return nil
			})).AtMost(2),
		resource.Map(resource.String("labels", "").AtLeast(1)),
		resource.JSON("extra", ""),
	},
	Rules: []resource.Rule{resource.Exclusive("image", "template"), resource.Ascending("min", "max")},
}

func TestCheck(t *testing.T) {
	for properties, want := range map[string]string{
		"name: äöü, mode: CHEAP, min: 0, max: 0, extra: [{a: 1}]":             "",
		"name: UNKNOWN, mode: UNKNOWN, min: UNKNOWN, max: -1, disks: UNKNOWN": "",
		"":                                      "name is required",
		`name: ""`:                              "name must not be empty",
		"name: abcd":                            "name must have at most 3 character(s)",
		"name: a, mode: stedy":                  `mode must be one of cheap, steady (did you mean "steady"?)`,
		"name: a, image: s3cret":                "image must be an image id",
		"name: a, old: x":                       "old is no longer available: use image",
		"name: a, min: 1000001":                 "min must be at most 1000000",
		"name: a, min: 2, max: 1":               "max must not be less than min",
		"name: a, image: UNKNOWN, template: t":  "template cannot be used together with image",
		`name: a, labels: {b: "", a: "", c: x}`: "labels.a must have at least 1 character(s); labels.b must have at least 1 character(s)",
		"disks: [{}, {size: 0}, {size: 1}]":     "name is required; disks must have at most 2 item(s); disks.0.size is required; disks.1.size must be at least 1",
	} {
		var texts []string
		for _, problem := range checked.Check(values(properties)) {
			texts = append(texts, problem.String())
		}
		equal(t, properties, strings.Join(texts, "; "), want)
	}
}

func TestANestedRuleGivesAWholePath(t *testing.T) {
	equal(t, "problems", checked.Check(values("name: a, disks: [{size: 1}, {size: 200}]")),
		[]resource.Problem{{Path: []string{"disks", "1", "size"}, Message: "is costly", Warning: true}})
}
