package planner

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
)

// setting is one value in a spec that decides what instances run.
type setting struct {
	key, path string
	value     string // as JSON
	// build is set for an image or a release, as opposed to another launch setting.
	build bool
}

// Brings gives keyed hashes of what instances would run under one spec, and do not under another, for the same key.
// builds has the images and releases, and settings the other launch settings. To a preview every secret is unknown, so it leaves them out.
func (p *Planner) Brings(ctx context.Context, s, instead *spec.Spec) (builds, settings []string, err error) {
	for _, read := range []*spec.Spec{s, instead} {
		if err := p.snapshots.Reveal(ctx, read); err != nil {
			return nil, nil, err
		}
		if fault := p.snapshots.RevealFault(read); fault != nil {
			return nil, nil, fault
		}
	}
	had := map[setting]bool{}
	for _, one := range p.launchSettings(instead) {
		had[one] = true
	}
	for _, one := range p.launchSettings(s) {
		if had[one] {
			continue
		}
		into, text := &builds, one.value // An image is the same under any key and type.
		if !one.build {
			into, text = &settings, one.path+" "+one.value
		}
		hash, err := p.snapshots.Hash(ctx, text)
		if err != nil {
			return nil, nil, err
		}
		*into = append(*into, hash[:24])
	}
	return list.Distinct(builds), list.Distinct(settings), nil
}

func (p *Planner) launchSettings(s *spec.Spec) (all []setting) {
	launchedFrom := map[string]bool{} // What a fleet refers to, such as its template.
	for _, declared := range s.Resources {
		if _, isFleet := cloud.KindAs[resource.Fleet](p.client.Catalog, declared.Type); isFleet {
			for _, key := range declared.DependsOn {
				launchedFrom[key] = true
			}
		}
	}
	for key, declared := range s.Resources {
		decl := p.client.Declaration(declared.Type)
		values, err := s.Resolve(key, decl, func(string) (resource.Values, bool) { return nil, false })
		if err != nil { // The version of a secret may have gone, and the image beside it still counts.
			values, err = s.ResolvePublic(key, decl)
		}
		if err != nil {
			continue // Its plan will say why.
		}
		_, rolls := cloud.KindAs[resource.Roller](p.client.Catalog, declared.Type)
		isTemplate := launchedFrom[key] && !rolls && slices.ContainsFunc(decl.Properties, func(p resource.Property) bool { return p.Contains(resource.Build) })
		for _, property := range decl.Properties {
			if property.Name != decl.NameProperty {
				all = appendSettings(all, setting{key: key, path: property.Name}, &property, values[property.Name], isTemplate)
			}
		}
	}
	return all
}

// appendSettings goes down through blocks. launches is set inside one of which every field reaches instances.
func appendSettings(all []setting, at setting, p *resource.Property, value any, launches bool) []setting {
	launches = launches || p.Has(resource.Rolls)
	if p.Type == resource.ObjectType && !p.Has(resource.Build) {
		for _, field := range p.Fields {
			inside := setting{key: at.key, path: at.path + "." + field.Name}
			all = appendSettings(all, inside, &field, resource.AsValues(value)[field.Name], launches)
		}
		return all
	}
	at.build = p.Contains(resource.Build)
	if value == nil || !resource.IsKnown(value) || !launches && !at.build {
		return all
	}
	encoded, _ := json.Marshal(value) // Values always marshal.
	at.value = string(encoded)
	return append(all, at)
}
