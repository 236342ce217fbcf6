// The specdrop command checks, previews and steers specs.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/specdrop/specdrop/shared/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := cli.Main(ctx, cli.Process{Args: os.Args[1:], Getenv: os.Getenv, In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
	stop()
	os.Exit(code)
}
