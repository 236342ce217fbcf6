package resourcetest

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
)

// WellDeclared fails for each mistake that can be seen in a declaration alone.
func WellDeclared(t *testing.T, d *resource.Declaration) {
	t.Helper()
	for _, flaw := range flawsOf(d) {
		t.Errorf("%s: %s", d.Type, flaw)
	}
}

type flaws []string

func (f *flaws) unless(ok bool, format string, args ...any) {
	if !ok {
		*f = append(*f, fmt.Sprintf(format, args...))
	}
}

func flawsOf(d *resource.Declaration) []string {
	var f flaws
	f.unless(strings.Count(d.Type, ":") == 2, "the type is not provider:module:Name")
	f.unless(d.Help != "" && d.IDHelp != "", "the type lacks Help or IDHelp")
	f.unless(resource.Field(d.Outputs, "id") == nil, "the output id is built in")
	for _, fields := range [][]resource.Property{d.Properties, d.Outputs} {
		f.inNames("", fields)
		walk(fields, "", f.inProperty)
	}
	if d.NameProperty != "" {
		p := d.Property(d.NameProperty)
		f.unless(p != nil && p.Type == resource.StringType && !p.Has(resource.Local|resource.Unread|resource.Secret),
			"the name property %s is not a string that is sent and read back", d.NameProperty)
	}
	if d.ParentProperty != "" {
		p := d.Property(d.ParentProperty)
		f.unless(p != nil && p.Has(resource.Placing) && p.Has(resource.Required) && p.RefersTo != "",
			"the parent property %s is not a Placing, Required reference", d.ParentProperty)
	}
	for _, name := range d.Sizes.Names() {
		p := d.Property(name)
		f.unless(p != nil && p.Has(resource.Size) && (p.Type == resource.IntType || p.Type == resource.NumberType),
			"the size %s is not a number with the Size trait", name)
	}
	return f
}

func (f *flaws) inNames(prefix string, fields []resource.Property) {
	seen := map[string]bool{}
	for _, field := range fields {
		for _, name := range append([]string{field.Name}, field.Aliases...) {
			f.unless(!seen[name], "%s%s is declared twice", prefix, name)
			seen[name] = true
		}
	}
}

func (f *flaws) inProperty(path string, p *resource.Property) {
	f.unless(p.Help != "" || p.Retired != "", "%s has no help", path)
	if p.Retired != "" {
		return
	}
	f.unless(!p.Has(resource.Required) || p.Default == nil, "%s is required, yet has a default", path)
	f.unless(!p.Has(resource.Unordered) || p.Type == resource.ListType, "%s is Unordered, but no list", path)
	for ; p != nil; p = p.Item {
		f.inNames(path+".", p.Fields)
		f.unless(p.Min <= p.Max, "%s has its bounds the wrong way round", path)
		f.unless(p.Type == resource.StringType || len(p.Enum) == 0 && p.Pattern == "", "%s has choices or a pattern, but is no string", path)
		if _, err := regexp.Compile(p.Pattern); err != nil {
			f.unless(false, "%s has a bad pattern: %v", path, err)
			return
		}
		f.unless(p.Pattern == "" || p.PatternHelp != "" && len(p.Samples) > 0, "%s has a pattern, but no words or samples for it", path)
		for _, sample := range p.Samples {
			f.inValue("a sample of "+path, p, sample)
		}
		if p.Default != nil {
			f.inValue("the default of "+path, p, p.Default)
		}
	}
}

func (f *flaws) inValue(what string, p *resource.Property, value any) {
	if !hasType(p, value) {
		f.unless(false, "%s has the wrong type", what)
		return
	}
	alone := &resource.Declaration{Properties: []resource.Property{*p}}
	problems := refusals(alone, resource.Values{p.Name: value})
	f.unless(len(problems) == 0, "%s is not valid: %v", what, problems)
}

func hasType(p *resource.Property, value any) bool {
	if p.Type == resource.JSONType {
		return true
	}
	switch v := value.(type) {
	case string:
		return p.Type == resource.StringType
	case bool:
		return p.Type == resource.BoolType
	case float64:
		return p.Type == resource.NumberType || p.Type == resource.IntType && v == math.Trunc(v)
	case []any:
		return p.Type == resource.ListType && !slices.ContainsFunc(v, func(item any) bool { return !hasType(p.Item, item) })
	case map[string]any:
		for key, item := range v {
			field := p.Item
			if field == nil {
				field = resource.Field(p.Fields, key)
			}
			if field == nil || !hasType(field, item) {
				return false
			}
		}
		return p.Type == resource.MapType || p.Type == resource.ObjectType
	}
	return false
}
