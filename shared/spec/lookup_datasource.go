package spec

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec/datasource"
)

// maxArgumentBytes bounds a data source's arguments as JSON, since its answer is stored under them.
const maxArgumentBytes = 16 << 10

func dataSourceFunction(source *datasource.Source) lookUpFunction {
	return lookUpFunction{token: string(source.Token), source: source.Token, dataSource: source}
}

// lookUpDataSource gives a call's results. Offline they are not known, but have their names and types.
func (r *reader) lookUpDataSource(f lookUpFunction, call *value) *value {
	returned := r.returned(f, call)
	l, complete := r.dataSourceRequest(f.dataSource, cmp.Or(r.evaluated(call.get("arguments")), newMap(nil, call.at)))
	var found answer
	if complete && !r.halted {
		found = r.lookUps.ask(l)
	}
	var all *value
	switch {
	case found.err != nil:
		return r.fail(call.at, "cannot look up the %s: %v", f.dataSource.Noun, found.err)
	case r.lookUps.source == nil:
		all = unaskedResults(f.dataSource, call.at)
	case found.Value == "":
		return newUnknown(call.at)
	default:
		var results map[string]any
		if err := json.Unmarshal([]byte(found.Value), &results); err != nil {
			return r.fail(call.at, "cannot read what %s gave: %v", f.token, err)
		}
		all = r.bounded(fromPlain(results, call.at))
	}
	switch {
	case call.get("return") == nil:
		return all
	case returned.kind == unknownKind:
		return returned
	}
	return r.step(all, returned, subject("the result of "+f.token), call.at)
}

// dataSourceRequest is not complete if an argument has a fault, or takes from a look-up that was not made.
func (r *reader) dataSourceRequest(source *datasource.Source, given *value) (l platform.LookUp, complete bool) {
	name := subject(string(source.Token)).key("arguments")
	faults := r.errors.count
	for _, f := range r.entries(given, name).fields {
		if argument := f.value.secretIf(given.secret); argument.has(someMessage) {
			r.reject(argument, "%s cannot come from the message", name.key(f.key))
		} else {
			r.isPublic(argument, name.key(f.key))
		}
	}
	if given.kind != mapKind || r.errors.count > faults || !r.afford(given.size, given.at) {
		return l, false
	}
	declared := &resource.Declaration{Properties: source.Arguments, Rules: source.Rules}
	arguments := r.coerce(given, blockType(declared), name)
	r.check(declared, arguments, name, given.at)

	l.Source, complete = source.Token, true
	if !source.Global {
		l.Region, complete = r.lookUpRegion(arguments, name)
	}
	if !complete || r.errors.count > faults || arguments.has(someDeferred|someUnknown) {
		return l, false
	}
	rest := slices.DeleteFunc(slices.Clone(arguments.fields), func(f field) bool { return f.key == "region" })
	if l.Arguments = platform.Arguments(unmarked.appendEntries(nil, rest)); len(l.Arguments) > maxArgumentBytes {
		r.fail(given.at, "%s must have at most %d KiB", name, maxArgumentBytes>>10)
		return l, false
	}
	return l, true
}

// unaskedResults leave out the call's arguments, which the normal form lists once, under notLookedUp.
func unaskedResults(source *datasource.Source, at position) *value {
	fields := make([]field, len(source.Results))
	for i := range source.Results {
		declared := &source.Results[i]
		result := newLookUp(describeLookUp(platform.LookUp{Source: source.Token}, resultDetail, declared.Name, at))
		result.link.shape = declared
		fields[i] = field{declared.Name, at, result}
	}
	return newMap(fields, at)
}
