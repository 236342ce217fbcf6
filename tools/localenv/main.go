// Localenv runs the functions on one machine, against moto and the sandbox.
// `make local-env` and `make invoke` call it, and docs/local.md describes them.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "localenv:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	relative := flag.String("dir", ".local-env", "the `folder` for settings and logs")
	with := flag.String("with", "", "`sam` or emulator; by default sam, if it and a Docker engine are there")
	flag.Parse()
	dir, err := filepath.Abs(*relative)
	if err != nil {
		return err
	}
	switch verb := flag.Arg(0); {
	case verb == "start" && flag.NArg() == 1:
		return start(dir, *with)
	case verb == "stop" && flag.NArg() == 1:
		return stop(ctx, dir)
	case verb == "invoke" && flag.NArg() == 3:
		return invoke(ctx, dir, flag.Arg(1), flag.Arg(2))
	case verb == "serve" && flag.NArg() == 2: // What start runs in the background.
		if err := os.Chdir(flag.Arg(1)); err != nil {
			return err
		}
		return serve(ctx, dir, *with)
	}
	return errors.New("usage: localenv [-dir DIR] [-with sam|emulator] start | stop | invoke FUNCTION EVENT")
}
