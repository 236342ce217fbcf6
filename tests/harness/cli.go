package harness

import (
	"syscall"
	"testing"
)

// CLI is one specdrop process.
type CLI struct{ process *process }

// StartCLI gives the command env and PATH, and nothing else of ours. It runs in
// an empty folder, so paths must be absolute.
func StartCLI(tb testing.TB, env []string, args ...string) *CLI {
	tb.Helper()
	c := &CLI{startProcess(tb, env, BuildCLI(tb), args...)}
	tb.Cleanup(func() {
		if tb.Failed() {
			tb.Logf("output of specdrop %q:\n%s", args, c.Output())
		}
	})
	return c
}

// Output is both streams so far.
func (c *CLI) Output() string { return c.process.logs() }

func (c *CLI) Ended() bool {
	select {
	case <-c.process.exited:
		return true
	default:
		return false
	}
}

// Wait returns the exit status, or -1 if a signal ended the command.
func (c *CLI) Wait(tb testing.TB) int {
	tb.Helper()
	Await(tb, func() (bool, string) { return c.Ended(), "specdrop still runs" })
	return c.process.code
}

// Interrupt is Ctrl-C.
func (c *CLI) Interrupt(tb testing.TB) {
	tb.Helper()
	if c.Ended() {
		tb.Fatal("specdrop ended before it was interrupted")
	}
	must(tb, syscall.Kill(c.process.pid, syscall.SIGINT))
}

// Kill sends SIGKILL, and returns once the process has gone.
func (c *CLI) Kill() { c.process.kill() }
