package cli

import (
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/layout"
)

// widestLoggedError is more than widestLine, since an error in a log is searched for, and may hold two long paths.
const widestLoggedError = 240

// printError writes the error that ends a command. A line that is too long is broken into its facts and causes.
func printError(out *printer, err error) {
	columns := widestLoggedError
	if out.beside != nil && out.beside.window != nil {
		columns = out.beside.columns()
	}
	for line := range strings.SplitSeq(strings.TrimRight("specdrop: "+err.Error(), "\n"), "\n") {
		if unstyled(line).width() <= columns {
			out.lines(line)
			continue
		}
		margin := ""
		for _, fact := range facts(escapeControls(line)) {
			for _, part := range fold(fact, columns-len(margin)) {
				out.printf("%s%s", margin, part)
			}
			margin = "  "
		}
	}
}

// printUsageHint points to the help of the verb that was meant. If its arguments did not parse, it also shows their form.
func printUsageHint(out *printer, cmd *cobra.Command, parsed bool) {
	if !parsed && !cmd.HasSubCommands() {
		out.printf("Usage: %s", cmd.UseLine())
	}
	out.printf("See %s --help.", cmd.CommandPath())
}

// printFirstRunHint is for a folder that has specs and no status, where a verb that looks or steers finds no spec.
func printFirstRunHint(out *printer, dir string) {
	specs, _ := os.ReadDir(filepath.Join(dir, layout.Specs)) // A folder that cannot be read gets no hint.
	statuses, err := os.ReadDir(filepath.Join(dir, layout.Status))
	if len(specs) > 0 && len(statuses) == 0 && (err == nil || os.IsNotExist(err)) {
		out.printf("Nothing in this folder has been applied yet. To do that on simulated clouds: specdrop run --dir %s --sandbox --once", shellescape.Quote(dir))
	}
}
