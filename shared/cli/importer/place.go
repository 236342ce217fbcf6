package importer

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/resource"
)

// At says where an object lives: by region, by account, and by the type's Placing properties.
type At map[string]string

// UsageError is a fault in what was asked for, found before any call.
type UsageError struct{ message string }

func (e *UsageError) Error() string { return e.message }

const region = "region"

// setting is a part of a place that a spec gives in its config. A property of the same name would say it too.
type setting struct {
	name, key string
	of        func(resource.Place) string
}

var (
	awsRegion   = setting{region, "aws:region", func(p resource.Place) string { return p.Region }}
	spotAccount = setting{"account", "spotinst:account", func(p resource.Place) string { return p.Account }}
	gcpProject  = setting{"project", "gcp:project", func(p resource.Place) string { return p.Account }}

	allSettings = []setting{awsRegion, spotAccount, gcpProject}
	// settingsByCloud goes by Place.Cloud.
	settingsByCloud = map[string][]setting{"aws": {awsRegion}, "spot": {awsRegion, spotAccount}, "gcp": {gcpProject}}
)

// whereabouts is a place, and what a spec must say to mean it whatever the worker's defaults are.
type whereabouts struct {
	resource.Place
	config     resource.Config
	properties resource.Values
	// names are those of At that have a bearing on it.
	names []string
}

func (at At) locate(ctx context.Context, kind resource.Kind) (whereabouts, error) {
	d := kind.Declaration()
	placing := slices.DeleteFunc(slices.Clone(d.Properties), func(p resource.Property) bool { return !p.Has(resource.Placing) })
	var names []string
	properties, config := resource.Values{}, resource.Config{}
	for _, p := range placing {
		names = append(names, p.Name)
		if value, given := at[p.Name]; given {
			properties[p.Name] = value
		} else if p.Has(resource.Required) {
			return whereabouts{}, &UsageError{fmt.Sprintf("a %s needs --at %s=VALUE. %s", d.Type, p.Name, p.Help)}
		}
	}
	if problems := (&resource.Declaration{Properties: placing}).Check(properties); len(problems) > 0 {
		return whereabouts{}, &UsageError{"--at " + problems[0].String()}
	}
	// Which cloud the type is of shows only in the place.
	for _, s := range allSettings {
		config[s.key] = at[s.name]
	}
	place, err := kind.Locate(ctx, config, properties)
	if err != nil {
		return whereabouts{}, at.advise(err)
	}
	if d.ParentProperty != "" {
		place.Parent = properties.Text(d.ParentProperty)
	}

	found := whereabouts{Place: place, config: resource.Config{}, properties: properties}
	for _, s := range settingsByCloud[place.Cloud] {
		if value := s.of(place); value != "" {
			names, found.config[s.key] = append(names, s.name), value
			delete(found.properties, s.name)
		}
	}
	found.names = names
	return found, nil
}

// with copies at, and fills in the settings that it left to the defaults from a place that was found.
func (at At) with(where whereabouts) At {
	filled := At{}
	for _, s := range allSettings {
		if value := where.config[s.key]; value != "" {
			filled[s.name] = value
		}
	}
	maps.Copy(filled, at)
	return filled
}

func settingNames() (names []string) {
	for _, s := range allSettings {
		names = append(names, s.name)
	}
	return names
}

// fitsAny is for a search of several kinds, which looks inside every parent.
func (at At) fitsAny(kinds []resource.Kind) error {
	names := settingNames()
	for _, kind := range kinds {
		for _, p := range kind.Declaration().Properties {
			if !p.Has(resource.Placing) || p.Name == kind.Declaration().ParentProperty {
				continue
			}
			names = append(names, p.Name)
			if value, given := at[p.Name]; given {
				if problems := (&resource.Declaration{Properties: []resource.Property{p}}).Check(resource.Values{p.Name: value}); len(problems) > 0 {
					return &UsageError{"--at " + problems[0].String()}
				}
			}
		}
	}
	return at.within("a search by tag", names)
}

// advise adds the flag to an error that asks for a config key, as there is no spec yet to put it in.
func (at At) advise(err error) error {
	for _, s := range allSettings {
		if at[s.name] == "" && strings.Contains(err.Error(), s.key) {
			return fmt.Errorf("%w. For import, add --at %s=VALUE", err, s.name)
		}
	}
	return err
}

func (at At) within(subject string, names []string) error {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	for _, name := range slices.Sorted(maps.Keys(at)) {
		if !slices.Contains(names, name) {
			return &UsageError{fmt.Sprintf("%s is not placed by %q%s: --at takes %s", subject, name, resource.Suggest(name, names), strings.Join(names, ", "))}
		}
	}
	return nil
}
