// Package ui_test opens the page of `specdrop ui` in a real Chromium.
package ui_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
	"github.com/specdrop/specdrop/tests/rig"
)

// foreignHost is a name that the browser is told to find on loopback.
const foreignHost = "elsewhere.test"

// serve starts `specdrop ui`, and gives the address that it prints.
func serve(t *testing.T, env []string, args ...string) (address string, process *harness.CLI) {
	t.Helper()
	process = harness.StartCLI(t, env, append([]string{"ui"}, args...)...)
	printed := regexp.MustCompile(`http://127\.0\.0\.1:\d+/\w{26}/`)
	harness.Await(t, func() (bool, string) {
		address = printed.FindString(process.Output())
		return address != "" || process.Ended(), process.Output()
	})
	if address == "" {
		t.Fatal("specdrop ui printed no address")
	}
	return address, process
}

// tab is a page in a browser of its own.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// consoleLog has the page's uncaught errors, and what its content policy has blocked.
type consoleLog struct {
	mu     sync.Mutex
	faults []string
}

func chromium(t *testing.T) string {
	t.Helper()
	// Chrome comes first, as Ubuntu lets only that one make its sandbox. scripts/install.sh looks for the same names.
	for _, name := range []string{"google-chrome", "chromium", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("Chromium is missing; run `make tools`")
	return ""
}

func newTab(t *testing.T) tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium(t)), chromedp.WindowSize(1280, 900), chromedp.DisableGPU, chromedp.StartTimeout(rig.Patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium does not start as root with it.
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP "+foreignHost+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	expect.NoError(t, chromedp.Do(ctx))
	log, messages := new(consoleLog), chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || strings.Contains(message.Text, "Content Security Policy") {
				log.mu.Lock()
				log.faults = append(log.faults, message.Text)
				log.mu.Unlock()
			}
		}
	}()
	t.Cleanup(func() {
		log.mu.Lock()
		defer log.mu.Unlock()
		expect.Same(t, "faults in the console", nil, log.faults)
	})
	return tab{t, ctx}
}

// step runs a subtest in the same tab.
func (b tab) step(name string, test func(tab)) {
	b.t.Run(name, func(t *testing.T) { test(tab{t, b.ctx}) })
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	run(b, chromedp.Steps(steps...))
}

func run[T any](b tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, rig.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	expect.NoError(b.t, err)
	return result
}

// open gives the status of the answer.
func (b tab) open(address string) int {
	b.t.Helper()
	return int(run(b, chromedp.NavigateResponse(address)).Status)
}

func (b tab) click(selector string) { b.t.Helper(); b.do(chromedp.Click(chromedp.CSS(selector))) }

func (b tab) press(keys string) { b.t.Helper(); b.do(chromedp.KeyEvent(keys)) }

func eval[T any](b tab, format string, args ...any) T {
	b.t.Helper()
	return run(b, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
}

// textsOf is a script for what can be seen of the elements that match, each with its spaces collapsed.
const textsOf = `[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => (e.innerText ?? e.textContent).replace(/\s+/g, " ").trim())`

func (b tab) texts(selector string) []string {
	b.t.Helper()
	return eval[[]string](b, textsOf, selector)
}

// shows waits until the text of the elements that match, joined by " | ", matches a regular expression.
func (b tab) shows(selector, pattern string) {
	b.t.Helper()
	wanted := regexp.MustCompile(pattern)
	harness.Await(b.t, func() (bool, string) {
		texts, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](fmt.Sprintf(textsOf, selector))) // It fails during a navigation.
		text := strings.Join(texts, " | ")
		return err == nil && wanted.MatchString(text), fmt.Sprintf("%s shows %q, and not %s (%v)", selector, text, pattern, err)
	})
}

// byID is a selector, whatever the id holds.
func byID(id string) string { return fmt.Sprintf("[id=%q]", id) }
