package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/layout"
)

// everySpec is the glob that --all stands for.
const everySpec = "**"

func isGlob(name string) bool { return command.FixedStart(name) != name }

// specName takes a name or a glob with or without specs/ before it. What names a spec as it stands, in a second folder called specs, is left alone.
func (s *site) specName(ctx context.Context, typed string) (string, error) {
	name, hadFolder := strings.CutPrefix(strings.TrimPrefix(typed, "./"), layout.Specs)
	switch {
	case !hadFolder || name == "":
		return typed, nil
	case !strings.HasPrefix(typed, s.prefix) || !strings.HasPrefix(typed, layout.Specs):
		return name, nil
	}
	for top, nameOf := range map[string]func(string) (string, bool){layout.Status: layout.StatusName, layout.Specs: layout.SpecName} {
		entries, err := s.Platform.Bucket.List(ctx, top+command.FixedStart(typed))
		if err != nil {
			return "", err
		}
		for _, entry := range entries {
			known, ok := nameOf(entry.Key)
			if matches, _ := command.Match(typed, known); ok && (matches || known == typed) { // A bad glob is reported where it is used.
				return typed, nil
			}
		}
	}
	return name, nil
}

// withSpec is withReadOnly for a command about one spec.
func (a *app) withSpec(ctx context.Context, typed string, do func(s *site, name string) error) error {
	return a.withReadOnly(ctx, func(s *site) error {
		name, err := s.specName(ctx, typed)
		if err != nil {
			return err
		}
		return do(s, name)
	})
}

const allFlag = "all"

// addAllFlag lets --all stand in for a command's first argument. It comes after Args and RunE have been set.
func addAllFlag(cmd *cobra.Command) {
	all := cmd.Flags().Bool(allFlag, false, "every spec, in any folder, in place of SPEC")
	check, run := cmd.Args, cmd.RunE
	complete := func(args []string) []string {
		if *all {
			return slices.Concat([]string{everySpec}, args)
		}
		return args
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *all && len(args) > 0 && layout.IsSpecName(args[0]) && !strings.Contains(args[0], "=") {
			return usageError("--all stands for every spec, so it cannot go with %q", args[0])
		}
		return check(cmd, complete(args))
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return run(cmd, complete(args)) }
}

// aim settles which specs a command is for, and for a glob says how many of how many those are.
func (s *site) aim(ctx context.Context, out *printer, c *command.Command) (err error) {
	if c.Spec, err = s.specName(ctx, c.Spec); err != nil || !isGlob(c.Spec) {
		return err
	}
	if c.Spec == everySpec { // The topic may reach further than the prefix.
		c.Spec = s.prefix + everySpec
	}
	known, err := s.knownSpecs(ctx)
	if names, unmatched := c.Specs(known); err == nil && unmatched == nil && names[0] != c.Spec { // Sending says why nothing matches.
		out.printf("Matched %d of %s.", len(names), count(len(known), "spec"))
	}
	return err
}
