package ui_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/specdrop/specdrop/tests/expect"
)

var pictures = flag.String("pictures", "", "keep the estate in this `folder`, with a screenshot of each view in each theme and size")

var everyView = map[string]string{
	"overview": "", "pipeline": "specs/pipelines/api.yaml", "approval": "specs/pipelines/web.yaml",
	"waves": "specs/dev/eu/web.yaml", "roll": "specs/prod/eu/proxy.yaml", "plan": "specs/prod/eu/search.yaml?view=plan",
	"week": "specs/prod/eu/worker.yaml?view=week", "history": "specs/prod/eu/mailer.yaml?view=history",
}

func estateFolder(t *testing.T) string {
	t.Helper()
	return cmp.Or(*pictures, t.TempDir())
}

// everyViewFits tries a phone. If screenshots are asked for, it takes those, on a wide screen too.
func everyViewFits(b tab, address string) {
	for _, screen := range []struct {
		name, theme   string
		width, height int64
	}{{"phone", "light", 375, 760}, {"dark", "dark", 1280, 800}, {"light", "light", 1280, 800}} {
		if screen.name != "phone" && *pictures == "" {
			continue
		}
		b.do(chromedp.EmulateViewport(screen.width, screen.height))
		for name, path := range everyView {
			expect.Same(b.t, "status of "+name, 200, b.open(address+path))
			if overflow := eval[int](b, "document.documentElement.scrollWidth - innerWidth"); overflow > 0 {
				b.t.Errorf("%s is %d pixels too wide for a screen of %d", name, overflow, screen.width)
			}
			if *pictures != "" {
				eval[string](b, "document.documentElement.dataset.theme = %q", screen.theme)
				b.shows("#age", "ago")
				file := filepath.Join(*pictures, fmt.Sprintf("%s-%s.png", name, screen.name))
				expect.NoError(b.t, os.WriteFile(file, run(b, chromedp.FullScreenshot(100)), 0o600))
			}
		}
	}
}
