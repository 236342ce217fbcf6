package gcp_test

import (
	"testing"

	"github.com/specdrop/specdrop/shared/resource"
)

func TestDestroysNamesWhatAnUpdateMayDrop(t *testing.T) {
	const (
		vm      = "- {name: vm, type: vm.jinja, properties: {count: 2}}\n"
		fewer   = "- {name: vm, type: vm.jinja, properties: {count: 1}}\n"
		renamed = "- {name: vm, type: machine}\n"
	)
	unknown := resource.Unknown{}
	plain, templated := web(buckets("a", "b")), web(buckets("a")+vm, "vm.jinja", "v1")
	atRisk := []string{"possibly something made by vm (vm.jinja), as its template or properties change"}
	for name, c := range map[string]struct {
		before, after resource.Values
		want          []string
	}{
		"added and edited":      {plain, web(buckets("b:EU", "a", "c")), nil},
		"dropped":               {plain, web(buckets("a")), []string{"b (bucket)"}},
		"new type":              {plain, web(buckets("a") + "- {name: b, type: disk}"), []string{"b (bucket)"}},
		"abandoned":             {plain, abandoning(web(buckets("a"))), nil},
		"unknown policy":        {plain, web(buckets("a")).With(resource.Values{"deletePolicy": unknown}), []string{"b (bucket)"}},
		"only previewed":        {plain, previewed(web(buckets("a"))), nil},
		"unknown config":        {plain, web(unknown), []string{"possibly any of its resources, as the new config is not known yet"}},
		"unknown unused file":   {plain, web(buckets("a", "b"), "boot.sh", unknown), nil},
		"beside a template":     {templated, web(buckets("a:EU", "b")+vm, "vm.jinja", "v1", "new.jinja", ""), nil},
		"template edited":       {templated, web(buckets("a")+vm, "vm.jinja", "v2"), atRisk},
		"template unknown":      {templated, web(buckets("a")+vm, "vm.jinja", unknown), atRisk},
		"template's properties": {templated, web(buckets("a")+fewer, "vm.jinja", "v1"), atRisk},
		"template's new schema": {templated, web(buckets("a")+vm, "vm.jinja", "v1", "vm.jinja.schema", "info: {}"), atRisk},
		"template dropped":      {templated, web(buckets("a")), []string{"everything made by vm (vm.jinja)"}},
		"template under another name": {
			web(buckets()+renamed, "machine", "v1"), web(buckets()+renamed, "machine", "v2"),
			[]string{"possibly something made by vm (machine), as its template or properties change"},
		},
		"after a failed create": {web(buckets("made", "bad:unhealthy")), web(buckets("other")), []string{"made (bucket)"}},
		"after nothing is made": {web(buckets("bad:unhealthy")), web(unknown), nil},
		"after only a preview":  {previewed(templated), plain, nil},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				r.create(c.before)
				equal(r.t, "destroyed", c.want, r.destroys(c.after))
			})
		})
	}
}

func TestDestroysCountsWhatAFailedUpdateLeft(t *testing.T) {
	withRig(t, func(r *rig) {
		r.create(web(buckets("old")))
		r.update(web(buckets("new", "bad:unhealthy")))
		equal(r.t, "going back", []string{"new (bucket)"}, r.destroys(web(buckets("old"))))
		equal(r.t, "going on", []string{"old (bucket)"}, r.destroys(web(buckets("new"))))
	})
}
