package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/schema"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema [TYPE]",
		Short: "Print the JSON Schema of a spec, or of one type's properties",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			text, err := schemaOf(declarations(), args)
			if err == nil {
				a.out.lines(string(text))
			}
			return err
		},
	}
}

func schemaOf(catalog *resource.Catalog, args []string) ([]byte, error) {
	if len(args) == 0 {
		return schema.Spec(catalog)
	}
	if kind, ok := catalog.Kind(args[0]); ok {
		return schema.Properties(kind.Declaration())
	}
	var types []string
	for _, decl := range catalog.Declarations() {
		types = append(types, decl.Type)
	}
	return nil, fmt.Errorf("there is no type %q%s", args[0], resource.Suggest(args[0], types))
}
