package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/status"
)

// revisionDiff is what differs between two revisions of a spec. Its JSON is what --json prints.
type revisionDiff struct {
	Spec      string                  `json:"spec"`
	From      int                     `json:"from"`
	To        int                     `json:"to"`
	Values    []status.PropertyChange `json:"values"`
	Resources []resourceDiff          `json:"resources"`
	Settings  []status.PropertyChange `json:"settings"`
}

// resourceDiff says how the spec's text differs. What that takes in a cloud is for a plan to say.
type resourceDiff struct {
	Resource string `json:"resource"`
	Type     string `json:"type"`
	// Change is "added", "removed" or "changed".
	Change     string                  `json:"change"`
	Properties []status.PropertyChange `json:"properties"`
}

func newDiffCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "diff SPEC A B",
		Short: "Show what changed from revision A to revision B, without secrets",
		Args:  cobra.ExactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var numbers [2]int
			for i := range numbers {
				if numbers[i], err = strconv.Atoi(args[i+1]); err != nil || numbers[i] < 1 {
					return usageError("%q is not the number of a revision", args[i+1])
				}
			}
			return a.withSpec(cmd.Context(), args[0], func(s *site, name string) error {
				current, err := s.requireSpec(cmd.Context(), name)
				var sides [2]*status.Outline
				for i := 0; i < len(sides) && err == nil; i++ {
					if sides[i], err = s.outline(cmd.Context(), current, numbers[i]); err == nil && sides[i].Partial {
						err = fmt.Errorf("revision %d of %s is too large for its properties to be kept", numbers[i], name)
					}
				}
				if err != nil {
					return err
				}
				diff := diffOutlines(sides[0], sides[1])
				if asJSON {
					return printJSON(a.out, diff)
				}
				diff.print(a.out, sides)
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the differences as JSON")
	return cmd
}

func diffOutlines(from, to *status.Outline) revisionDiff {
	diff := revisionDiff{
		Spec: to.Spec, From: from.Revision, To: to.Revision, Resources: []resourceDiff{},
		Values:   diffEntries("", from.Values, to.Values, func(v status.Value) string { return v.Value }),
		Settings: diffEntries("", from.Settings, to.Settings, compactJSON),
	}
	for _, key := range keysOfBoth(from.Resources, to.Resources) {
		was, is := from.Resources[key], to.Resources[key]
		r := resourceDiff{Resource: key, Type: cmp.Or(is.Type, was.Type), Change: "changed", Properties: []status.PropertyChange{}}
		switch {
		case was.Type == "":
			r.Change = "added"
		case is.Type == "":
			r.Change = "removed"
		case was.Type != is.Type:
			r.Properties = append(r.Properties, status.PropertyChange{Name: "type", Old: jsonText(was.Type), New: jsonText(is.Type)})
		}
		r.Properties = append(r.Properties, diffEntries("", was.Properties, is.Properties, compactJSON)...)
		r.Properties = append(r.Properties, diffEntries("options.", was.Options, is.Options, compactJSON)...)
		if len(r.Properties) > 0 || was.Type != is.Type {
			diff.Resources = append(diff.Resources, r)
		}
	}
	return diff
}

// compactJSON gives the same text for the same value, however it was stored. It is empty for none.
func compactJSON(raw json.RawMessage) string {
	if value, _ := decodeSide(string(raw)); value != nil {
		return jsonText(value)
	}
	return ""
}

func keysOfBoth[T any](a, b map[string]T) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func diffEntries[T any](prefix string, from, to map[string]T, text func(T) string) []status.PropertyChange {
	changes := []status.PropertyChange{}
	for _, key := range keysOfBoth(from, to) {
		if was, is := text(from[key]), text(to[key]); was != is {
			changes = append(changes, status.PropertyChange{Name: prefix + key, Old: was, New: is})
		}
	}
	return changes
}

var resourceMarks = map[string]changeMark{"added": changeMarks[status.Create], "removed": changeMarks[status.Delete], "changed": changeMarks[status.Update]}

func (d revisionDiff) print(out *printer, sides [2]*status.Outline) {
	out.print(paint(color.Bold, "%s", d.Spec))
	out.print(paint(color.FgRed, "- revision %d", d.From), unstyled(", made "+madeText(sides[0])))
	out.print(paint(color.FgGreen, "+ revision %d", d.To), unstyled(", made "+madeText(sides[1])))
	section := func(title styled, indent int, changes []status.PropertyChange) {
		out.print(title)
		for _, change := range changes {
			for _, row := range propertyDiff(change) {
				out.print(spaces(indent), row)
			}
		}
	}
	if len(d.Values) > 0 {
		section(paint(color.Bold, "Values:"), 2, d.Values)
	}
	if len(d.Resources) > 0 {
		out.print(paint(color.Bold, "Resources:"))
	}
	for _, r := range d.Resources {
		mark := resourceMarks[r.Change]
		section(slices.Concat(paint(mark.colour, "  %s %s", mark.sign, r.Resource), paint(unpainted, " (%s)", r.Type)), 6, r.Properties)
	}
	if len(d.Settings) > 0 {
		section(paint(color.Bold, "Settings:"), 2, d.Settings)
	}
	if len(d.Values)+len(d.Resources)+len(d.Settings) == 0 {
		out.printf("Nothing that can be shown differs. Secret values are not compared.")
	}
}
