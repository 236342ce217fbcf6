package spec

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/resource"
)

var specKeys = keys{known: []string{
	"name", "runtime", "description", "config", "variables", "resources", "outputs", "policy", "schedules", "triggers",
}}

var errMisnamedValues = errors.New("no spec gets values from this file: rename it to " + layout.ValuesFile)

// reader holds the state of one Read.
type reader struct {
	*evaluator
	catalog *resource.Catalog
	files   *files
	lookUps *lookUps
	set     *setValues
	// configKeys are those that the spec declares, and configTypes their types.
	configKeys  []string
	configTypes map[string]*resource.Property
	// overrides are maps of config values, the strongest first.
	overrides    []*value
	symbols      map[string]*symbol
	drafts       []*draft
	resourceKeys []string
	// readable caches readableType.
	readable map[*resource.Declaration]*resource.Property
	// inSecret is set while a secret is evaluated, whose text no message may quote.
	inSecret bool
	// inTrigger is set while ${message} names the message that fires a trigger.
	inTrigger bool
	// expanded is the size of the normal form so far.
	expanded int
	// These count toward the other limits.
	used            tally
	steps, globWork int
}

type role string

const (
	configRole   role = "config value"
	variableRole role = "variable"
	resourceRole role = "resource"
)

// symbol is a config value, variable or resource: something that ${...} can name.
type symbol struct {
	role     role
	at       position
	written  *value
	evaluate func() *value
	result   *value
}

// Read checks a spec and brings it to its normal form. Its error is Errors; or a
// *MissingFilesError, when absent files are the only fault; or ReadFile's or LookUp's own.
//
// No error or warning tells more of a secret from `set` than that the spec is not valid with it.
func Read(in Input) (*Spec, error) {
	texts, set := newReading(in), newSetValues(in.Set, concealNothing)
	checked, err := texts.check(set)
	if _, invalid := errors.AsType[Errors](err); len(set.secret) > 0 && (invalid || err == nil) {
		// What is said comes from a reading that has not seen the secrets.
		switch blind, blindErr := texts.check(newSetValues(in.Set, concealSecrets)); {
		case invalid && blindErr != nil:
			err = blindErr
		case invalid:
			err = set.misfit()
		case blindErr == nil:
			checked.Warnings = blind.Warnings
		default:
			checked.Warnings = nil
		}
	}
	if err != nil {
		return nil, err
	}
	return texts.finish(checked)
}

// reading has what is parsed, read or looked up only once, however often a spec is checked.
type reading struct {
	in     Input
	texts  parsed
	beside *files
	online *lookUps
}

func newReading(in Input) reading {
	texts := parseAll(in)
	beside := &files{source: in.ReadFile, bytes: texts.used.bytes, known: map[string]file{}, missing: map[string]position{}, sources: map[fileText]string{}}
	return reading{in, texts, beside, newLookUps(in.LookUp)}
}

// check starts offline, so that a spec with faults costs no call to a cloud.
func (r reading) check(set *setValues) (*Spec, error) {
	checked, err := read(r.in, r.texts, r.beside, newLookUps(nil), set)
	if err == nil && r.in.LookUp != nil && len(checked.notLookedUp) > 0 {
		return read(r.in, r.texts, r.beside, r.online, set)
	}
	return checked, err
}

// finish goes through the normal form. That sheds positions, and makes a spec behave exactly as its snapshot will.
func (r reading) finish(checked *Spec) (*Spec, error) {
	warnings, configKeys := checked.Warnings, checked.ConfigKeys
	s, err := checked.normalForm(reveal).spec()
	if err != nil {
		return nil, err
	}
	s.Warnings, s.Files, s.ConfigKeys, s.Overridden = warnings, r.beside.pathsRead(), configKeys, checked.Overridden
	s.ValueFiles, s.FilledFiles = valueFiles(r.in, r.texts.values, slices.Concat(configKeys, ProviderKeys()))
	return s, nil
}

// parsed is a spec and its values files.
type parsed struct {
	spec   *value
	values []*value
	used   tally
	errors findings
}

func parseAll(in Input) (texts parsed) {
	texts.spec = parse(in.Spec, 0, &texts.used, &texts.errors)
	for i, source := range in.Values {
		texts.values = append(texts.values, parse(source, i+1, &texts.used, &texts.errors))
	}
	return texts
}

