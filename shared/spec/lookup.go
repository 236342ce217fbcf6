package spec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/specdrop/specdrop/shared/internal/lazy"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec/datasource"
)

// notLookedUp is shown for a setting that takes from a look-up which was not made.
const notLookedUp = "[not looked up]"

// lookUpFunction is a function of fn::invoke that asks a cloud.
type lookUpFunction struct {
	token     string
	source    platform.LookUpSource
	arguments keys
	// name is both an argument and a result. The other three are results.
	name, value, version string
	// plainValue, if the function has it, is the value of what is not secret.
	plainValue string
	// dataSource, if set, declares the arguments and results in place of the fields above.
	dataSource *datasource.Source
}

var (
	getParameter = lookUpFunction{
		token: "aws:ssm:getParameter", source: platform.Parameter,
		arguments: keys{known: []string{"name", "withDecryption", "region"}, required: []string{"name"}},
		name:      "name", value: "value", version: "version", plainValue: "insecureValue",
	}
	getSecretVersion = lookUpFunction{
		token: "aws:secretsmanager:getSecretVersion", source: platform.ManagedSecret,
		arguments: keys{known: []string{"secretId", "versionId", "versionStage", "region"}, required: []string{"secretId"}},
		name:      "secretId", value: "secretString", version: "versionId",
	}
	lookUpFunctions = append([]lookUpFunction{getParameter, getSecretVersion}, convertAll(datasource.All, dataSourceFunction)...)

	regionName = lazy.Regexp(`^[a-z]{2,4}(-[a-z]+)+-[0-9]{1,2}$`)
	// selector splits a parameter's name or ARN from the version or label after it.
	selector = lazy.Regexp(`^(arn(?::[^:]*){5}|[^:]+):(?:([0-9]+)|[^:]+)$`)

	errTooManyLookUps = fmt.Errorf("a spec may make at most %d look-ups", MaxEntries)
)

// LookUpKeys gives the names of each look-up's arguments and results, by its token.
func LookUpKeys() (arguments, results map[string][]string) {
	arguments, results = map[string][]string{}, map[string][]string{}
	for _, f := range lookUpFunctions {
		arguments[f.token], results[f.token] = f.arguments.known, f.resultNames()
	}
	return arguments, results
}

func (f lookUpFunction) resultNames() []string {
	if f.dataSource != nil {
		return convertAll(f.dataSource.Results, func(p resource.Property) string { return p.Name })
	}
	return slices.DeleteFunc([]string{f.value, f.plainValue, f.version, f.name}, func(result string) bool { return result == "" })
}

// lookUps makes each of a spec's look-ups once.
type lookUps struct {
	// source is nil when offline.
	source func(platform.LookUp) (LookedUp, error)
	known  map[platform.LookUp]answer
	// outage is a failure that is no fault of the spec's.
	outage error
}

type answer struct {
	LookedUp
	err error
}

func newLookUps(source func(platform.LookUp) (LookedUp, error)) *lookUps {
	return &lookUps{source: source, known: map[platform.LookUp]answer{}}
}

func (ls *lookUps) ask(l platform.LookUp) answer {
	a, seen := ls.known[l]
	switch {
	case seen:
		return a
	case ls.outage != nil:
		return answer{err: ls.outage}
	case len(ls.known) == MaxEntries:
		return answer{err: errTooManyLookUps}
	case ls.source != nil:
		a.LookedUp, a.err = ls.source(l)
	}
	if a.err != nil && !platform.IsFinal(a.err) {
		ls.outage = a.err
	}
	a.Secret = a.Secret || l.Source == platform.ManagedSecret
	ls.known[l] = a
	return a
}

func (ls *lookUps) unasked() []platform.LookUp {
	if ls.source != nil {
		return nil
	}
	return slices.SortedFunc(maps.Keys(ls.known), compareLookUps)
}

func compareLookUps(a, b platform.LookUp) int {
	return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Region, b.Region),
		cmp.Compare(a.Version, b.Version), cmp.Compare(a.Stage, b.Stage), cmp.Compare(a.Arguments, b.Arguments))
}

// unknownFunction is the fault of a token that fn::invoke does not know.
func (r *reader) unknownFunction(token *value) *value {
	tokens := append(convertAll(lookUpFunctions, func(f lookUpFunction) string { return f.token }), "std:file")
	return r.fail(token.at, "fn::invoke cannot call %s%s: it takes %s", quoted(token.text), among(token.text, tokens), strings.Join(tokens, ", "))
}

// returned is the name of the one result that a call asks for. It is unknown for a call that asks for all.
func (r *reader) returned(f lookUpFunction, call *value) *value {
	returned := r.setting(r.evaluated(call.get("return")), textType, subject("the return of "+f.token))
	if results := f.resultNames(); returned.kind == textKind && !slices.Contains(results, returned.text) {
		return r.reject(returned, "%s returns only %s%s", f.token, strings.Join(results, ", "), among(returned.text, results))
	}
	return returned
}

