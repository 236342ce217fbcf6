package resourcetest

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/specdrop/specdrop/shared/resource"
)

var (
	texts   = []string{"", "alpha", "beta", "two words", "007", "true", `é "<&>" \ %s`}
	mapKeys = []string{"team", "stage", "cost-centre", "a_1"}
)

// drawer makes values that have the declared types and bounds, but may break Rules.
type drawer struct {
	*rand.Rand
	// density is the chance that an optional property is set.
	density float64
}

func newDrawer(r *rand.Rand) drawer { return drawer{r, pick(r, []float64{0.2, 0.5, 0.9})} }

func pick[T any](r *rand.Rand, choices []T) T { return choices[r.IntN(len(choices))] }

func (d drawer) block(fields []resource.Property) resource.Values {
	block := resource.Values{}
	for i := range fields {
		if field := &fields[i]; field.Retired == "" && (field.Has(resource.Required) || d.Float64() < d.density) {
			block[field.Name] = d.value(field)
		}
	}
	return block
}

func (d drawer) value(p *resource.Property) any {
	switch {
	case len(p.Samples) > 0:
		return clone(pick(d.Rand, p.Samples))
	case len(p.Enum) > 0:
		return pick(d.Rand, p.Enum)
	}
	switch p.Type {
	case resource.StringType:
		return d.text(p)
	case resource.IntType, resource.NumberType:
		return d.number(p)
	case resource.BoolType:
		return d.IntN(2) == 0
	case resource.ListType:
		return d.list(p)
	case resource.MapType:
		entries := map[string]any{}
		for _, i := range d.Perm(len(mapKeys))[:min(d.length(p), len(mapKeys))] {
			entries[mapKeys[i]] = d.value(p.Item)
		}
		return entries
	case resource.ObjectType:
		return map[string]any(d.block(p.Fields))
	default:
		return pick(d.Rand, []any{"alpha", 0.0, 2.5, true, []any{"a", 1.0}, map[string]any{"key": "value"}})
	}
}

func (d drawer) text(p *resource.Property) string {
	text := pick(d.Rand, texts)
	length := float64(utf8.RuneCountInString(text))
	switch {
	case length < p.Min:
		return text + strings.Repeat("x", int(p.Min-length))
	case length > p.Max:
		return string([]rune(text)[:int(p.Max)])
	}
	return text
}

func (d drawer) number(p *resource.Property) float64 {
	low := min(max(p.Min, 0), p.Max)
	n := pick(d.Rand, []float64{0, p.Min, p.Max, low + 1, low + float64(d.IntN(10)), low + float64(d.IntN(100))})
	if math.IsInf(n, 0) {
		n = low + 2
	}
	if p.Type == resource.NumberType && d.IntN(3) == 0 {
		n += 0.5
	}
	return min(max(n, p.Min), p.Max)
}

func (d drawer) length(p *resource.Property) int {
	return int(min(max(float64(d.IntN(4)), p.Min), p.Max))
}

// list repeats no item, as many APIs treat their lists as sets.
func (d drawer) list(p *resource.Property) []any {
	items := []any{}
	for range d.length(p) {
		item := d.value(p.Item)
		if !slices.ContainsFunc(items, func(other any) bool { return reflect.DeepEqual(item, other) }) {
			items = append(items, item)
		}
	}
	return items
}
