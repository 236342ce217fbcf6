package provider

import (
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/provider/lookup"
)

// LookUps adds AWS's data sources to a platform's own look-ups, which are parameters and secrets.
func (c Clouds) LookUps(own platform.LookUps) platform.LookUps { return lookup.New(c.AWS, own) }
