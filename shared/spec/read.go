package spec

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/resource"
)

var specKeys = keys{known: []string{
	"name", "runtime", "description", "config", "variables", "resources", "outputs", "policy", "schedules", "triggers",
	componentsKey, packagesKey,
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
	overrides []*value
	// symbols are the spec's own, and namespace is where ${...} is evaluated now.
	symbols    map[string]*symbol
	namespace  *namespace
	builtins   builtins
	packages   *packages
	expansion  *expansion
	references *stackReferences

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

	libraries *parsedLibraries
	referred  *referred
	// foresees is set for a preview, which goes on without the outputs that it would wait for.
	foresees bool
}

func newReading(in Input) reading {
	texts := parseAll(in)
	in.Name = cmp.Or(in.Name, in.Spec.Name, "spec.yaml")
	return reading{
		in: in, texts: texts, beside: newFiles(in, texts.used.bytes), online: newLookUps(in.LookUp),
		libraries: &parsedLibraries{byName: map[string]*parsedLibrary{}, used: texts.used, rank: len(in.Values)},
		referred:  &referred{source: in.ReadOutputs, known: map[string]Referred{}},
	}
}

// check starts offline, so that a spec with faults costs no call to a cloud.
func (g reading) check(set *setValues) (*Spec, error) {
	checked, err := g.read(newLookUps(nil), set)
	if err == nil && g.in.LookUp != nil && len(checked.notLookedUp) > 0 {
		return g.read(g.online, set)
	}
	return checked, err
}

// finish goes through the normal form. That sheds positions, and makes a spec behave exactly as its snapshot will.
func (g reading) finish(checked *Spec) (*Spec, error) {
	warnings, configKeys := checked.Warnings, checked.ConfigKeys
	s, err := checked.normalForm(reveal).spec()
	if err != nil {
		return nil, err
	}
	s.Warnings, s.ConfigKeys, s.Overridden = warnings, configKeys, checked.Overridden
	s.Files, s.Libraries = splitPaths(g.beside.pathsRead())
	s.References, s.Awaited, s.Incomplete = checked.References, checked.Awaited, checked.Incomplete
	s.ValueFiles, s.FilledFiles = valueFiles(g.in, g.texts.values, slices.Concat(configKeys, ProviderKeys()))
	s.Values = withOrigins(checked.Values, g.in, s.ValueFiles)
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

func (g reading) newReader(asked *lookUps, set *setValues) *reader {
	r := &reader{
		evaluator:   newEvaluator(),
		catalog:     g.in.Catalog,
		files:       g.beside,
		lookUps:     asked,
		set:         set,
		used:        g.texts.used,
		configTypes: map[string]*resource.Property{},
		symbols:     map[string]*symbol{},
		readable:    map[*resource.Declaration]*resource.Property{},
	}
	r.errors = findings{kept: slices.Clone(g.texts.errors.kept), count: g.texts.errors.count}
	r.namespace, r.lineage = &namespace{symbols: r.symbols}, newLineage()
	r.builtins = builtins{r, g.in.Name}
	r.packages = &packages{r: r, parsed: g.libraries, loaded: map[string]*definitions{}}
	r.expansion = &expansion{r: r, claims: map[string]claim{}}
	r.references = &stackReferences{r: r, own: g.in.Name, referred: g.referred, bySpec: map[string]*stack{}, awaited: map[string]bool{}}
	return r
}

func (g reading) read(asked *lookUps, set *setValues) (*Spec, error) {
	r, in, texts := g.newReader(asked, set), g.in, g.texts
	clear(r.files.missing)
	for _, values := range texts.values {
		r.addValuesFile(values)
	}
	// With resources it is a spec, whatever its name.
	if layout.MisnamedValues(filepath.Base(in.Spec.Name)) && texts.spec.get("resources") == nil {
		r.halt(position{texts.spec.at.document, 1, 1}, errMisnamedValues)
	}
	s := r.spec(texts.spec)

	missing, awaited := slices.Sorted(maps.Keys(r.files.missing)), r.references.reasonsToWait()
	switch {
	case r.files.outage != nil:
		return nil, r.files.outage
	case r.lookUps.outage != nil:
		return nil, r.lookUps.outage
	case g.referred.outage != nil:
		return nil, g.referred.outage
	case r.errors.count > 0:
		for _, path := range missing {
			r.errors.add(r.files.missing[path], "%v", &absentError{path})
		}
		return nil, r.errors.list()
	case len(missing) > 0:
		beside, libraries := splitPaths(missing)
		return nil, &MissingFilesError{beside, libraries}
	case len(awaited) > 0 && (!g.foresees || r.expansion.incomplete || !s.isLocated()):
		return nil, &AwaitedError{awaited}
	}
	s.References, s.Awaited, s.Incomplete = r.references.outputsUsed(), awaited, r.expansion.incomplete
	s.Warnings, s.ConfigKeys, s.Overridden = r.warnings.list(), r.configKeys, set.overridden
	s.Values = shownValues(r, s)
	return s, nil
}

func (r *reader) spec(root *value) *Spec {
	const hint = `write "resources: {}" for none`
	if root.kind == nullKind {
		r.fail(root.at, "the file is empty, and a spec needs resources: %s", hint)
		return nil
	}
	if isPipeline(root) {
		if root.get(pipelineKey) == nil {
			r.fail(root.placeOf(pipelineKey), "the pipeline is empty: it needs values and stages")
			return nil
		}
		return readPipeline(r, root)
	}
	if isLibrary(root) {
		r.fail(root.placeOf(componentsKey), "the file has components and no resources, so it is a library and not a spec: to put one in the place of a spec, first delete that")
		return nil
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
	if r.expansion.names = len(config.fields) + len(variables.fields); r.expansion.names > maxNames {
		r.fail(root.at, "the spec has %d config values and variables, and at most 20,000 are allowed", r.expansion.names)
		return nil
	}
	file := newDefinitions(r, top, r.builtins.spec)
	r.namespace.file = file
	r.declareConfig(config)
	r.declareVariables(variables)
	r.declareResources(r.entries(top.get("resources"), subject("resources")))
	r.evaluateSymbols()
	r.packages.loadAll(file)
	r.resourceKeys = slices.Sorted(slices.Values(r.expansion.keys))

	s := &Spec{
		Name:        file.label,
		Description: r.setting(top.get("description"), textType, subject("description")).text,
		Config:      r.providerConfig(),
		Resources:   r.resources(),
		Policy:      r.policy(r.evaluated(top.get("policy"))),
		outputs:     r.outputs(r.evaluated(top.get("outputs"))),
		Schedules:   r.expansion.schedules(top.get("schedules")),
		Triggers:    r.expansion.triggers(top.get("triggers")),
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

// evaluateSymbols takes each of the spec's own after those that it names.
func (r *reader) evaluateSymbols() {
	// Any look-up may need the region without naming it, and any component a place key or a package.
	first := ProviderKeys()
	r.namesIn(r.namespace.file.packages, func(name string, _ position) { first = append(first, name) })
	order := r.orderSymbols(first...)
	r.steps = 0 // Evaluating counts them again.
	r.namespace.evaluate(order)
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
	if outputs.has(someAbsent) { // What is not enabled is left out, but a whole stack reference is a slip.
		for _, f := range outputs.fields {
			if f.value.link != nil && f.value.link.stack != nil {
				r.present(f.value)
			}
		}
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
