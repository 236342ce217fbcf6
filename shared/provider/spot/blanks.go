package spot

import (
	"maps"
	"sync"

	"github.com/specdrop/specdrop/shared/resource"
)

var dropBlank = on(func(text string) any {
	if text == "" {
		return nil
	}
	return text
})

// declaredOnce builds a declaration on first use, as it never changes. Each of its optional choices
// may be blank, which is how Spot's own provider and its examples write "not set".
func declaredOnce(declare func() *resource.Declaration) func() *resource.Declaration {
	return sync.OnceValue(func() *resource.Declaration {
		d := declare()
		allowBlankChoices(d.Properties)
		return d
	})
}

func allowBlankChoices(fields []resource.Property) {
	for i := range fields {
		p := &fields[i]
		if len(p.Enum) > 0 && !p.Has(resource.Required) {
			p.Traits |= resource.Blank
		}
		for p.Item != nil {
			p = p.Item
		}
		allowBlankChoices(p.Fields)
	}
}

// orBlank keeps the empty text from being sent or read back, also where stored properties hold it.
// A property that has a codec already must drop it there.
func orBlank(p resource.Property) resource.Property {
	if p.Codec == nil {
		p = p.Via(resource.Codec{ToAPI: dropBlank, FromAPI: dropBlank})
	}
	return p
}

func withoutBlanks(block resource.Values) resource.Values {
	kept := maps.Clone(block)
	maps.DeleteFunc(kept, func(_ string, value any) bool { return value == "" })
	return kept
}

// ignoringBlanks runs rules on a block as if its empty texts were left out.
func ignoringBlanks(rules ...resource.Rule) resource.Rule {
	return func(v resource.Values) (problems []resource.Problem) {
		v = withoutBlanks(v)
		for _, rule := range rules {
			problems = append(problems, rule(v)...)
		}
		return problems
	}
}
