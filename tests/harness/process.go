// Package harness starts the programs that tests need: moto in place of AWS,
// and specdrop's own binaries. Everything listens on loopback and ends with
// its test. It needs a Unix system.
package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

// patience only stops something that hangs from hanging its test.
const patience = 4 * time.Minute

var errExited = errors.New("it exited")

// process leads a session of its own, and writes to a file so that its output
// can be read at any time.
type process struct {
	pid     int
	logFile string
	exited  chan struct{}
	// code is set once exited is closed. It is -1 after a signal.
	code int
	kill func()
}

// startProcess gives the program env and PATH, and nothing else of ours.
func startProcess(tb testing.TB, env []string, program string, args ...string) *process {
	tb.Helper()
	dir := tb.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	must(tb, err)
	defer log.Close()
	cmd := exec.Command(program, args...) //nolint:noctx // It must outlive the test's context, for other clean-ups to use it.
	cmd.Dir = dir
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	must(tb, cmd.Start())

	p := &process{pid: cmd.Process.Pid, logFile: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Being killed is its usual end.
		p.code = cmd.ProcessState.ExitCode()
		close(p.exited)
	}()
	p.kill = sync.OnceFunc(func() {
		select {
		case <-p.exited: // Its id may be someone else's by now.
		default:
			killGroup(p.pid)
			<-p.exited
		}
	})
	tb.Cleanup(p.kill)
	return p
}

func killGroup(leader int) {
	_ = syscall.Kill(-leader, syscall.SIGKILL) // The only failure is that it has gone already.
}

func (p *process) logs() string {
	text, err := os.ReadFile(p.logFile)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// await polls until ready holds.
func (p *process) await(ready func() bool) error {
	timeout := time.After(patience)
	for !ready() {
		select {
		case <-p.exited:
			return fmt.Errorf("%w:\n%s", errExited, p.logs())
		case <-timeout:
			return fmt.Errorf("it is not ready after %s:\n%s", patience, p.logs())
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}

// Await polls until done holds. If that takes minutes, the test fails with what done last saw.
func Await(tb testing.TB, done func() (ok bool, saw string)) {
	tb.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		ok, saw := done()
		if ok {
			return
		}
		if time.Now().After(deadline) {
			tb.Fatalf("gave up after %s: %s", patience, saw)
		}
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