func read(in Input, texts parsed, beside *files, asked *lookUps, set *setValues) (*Spec, error) {
	r := &reader{
		evaluator:   newEvaluator(),
		catalog:     in.Catalog,
		files:       beside,
		lookUps:     asked,
		set:         set,
		used:        texts.used,
		configTypes: map[string]*resource.Property{},
		symbols:     map[string]*symbol{},
		readable:    map[*resource.Declaration]*resource.Property{},
	}
	r.errors = findings{slices.Clone(texts.errors.kept), texts.errors.count}
	clear(beside.missing)
	for _, values := range texts.values {
		r.addValuesFile(values)
	}
	// With resources it is a spec, whatever its name.
	if layout.MisnamedValues(filepath.Base(in.Spec.Name)) && texts.spec.get("resources") == nil {
		r.halt(position{texts.spec.at.document, 1, 1}, errMisnamedValues)
	}
	s := r.spec(texts.spec)

	missing := slices.Sorted(maps.Keys(r.files.missing))
	switch {
	case r.files.outage != nil:
		return nil, r.files.outage
	case r.lookUps.outage != nil:
		return nil, r.lookUps.outage
	case r.errors.count > 0:
		for _, path := range missing {
			r.errors.add(r.files.missing[path], "%v", &absentError{path})
		}
		return nil, r.errors.list()
	case len(missing) > 0:
		return nil, &MissingFilesError{missing}
	}
	s.Warnings, s.ConfigKeys, s.Overridden = r.warnings.list(), r.configKeys, set.overridden
	return s, nil
}

func (r *reader) spec(root *value) *Spec {
	const hint = `write "resources: {}" for none`
	if root.kind == nullKind {
		r.fail(root.at, "the file is empty, and a spec needs resources: %s", hint)
		return nil
	}
	if root.get(pipelineKey) != nil {
		return readPipeline(r, root)
	}
	top := r.section(root, subject("the spec"), specKeys)
	if top != root {
		return nil
	}
	if top.get("resources") == nil {
		r.fail(top.placeOf("resources"), "the spec has no resources: %s", hint)
	}
	r.checkRuntime(top.get("runtime"))

	config, variables := r.entries(top.get("config"), subject("config")), r.entries(top.get("variables"), subject("variables"))
	if count := len(config.fields) + len(variables.fields); count > maxNames {
		r.fail(root.at, "the spec has %d config values and variables, and at most 20,000 are allowed", count)
		return nil
	}
	r.declareConfig(config)
	for _, f := range variables.fields {
		r.declare(f, variableRole, func() *value { return r.evaluate(f.value) })
	}
	r.declareResources(r.entries(top.get("resources"), subject("resources")))
	acyclic := r.evaluateSymbols()

	s := &Spec{
		Name:        r.setting(top.get("name"), textType, subject("name")).text,
		Description: r.setting(top.get("description"), textType, subject("description")).text,
		Config:      r.providerConfig(),
		Resources:   r.resources(acyclic),
		Policy:      r.policy(r.evaluated(top.get("policy"))),
		outputs:     r.outputs(r.evaluated(top.get("outputs"))),
		Schedules:   r.schedules(top.get("schedules")),
		Triggers:    r.triggers(top.get("triggers")),
	}
	s.ingredients, s.notLookedUp = slices.Sorted(maps.Keys(r.ingredients)), r.lookUps.unasked()
	for _, text := range s.ingredients {
		r.fits(len(text), root.at)
	}
	return s
}

// fits counts something toward the size of the normal form.
func (r *reader) fits(size int, at position) bool {
	if r.expanded += size; r.expanded > maxTotalBytes {
		r.halt(at, errTooLarge)
	}
	return !r.halted
}

func (r *reader) declare(f field, as role, evaluate func() *value) {
	if other := r.symbols[f.key]; other != nil {
		r.fail(f.at, "%s is already the name of a %s, at %s", quoted(f.key), other.role, other.at)
		return
	}
	r.symbols[f.key] = &symbol{role: as, at: f.at, written: f.value, evaluate: evaluate}
}

// evaluateSymbols takes each after those that it names, and reports whether there was such an order.
func (r *reader) evaluateSymbols() (acyclic bool) {
	uses := make(graph, len(r.symbols))
	for name, s := range r.symbols {
		var edges []edge
		r.namesIn(s.written, func(used string, at position) {
			if r.symbols[used] != nil {
				edges = append(edges, edge{used, at})
			}
		})
		uses[name] = edges
	}
	r.steps = 0 // Evaluating counts them again.
	// Any look-up may need the region, without naming it.
	order, acyclic := r.sort(uses, regionKey)
	for _, name := range order {
		s := r.symbols[name]
		s.result = s.evaluate()
	}
	return acyclic
}

func (r *reader) checkRuntime(runtime *value) {
	if runtime != nil && runtime.kind == mapKind {
		name := []string{"name"}
		runtime = r.section(runtime, subject("runtime"), keys{known: name, required: name}).get("name")
	}
	if runtime != nil && runtime.kind != unknownKind && runtime.text != "yaml" {
		r.fail(runtime.at, "runtime must be yaml")
	}
}

func (r *reader) outputs(v *value) *value {
	name := subject("outputs")
	outputs := r.entries(v, name)
	if !r.fits(outputs.size, outputs.at) {
		return nil
	}
	return spreadSecrecy(r.coerceEntries(outputs, anyType, name))
}

// spreadSecrecy moves the secrecy of a whole map to its entries, for a map whose keys are shown.
func spreadSecrecy(v *value) *value {
	if !v.secret {
		return v
	}
	return newMap(convertAll(v.fields, func(f field) field { return field{f.key, f.at, f.value.secretIf(true)} }), v.at)
}
