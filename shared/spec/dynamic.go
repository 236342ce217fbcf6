package spec

import (
	"strings"
	"unicode"

	"github.com/specdrop/specdrop/shared/internal/lazy"
)

var dynamicReference = lazy.Regexp(`\{\{resolve:(ssm|ssm-secure|secretsmanager):[^{}]+\}\}`)

// checkDynamicReferences finds CloudFormation's {{resolve:...}}, which no API fills in. Among other
// words it may be meant as text, as in a script that writes a template, and so is only warned of.
func (r *reader) checkDynamicReferences(v *value, name *trail) {
	const hint = "which only CloudFormation fills in: use the look-up aws:ssm:getParameter or aws:secretsmanager:getSecretVersion, " +
		"or resolve:ssm:NAME without braces for a launch template's image"
	switch v.kind {
	case textKind:
		switch {
		case !strings.Contains(v.text, "{{resolve:") || !dynamicReference().MatchString(v.text):
		case strings.ContainsFunc(dynamicReference().ReplaceAllString(v.text, ""), unicode.IsSpace):
			r.warnings.add(v.at, "%s is sent as it is, though it holds a {{resolve:...}}, %s", name, hint)
		default:
			r.reject(v, "%s holds a {{resolve:...}}, %s", name, hint)
		}
	case listKind:
		for i, item := range v.items {
			r.checkDynamicReferences(item, name.item(i))
		}
	case mapKind:
		for _, f := range v.fields {
			if v.secret { // Its keys are secret too.
				r.checkDynamicReferences(f.value.secretIf(true), name)
			} else {
				r.checkDynamicReferences(f.value, name.key(f.key))
			}
		}
	}
}
