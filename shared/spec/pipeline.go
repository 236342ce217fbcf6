package spec

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/internal/lazy"
)

const (
	pipelineKey = "pipeline"
	// maxGlobBytes is the most that a command takes to name its specs.
	maxGlobBytes = 1024
)

var (
	pipelineFileKeys = keys{known: []string{"name", "description", pipelineKey, "policy", "schedules", "triggers"}}
	pipelineKeys     = keys{known: []string{"values", "stages"}, required: []string{"values", "stages"}}
	stageKeys        = keys{known: []string{"name", "specs", "soak", "approval", "atOnce"}, required: []string{"name", "specs"}}

	stageName = lazy.Regexp(`^\w[\w.-]{0,63}$`)
)

// Pipeline releases values through stages of other specs.
type Pipeline struct {
	// Values are the config keys that a release may set, sorted.
	Values []string
	Stages []Stage
}

// Stage is a group of specs that take a release together.
type Stage struct {
	Name string
	// Specs are sorted names or globs.
	Specs    []string
	Soak     time.Duration
	Approval bool
	// AtOnce is how many members may be taking a release at a time, or 0 for all.
	AtOnce int
}

// Unmatched says that one of the stage's globs matches nothing.
func (s Stage) Unmatched(glob string) string {
	return fmt.Sprintf("stage %s: %q matches no spec", s.Name, glob)
}

// Index is the place of the stage with that name, or -1.
func (p *Pipeline) Index(name string) int {
	return slices.IndexFunc(p.Stages, func(s Stage) bool { return s.Name == name })
}

// StageOf is the place of the stage that a spec belongs to, which is the first that matches it, or -1.
func (p *Pipeline) StageOf(name string) int {
	return slices.IndexFunc(p.Stages, func(s Stage) bool {
		return slices.ContainsFunc(s.Specs, func(glob string) bool { return Matches(glob, name) })
	})
}

// Matches reports whether one of a stage's names or globs stands for a spec.
func Matches(glob, name string) bool {
	matches, _ := command.Match(glob, name) // A glob that is not valid matches nothing.
	return matches || glob == name
}

type normalPipeline struct {
	Values []string      `json:"values"`
	Stages []normalStage `json:"stages"`
}

type normalStage struct {
	Name     string   `json:"name"`
	Specs    []string `json:"specs"`
	Soak     duration `json:"soak,omitzero"`
	Approval bool     `json:"approval,omitempty"`
	AtOnce   int      `json:"atOnce,omitempty"`
}

func (p *Pipeline) normalForm() *normalPipeline {
	if p == nil {
		return nil
	}
	return &normalPipeline{p.Values, convertAll(p.Stages, func(s Stage) normalStage {
		return normalStage{s.Name, s.Specs, duration(s.Soak), s.Approval, s.AtOnce}
	})}
}

func (d *decoder) pipeline(form *normalPipeline) *Pipeline {
	if form == nil {
		return nil
	}
	if len(form.Stages) == 0 {
		d.refuse("stages")
	}
	return &Pipeline{form.Values, convertAll(form.Stages, func(s normalStage) Stage {
		return Stage{s.Name, s.Specs, time.Duration(s.Soak), s.Approval, s.AtOnce}
	})}
}

// readPipeline reads a file that has the top-level key `pipeline`.
func readPipeline(r *reader, root *value) *Spec {
	top := r.section(root, subject("a pipeline's file"), pipelineFileKeys)
	pipeline := pipelineReader{r}.pipeline(r.evaluated(top.get(pipelineKey)))
	policy := r.section(r.evaluated(top.get("policy")), subject("a pipeline's policy"), keys{known: []string{"freeze"}})

	// Its schedules and triggers set the values, as a spec's set its config. No values file gives them.
	r.configKeys = pipeline.Values
	defer func() { r.configKeys = nil }()
	return &Spec{
		Name:        r.setting(top.get("name"), textType, subject("name")).text,
		Description: r.setting(top.get("description"), textType, subject("description")).text,
		Pipeline:    pipeline,
		Policy:      r.policy(policy),
		outputs:     r.outputs(nil),
		Schedules:   r.schedules(top.get("schedules")),
		Triggers:    r.triggers(top.get("triggers")),
	}
}

type pipelineReader struct{ *reader }

func (r pipelineReader) pipeline(v *value) *Pipeline {
	name := subject(pipelineKey)
	section := r.section(v, name, pipelineKeys)
	p := &Pipeline{Values: r.words(section.get("values"), name.key("values"), checkValueKey)}
	name = name.key("stages")
	for i, item := range r.filledList(section.get("stages"), name) {
		stage := r.stage(item, name.item(i))
		if stage.Name != "" && p.Index(stage.Name) >= 0 {
			r.fail(item.placeOf("name"), "there is already a stage called %s", quoted(stage.Name))
		}
		p.Stages = append(p.Stages, stage)
	}
	return p
}

func (r pipelineReader) stage(v *value, name *trail) Stage {
	section := r.section(v, name, stageKeys)
	stage := Stage{
		Name:     r.checked(section.get("name"), name.key("name"), checkStageName),
		Specs:    r.words(section.get("specs"), name.key("specs"), checkStageGlob),
		Soak:     r.duration(section.get("soak"), name.key("soak"), 0),
		Approval: r.flag(section.get("approval"), name.key("approval")),
	}
	if atOnce := r.setting(section.get("atOnce"), intType, name.key("atOnce")); atOnce.kind == numberKind {
		number, _ := atOnce.plain().(float64)
		if stage.AtOnce = int(min(number, MaxResources)); number < 1 {
			r.reject(atOnce, "%s must be at least 1", name.key("atOnce"))
		}
	}
	return stage
}

// filledList gives the items of a list that needs at least one.
func (r pipelineReader) filledList(v *value, name *trail) []*value {
	switch {
	case v == nil || v.kind == unknownKind:
	case v.kind != listKind:
		r.reject(v, "%s must be a list, not %s", name, kindWords[v.kind])
	case len(v.items) == 0:
		r.reject(v, "%s must not be empty", name)
	case r.isPublic(v, name) && r.fewEnough(v, name):
		return v.items
	}
	return nil
}

// words gives a list of checked texts, sorted and without repeats.
func (r pipelineReader) words(v *value, name *trail, check func(string) error) (words []string) {
	for i, item := range r.filledList(v, name) {
		words = append(words, r.checked(item, name.item(i), check))
	}
	slices.Sort(words)
	return slices.Compact(words)
}

func checkValueKey(key string) error {
	if key == "" || len(key) > maxKeyBytes {
		return errors.New("must be a config key of 1 to 128 bytes")
	}
	return nil
}

func checkStageName(name string) error {
	if !stageName().MatchString(name) {
		return errors.New(`must have 1 to 64 letters, digits, ".", "_" and "-", and start with a letter or digit`)
	}
	return nil
}

func checkStageGlob(glob string) error {
	steps := strings.Split(glob, "/")
	switch _, err := command.Match(glob, glob); {
	case len(glob) > maxGlobBytes:
		return errors.New("must have at most 1,024 bytes")
	case slices.ContainsFunc(steps, func(step string) bool { return step == "" || step == "." || step == ".." }):
		return errors.New("must name specs by their keys after specs/, such as prod/**/api.yaml")
	case err != nil:
		return errors.New("is not a valid glob")
	}
	return nil
}
