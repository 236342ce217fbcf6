// The specdrop command checks, previews and steers specs.
package main

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/mattn/go-colorable"
	"golang.org/x/term"

	"github.com/specdrop/specdrop/shared/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	process := cli.Process{Args: os.Args[1:], Getenv: os.Getenv, In: os.Stdin, Out: os.Stdout, Err: os.Stderr, NotifiesOfFiles: true}
	process.SetGCPercent = debug.SetGCPercent
	process.InIsTerminal = term.IsTerminal(int(os.Stdin.Fd()))
	if out := int(os.Stdout.Fd()); term.IsTerminal(out) {
		process.Out = colorable.NewColorableStdout() // An older Windows console knows no escapes.
		process.Window = func() (columns, rows int) {
			columns, rows, _ = term.GetSize(out) // A terminal that tells no size gets the usual one.
			return cmp.Or(max(columns, 0), 80), cmp.Or(max(rows, 0), 24)
		}
	}
	code := cli.Main(ctx, process)
	stop()
	os.Exit(code)
}
