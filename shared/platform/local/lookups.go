package local

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/shared/platform"
)

// lookUps reads one file for each secret and parameter, whatever the region. A file has no earlier versions.
type lookUps struct {
	secrets, parameters string
	hidden              []string
}

// Hide keeps secrets from specs, but not from Secrets. Call it before the platform is in use.
func (p *Platform) Hide(ids ...string) { p.lookUps.hidden = append(p.lookUps.hidden, ids...) }

func (u *lookUps) Read(ctx context.Context, l platform.LookUp) (platform.Found, error) {
	folder, name := u.secrets, l.Name
	if l.Source == platform.Parameter {
		folder, name = u.parameters, strings.TrimPrefix(name, "/")
	}
	found, err := u.read(ctx, l, folder, name)
	if err != nil {
		return platform.Found{}, fmt.Errorf("read %s %q in %s: %w", l.Source, l.Name, folder, err)
	}
	return found, nil
}

func (u *lookUps) read(ctx context.Context, l platform.LookUp, folder, name string) (platform.Found, error) {
	if _, err := filepath.Localize(name); err != nil {
		return platform.Found{}, fmt.Errorf("%w: no file there can have that name", platform.ErrNotFound)
	}
	value, info, err := readValue(ctx, folder, name)
	switch {
	case err != nil:
		return platform.Found{}, err
	case u.hides(info):
		return platform.Found{}, fmt.Errorf("%w: it holds specdrop's own credentials", platform.ErrDenied)
	case l.Version != "" && l.Version != versionOfValue(info):
		return platform.Found{}, fmt.Errorf("version %q is %w: the file has changed, and `sync` reads it again", l.Version, platform.ErrNotFound)
	case l.Version == "" && l.Stage != "" && l.Stage != "AWSCURRENT":
		return platform.Found{}, fmt.Errorf("stage %q is %w: a file has only AWSCURRENT", l.Stage, platform.ErrNotFound)
	}
	return platform.Found{Value: value, Version: versionOfValue(info), Secret: l.Source != platform.Parameter}, nil
}

// hides compares files and not names, since a link or a change of case may name the same one.
func (u *lookUps) hides(file fs.FileInfo) bool {
	return slices.ContainsFunc(u.hidden, func(id string) bool {
		own, err := os.Stat(filepath.Join(u.secrets, id))
		return err == nil && os.SameFile(own, file)
	})
}
