// Package cli is the specdrop command, with a file for each verb.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/status"
)

// Process is what the command gets from the operating system.
type Process struct {
	Args     []string
	Getenv   func(string) string
	In       io.Reader
	Out, Err io.Writer
	// Window gives the size of the terminal that Out is. It is nil if Out is none.
	Window func() (columns, rows int)
	// InIsTerminal says that a person can answer on In.
	InIsTerminal bool
	// NotifiesOfFiles lets `run` wait for the system's file notifications, which a test in virtual time cannot.
	NotifiesOfFiles bool
	// SetGCPercent tunes the garbage collector. It is nil if the process is not the command's own.
	SetGCPercent func(int) int
}

const (
	exitFine       = 0
	exitFailed     = 1
	exitUsage      = 2
	exitWaiting    = 3
	exitSuperseded = 4
)

// exitError ends the command with a status. With no cause, the output has said why.
type exitError struct {
	code  int
	cause error
}

func (e *exitError) Error() string { return fmt.Sprint(e.cause) }

func exitWith(code int) error {
	if code == exitFine {
		return nil
	}
	return &exitError{code: code}
}

// asFailure keeps what err has to say, and makes the exit status that of a failure.
func asFailure(err error) error {
	if exit, ok := errors.AsType[*exitError](err); ok {
		err = exit.cause
	}
	return &exitError{code: exitFailed, cause: err}
}

func usageError(format string, args ...any) error {
	return &exitError{code: exitUsage, cause: fmt.Errorf(format, args...)}
}

func exitFor(phase status.Phase) int {
	switch phase {
	case status.Invalid, status.Failed, status.RolledBack, status.Cancelled:
		return exitFailed
	case status.Waiting:
		return exitWaiting
	case status.Superseded:
		return exitSuperseded
	}
	return exitFine
}

// worse ranks a failure above a wait.
func worse(a, b int) int {
	if a == exitFailed || b == exitFailed {
		return exitFailed
	}
	return max(a, b)
}

type app struct {
	Process
	out, err *printer
	dir      string
}

// outUnless gives the printer for people, which is silent while standard output is for JSON.
func (a *app) outUnless(asJSON bool) *printer {
	if asJSON {
		return &printer{w: io.Discard}
	}
	return a.out
}

// version is set by the linker in a release's build.
var version string

func release() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return cmp.Or(version, "(devel)")
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// Main runs one command, and returns its exit status.
func Main(ctx context.Context, p Process) int {
	a := &app{Process: p, out: &printer{w: p.Out}}
	a.err = &printer{w: p.Err, beside: a.out}
	if p.Getenv("NO_COLOR") == "" && p.Getenv("TERM") != "dumb" {
		a.out.window = p.Window
	}
	started := false
	root := &cobra.Command{
		Use:   "specdrop",
		Short: "Make CodeDeploy, Spot and Google Cloud match the YAML specs in a bucket",
		Long: "specdrop works on the deployed stack that the SPECDROP_* settings name, or with\n" +
			"--dir on a folder that stands for the bucket.\n\n" +
			"Exit status: 0 fine; 1 invalid, refused, failed or rolled back; 2 usage; 3 waiting; 4 superseded.",
		Version:       release(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// Whatever fails before this is a fault in the command line.
		PersistentPreRun: func(*cobra.Command, []string) { started = true },
	}
	root.PersistentFlags().StringVar(&a.dir, "dir", "", "work on this `folder` (specs/, status/, .specdrop/) instead of the deployed stack")
	root.Flags().Bool("version", false, "print the version")
	root.SetVersionTemplate("specdrop {{.Version}}\n")
	addGroup(root, "Write specs and set up", a.setupCommands()...)
	addGroup(root, "Ship", a.shipCommands()...)
	addGroup(root, "Look", a.statusCommand(), newWhyCommand(a), newShowCommand(a), newDiffCommand(a), a.historyCommand(), newUICommand(a), newChatCommand(a))
	addGroup(root, "Steer", append(a.actionCommands(), a.sendCommand())...)
	addGroup(root, "Run on this machine", a.runCommand(), a.sandboxCommand())
	a.addCompletions(root)
	root.SetOut(p.Out) // The completion command keeps the output that it is made with.
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		// Its help would otherwise end up in the file that the script was meant for.
		completion.RunE = func(*cobra.Command, []string) error { return usageError("name a shell: bash, zsh, fish or powershell") }
	}
	root.SetArgs(append([]string{}, p.Args...))
	root.SetIn(p.In)
	root.SetErr(p.Err)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitFine
	}
	exit, ok := errors.AsType[*exitError](err)
	if !ok {
		exit = &exitError{code: exitFailed, cause: err}
	}
	if !started {
		exit.code = exitUsage
	}
	if exit.cause != nil {
		printError(a.err, exit.cause)
	}
	if exit.code == exitUsage {
		printUsageHint(a.err, cmd, started)
	} else if exit.cause != nil && a.dir != "" && (cmd.GroupID == "Look" || cmd.GroupID == "Steer") {
		printFirstRunHint(a.err, a.dir)
	}
	return exit.code
}
