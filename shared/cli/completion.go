package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/status"
)

// completionTime keeps a slow network from freezing the shell.
const completionTime = 3 * time.Second

// addCompletions completes each argument by the word that stands for it in its command's usage.
func (a *app) addCompletions(root *cobra.Command) {
	_ = root.MarkPersistentFlagDirname("dir") // These fail only for a flag that does not exist.
	for _, cmd := range root.Commands() {
		_ = cmd.RegisterFlagCompletionFunc("override", cobra.FixedCompletions([]string{string(command.Freeze), string(command.Alarms)}, cobra.ShellCompDirectiveNoFileComp))
		_ = cmd.RegisterFlagCompletionFunc("as", func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return a.complete(cmd.Context(), "SPEC", nil, typed)
		})
		if cmd.ValidArgsFunction != nil {
			continue
		}
		words := strings.Fields(cmd.Use)[1:]
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			word := ""
			if len(args) < len(words) {
				word = words[len(args)]
			} else if strings.Contains(cmd.Use, "...") {
				word = words[len(words)-1]
			}
			return a.complete(cmd.Context(), strings.Trim(word, "[]."), args, typed)
		}
	}
}

func (a *app) complete(ctx context.Context, word string, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(ctx, completionTime)
	defer cancel()
	var choices []string
	switch word {
	case "FILE", "PATH":
		return nil, cobra.ShellCompDirectiveDefault
	case "SPEC", "RESOURCE", "SCHEDULE", "PLAN":
		// A shell has no place for an error: the command itself will tell of it.
		_ = a.with(ctx, func(s *site) (err error) {
			if word == "SPEC" {
				choices, err = s.statusNames(ctx)
				return err
			}
			name, _ := s.specName(ctx, args[0]) // An empty name has no status either.
			current, err := s.status(ctx, name)
			choices = choicesIn(current, word)
			return err
		})
	}
	// Choices reach the terminal through the shell, and so past the printer.
	choices = slices.DeleteFunc(choices, func(choice string) bool { return !strings.HasPrefix(choice, typed) || escapeControls(choice) != choice })
	slices.Sort(choices)
	return choices, cobra.ShellCompDirectiveNoFileComp
}

func choicesIn(s status.Status, word string) []string {
	switch {
	case word == "RESOURCE":
		return slices.Collect(maps.Keys(s.Resources))
	case word == "SCHEDULE":
		return slices.Collect(maps.Keys(s.Schedules))
	case s.Phase == status.Waiting && s.Plan != nil:
		return []string{s.Plan.ID}
	}
	return nil
}
