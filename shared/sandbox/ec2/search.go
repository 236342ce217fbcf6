package ec2

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

// idFor is the same at every run, and differs from region to region as real ids do.
func idFor(prefix, region, name string) string {
	return fmt.Sprintf("%s-0%.8x", prefix, sha256.Sum256([]byte(prefix+" "+region+" "+name)))
}

// listing is an object as a Describe call sees it.
type listing struct {
	id     string
	facets query.Facets
	tags   map[string]string
	reply  doc
}

// search is one Describe call. idMember holds the ids that a request names, each of which must exist.
type search struct {
	replyMember, idMember, missingCode string
	// filters are those that the sandbox models, besides the ones for tags.
	filters []string
}

// run pages only if the request has MaxResults.
func (s search) run(in doc, all []listing) (doc, *refusal) {
	filters, refused := in.Filters("Filter", "Value", slices.Concat(s.filters, []string{"tag:", "tag-key"})...)
	if refused != nil {
		return nil, query.Invalid("%s, or else the sandbox does not model it. It has %s, tag:KEY and tag-key", refused.Message, strings.Join(s.filters, ", "))
	}
	ids := in.Texts(s.idMember)
	if refused := cmp.Or(
		in.Between("MaxResults", 5, 1000),
		query.If(len(ids) > 0 && in.Has("MaxResults"), "InvalidParameterCombination", "The parameter %s cannot be used with the parameter MaxResults", s.idMember),
		query.Each(ids, func(id string) *refusal {
			return query.If(!slices.ContainsFunc(all, func(l listing) bool { return l.id == id }), s.missingCode, "The ID '%s' does not exist", id)
		}),
	); refused != nil {
		return nil, refused
	}
	found, conditions := map[string]doc{}, compile(filters)
	for _, l := range all {
		for key, value := range l.tags {
			l.facets.AddTag(key, value)
		}
		fails := func(c condition) bool { return !slices.ContainsFunc(l.facets[c.facet], c.values.MatchString) }
		if query.Selects(ids, l.id) && !slices.ContainsFunc(conditions, fails) {
			found[l.id] = l.reply.With(doc{"tagSet": tagSet(l.tags)})
		}
	}
	list, next, refused := query.Page(found, in.Text("NextToken"), cmp.Or(in.Int("MaxResults"), len(found)))
	return doc{s.replyMember: list, "nextToken": next}, refused
}

type condition struct {
	facet  string
	values *regexp.Regexp
}

// compile reads values as EC2 does: * is any text, ? is one character or none, and a backslash makes either plain.
func compile(filters []query.Filter) []condition {
	wildcards := strings.NewReplacer(`\\\\`, `\\`, `\\\*`, `\*`, `\\\?`, `\?`, `\*`, `.*`, `\?`, `.?`)
	conditions := make([]condition, len(filters))
	for i, filter := range filters {
		patterns := make([]string, len(filter.Values))
		for j, value := range filter.Values {
			patterns[j] = wildcards.Replace(regexp.QuoteMeta(value))
		}
		conditions[i] = condition{filter.Name, regexp.MustCompile(`^(?s:` + strings.Join(patterns, "|") + `)$`)}
	}
	return conditions
}
