package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"
	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v4"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
)

func newShowCommand(a *app) *cobra.Command {
	var revision int
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "show SPEC",
		Short: "Show a revision's values and resources, without secrets",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if revision < 1 && cmd.Flags().Changed("revision") {
				return usageError("--revision takes the number of a revision, from 1")
			}
			return a.withSpec(cmd.Context(), args[0], func(s *site, name string) error {
				current, err := s.requireSpec(cmd.Context(), name)
				if err != nil {
					return err
				}
				if revision == 0 {
					revision = latestWithContent(current)
				}
				outline, err := s.outline(cmd.Context(), current, revision)
				if err != nil {
					return err
				}
				if asJSON {
					return printJSON(a.out, outline)
				}
				printOutline(a.out, outline, current.AboutFile())
				return nil
			})
		},
	}
	cmd.Flags().IntVar(&revision, "revision", 0, "the revision's `number` (default: the newest)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the revision as JSON")
	return cmd
}

// latestWithContent is the revision in force if the newest upload is no revision, or is the file's deletion.
func latestWithContent(s status.Status) int {
	if s = s.AboutFile(); s.InForce != nil && (s.Revision == 0 || s.Source == status.Source{}) {
		return s.InForce.Revision
	}
	return s.Revision
}

// outline explains a revision that has none.
func (s *site) outline(ctx context.Context, current status.Status, revision int) (*status.Outline, error) {
	outline, err := s.Outline(ctx, current.Spec, revision)
	switch newest := current.AboutFile().Revision; {
	case !errors.Is(err, platform.ErrNotFound):
		return outline, err
	case revision == 0:
		return nil, fmt.Errorf("%s has no revision yet, as its upload is %s", current.Spec, current.Phase)
	case newest != 0 && revision > newest && current.File != nil:
		return nil, fmt.Errorf("the file of the pipeline %s has no revision %d: its newest is %d. For releases, see its status", current.Spec, revision, newest)
	case newest != 0 && revision > newest:
		return nil, fmt.Errorf("%s has no revision %d: its newest is %d", current.Spec, revision, newest)
	}
	return nil, fmt.Errorf("revision %d of %s is not kept: it is the file's deletion, or is more than %d back, "+
		"or came before an upgrade or a move, or before one of its values became secret", revision, current.Spec, state.KeptOutlines)
}

func printOutline(out *printer, o *status.Outline, current status.Status) {
	standing := styled{}
	if current.InForce != nil && current.InForce.Revision == o.Revision {
		standing = unstyled(" (in force)")
	} else if current.InForce != nil {
		standing = paint(color.FgYellow, " (in force is revision %d)", current.InForce.Revision)
	}
	out.print(paint(color.Bold, "%s", o.Spec), paint(unpainted, " revision %d", o.Revision), standing)
	out.printf("Made %s", madeText(o))
	printValues(out, o.Values)
	if o.Partial {
		out.printf("The spec is too large for its properties to be kept.")
	}
	if len(o.Resources) > 0 {
		out.print(paint(color.Bold, "Resources:"))
	}
	for _, key := range slices.Sorted(maps.Keys(o.Resources)) {
		r := o.Resources[key]
		out.print(paint(color.Bold, "  %s", key), paint(unpainted, " (%s)", r.Type))
		printEntries(out, "    ", r.Properties)
		if len(r.Options) > 0 {
			out.printf("    options:")
			printEntries(out, "      ", r.Options)
		}
	}
	if len(o.Settings) > 0 {
		out.print(paint(color.Bold, "Settings:"))
		printEntries(out, "  ", o.Settings)
	}
}

func madeText(o *status.Outline) string {
	return strings.TrimSpace(o.Time.Format(time.RFC3339) + " " + attributionText(o.Attribution))
}

func printValues(out *printer, values map[string]status.Value) {
	if len(values) == 0 {
		return
	}
	out.print(paint(color.Bold, "Values:"))
	var rows [][]styled
	for _, key := range slices.Sorted(maps.Keys(values)) {
		rows = append(rows, []styled{unstyled(key), unstyled(values[key].Value), paint(color.Faint, "from %s", originText(values[key]))})
	}
	out.table(rows)
}

func originText(v status.Value) string {
	return map[status.ValueOrigin]string{status.FromSpec: "the spec", status.FromSet: "set", status.FromFile: v.File}[v.From]
}

// printEntries writes YAML, as a spec does.
func printEntries(out *printer, indent string, entries map[string]json.RawMessage) {
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		var value any
		var text strings.Builder
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		if yaml.Unmarshal(entries[key], &value) != nil || encoder.Encode(map[string]any{key: value}) != nil || encoder.Close() != nil {
			out.printf("%s%s: %s", indent, key, entries[key]) // JSON is YAML too.
			continue
		}
		for _, line := range textLines(text.String()) {
			out.printf("%s%s", indent, line)
		}
	}
}
