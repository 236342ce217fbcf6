package cli

import (
	"slices"

	"github.com/fatih/color"

	"github.com/specdrop/specdrop/shared/status"
)

// healthText reads as "3 of 6 healthy", with the cause if there is one.
func healthText(h status.Health) styled {
	var text styled
	switch {
	case h.State == status.Healthy:
		text = paint(color.FgGreen, "%d of %d healthy", h.Healthy, h.Desired)
	case h.State == status.Degraded:
		text = paint(color.FgRed, "degraded, %d of %d healthy", h.Healthy, h.Desired)
	case h.Healthy < h.Desired:
		text = paint(color.FgYellow, "%d of %d healthy", h.Healthy, h.Desired)
	default: // The counts are old, or there are none, and they would read as good news.
		text = paint(color.FgYellow, "health unknown")
	}
	return append(text, explanation(h.Cause)...)
}

func healthLine(spec, key string, h status.Health) styled {
	return slices.Concat(paint(unpainted, "  %s %s: ", spec, key), healthText(h))
}
