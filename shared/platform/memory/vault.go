package memory

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/specdrop/specdrop/shared/platform"
)

// vault keeps every version of every secret and parameter. It has one region.
type vault struct {
	guard
	versions map[entry][]platform.Found
}

type entry struct {
	source platform.LookUpSource
	name   string
}

// SetSecret stores a new version of a secret: v1, v2 and so on.
func (p *Platform) SetSecret(id, value string) {
	p.vault.add(entry{platform.ManagedSecret, id}, platform.Found{Value: value, Version: "v", Secret: true})
}

// SetParameter stores a new version of a parameter: 1, 2 and so on.
func (p *Platform) SetParameter(name, value string, secure bool) {
	p.vault.add(entry{platform.Parameter, name}, platform.Found{Value: value, Secret: secure})
}

func (v *vault) add(e entry, found platform.Found) {
	v.mu.Lock()
	defer v.mu.Unlock()
	found.Version += strconv.Itoa(len(v.versions[e]) + 1)
	v.versions[e] = append(v.versions[e], found)
}

func (v *vault) Get(ctx context.Context, id string) (platform.Secret, error) {
	found, err := v.Read(ctx, platform.LookUp{Source: platform.ManagedSecret, Name: id})
	return platform.Secret{Value: found.Value, VersionID: found.Version}, err
}

func (v *vault) Read(ctx context.Context, l platform.LookUp) (platform.Found, error) {
	if err := v.lock(ctx); err != nil {
		return platform.Found{}, err
	}
	defer v.mu.Unlock()
	versions, i := v.versions[entry{l.Source, l.Name}], -1
	switch {
	case l.Version != "":
		i = slices.IndexFunc(versions, func(f platform.Found) bool { return f.Version == l.Version })
	case l.Stage == "" || l.Stage == "AWSCURRENT":
		i = len(versions) - 1
	case l.Stage == "AWSPREVIOUS":
		i = len(versions) - 2
	}
	if i < 0 {
		return platform.Found{}, fmt.Errorf("%s %q: %w", l.Source, l.Name, platform.ErrNotFound)
	}
	return versions[i], nil
}