func (r *reader) lookUp(f lookUpFunction, call *value) *value {
	if f.dataSource != nil {
		return r.lookUpDataSource(f, call)
	}
	name := subject(f.token)
	given := r.evaluated(call.get("arguments"))
	if given == nil {
		return r.fail(call.at, "%s needs arguments: {%s: ...}", name, f.name)
	}
	returned := r.returned(f, call)
	arguments := r.section(given, name.key("arguments"), f.arguments)
	encrypted := r.setting(arguments.get("withDecryption"), boolType, name.key("withDecryption")).text == "false"
	l, complete := r.request(f, arguments, name)
	if !complete || r.halted {
		return newUnknown(call.at)
	}
	found := r.lookUps.ask(l)
	switch {
	case found.err != nil:
		return r.fail(call.at, "cannot look up the %s %s: %v", l.Source, quoted(l.Name), found.err)
	case found.Secret && encrypted:
		return r.fail(call.at, "the %s %s is a SecureString, and can only be read with decryption", l.Source, quoted(l.Name))
	}
	all := r.results(f, l, found.LookedUp, call.at)
	switch {
	case call.get("return") == nil:
		return all
	case returned.kind == unknownKind:
		return returned
	case all.get(returned.text) == nil:
		return r.fail(call.at, "the %s %s is a SecureString, so it has no %s: return %s", l.Source, quoted(l.Name), f.plainValue, f.value)
	}
	return all.get(returned.text)
}

// request is not complete if an argument has a fault, or takes from a look-up that was not made.
func (r *reader) request(f lookUpFunction, arguments *value, name *trail) (l platform.LookUp, complete bool) {
	complete = arguments.get(f.name) != nil
	word := func(key string) string {
		text := r.checked(arguments.get(key), name.key(key), checkLookUpArgument)
		complete = complete && (arguments.get(key) == nil || text != "")
		return text
	}
	l = platform.LookUp{Source: f.source, Name: word(f.name), Version: word("versionId"), Stage: word("versionStage")}
	if parts := selector().FindStringSubmatch(l.Name); f.source == platform.Parameter && parts != nil && parts[2] != "" {
		l.Name, l.Version = parts[1], parts[2]
	}
	region, known := r.lookUpRegion(arguments, name)
	l.Region = region
	return l, complete && known
}

// lookUpRegion is the arguments' region, or else the config's. It is empty for specdrop's own.
func (r *reader) lookUpRegion(arguments *value, name *trail) (region string, known bool) {
	switch own, config := arguments.get("region"), r.symbols[regionKey]; {
	case own != nil:
		region = r.checked(own, name.key("region"), checkRegion)
	case config == nil || config.role != configRole:
		return "", true
	case config.result == nil:
		r.fail(arguments.at, "%s needs a region of its own here, as %s depends on it", name, regionKey)
	case config.result.kind == nullKind:
		return "", true
	default:
		region = r.checked(config.result, subject(regionKey), checkRegion)
	}
	return region, region != ""
}

func checkLookUpArgument(text string) error {
	if text == "" || len(text) > 2048 || strings.ContainsFunc(text, unicode.IsControl) {
		return errors.New("must have 1 to 2048 bytes and no control characters")
	}
	return nil
}

func checkRegion(text string) error {
	if !regionName().MatchString(text) {
		return errors.New("must be an AWS region, such as eu-west-1")
	}
	return nil
}

// results is the map that a look-up gives.
func (r *reader) results(f lookUpFunction, l platform.LookUp, found LookedUp, at position) *value {
	content, version := newText(found.Value, at), newText(found.Version, at)
	switch {
	case r.lookUps.source == nil:
		content = newLookUp(describeLookUp(l, resultDetail, f.value, at))
		version = newLookUp(describeLookUp(l, resultDetail, f.version, at))
	case found.Secret:
		content = newLookUp(describeLookUp(pinned(l, found.Version), hashDetail, found.Hash, at))
	}
	if version.kind == textKind && l.Source == platform.Parameter && kindOfUnquoted(version.text) == numberKind {
		version = newScalar(numberKind, version.text, at)
	}
	fields := []field{{f.name, at, newText(l.Name, at)}, {f.value, at, content}, {f.version, at, version}}
	if f.plainValue != "" && !found.Secret {
		fields = append(fields, field{f.plainValue, at, content})
	}
	return newMap(fields, at)
}

// pinned names one version for good. It drops any label, which may move on to another.
func pinned(l platform.LookUp, version string) platform.LookUp {
	if parts := selector().FindStringSubmatch(l.Name); l.Source == platform.Parameter && parts != nil {
		l.Name = parts[1]
	}
	l.Version, l.Stage = version, ""
	return l
}
