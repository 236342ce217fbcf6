package schema

// addPipeline lets the root of the schema describe a pipeline's file, which has `pipeline` in place of `resources`.
func addPipeline(root *node) {
	stage := needing(block(map[string]*node{
		"name":     anyText().described("Names the stage in the status and in promote."),
		"specs":    listOf(anyText()).described("Names or globs of specs, after specs/. A spec belongs to the first stage that matches it."),
		"soak":     duration("How long every member must run a release, with quiet alarms and passing checks, before the next stage gets it."),
		"approval": boolean().described("Makes each release wait for approval before this stage."),
		"atOnce":   orComputed(&node{Type: []string{"integer"}, Minimum: new(1.0)}, matching(`^\d+$`)).described("How many members take a release at a time. The default is all."),
	}), "name", "specs")
	root.Properties["pipeline"] = needing(block(map[string]*node{
		"values": listOf(anyText()).described("The config keys that a release sets in every member."),
		"stages": listOf(stage).described("The stages, in the order in which a release goes through them."),
	}), "values", "stages").described("Releases values through stages of other specs.")

	onlyInSpecs := &node{Enum: []string{"runtime", "config", "variables", "resources", "outputs", "components", "packages"}}
	root.AllOf = append(root.AllOf, &node{
		If: &node{Required: []string{"pipeline"}}, Then: &node{PropertyNames: &node{Not: onlyInSpecs}},
	})
}
