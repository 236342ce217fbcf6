package spec

const pipelineKey = "pipeline"

// Pipeline releases values through stages of other specs.
type Pipeline struct{}

type normalPipeline struct{}

func (p *Pipeline) normalForm() *normalPipeline { return (*normalPipeline)(p) }

func (*decoder) pipeline(form *normalPipeline) *Pipeline { return (*Pipeline)(form) }

// readPipeline reads a file that has the top-level key `pipeline`.
func readPipeline(r *reader, root *value) *Spec {
	r.fail(root.placeOf(pipelineKey), "this release cannot read pipelines")
	return nil
}
