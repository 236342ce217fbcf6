package awsapi

import "github.com/specdrop/specdrop/shared/resource"

// Usually reads the service's default as no value, so that writing it out and leaving it out are the same.
// It is for a default that cannot always be sent, or that must not overwrite what someone else has chosen.
func Usually(p resource.Property, usual any) resource.Property {
	return p.Via(resource.Codec{ToAPI: func(value any) any { return value }, FromAPI: func(value any) any {
		if value == usual {
			return nil
		}
		return value
	}})
}
