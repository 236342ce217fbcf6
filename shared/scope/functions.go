package scope

import (
	"cmp"
	"strings"
)

// EnvCheckFunctions is the worker's setting that names the functions which checks may call, with commas between them.
const EnvCheckFunctions = "SPECDROP_CHECK_FUNCTIONS"

// WithStackFunctions holds to a list of functions every spec that acts as the worker's own role, as IAM does.
// An empty list allows none. A Source without it, as with --dir, leaves the matter to the caller's own credentials.
func (load Source) WithStackFunctions(list string) Source {
	functions := listed(list)
	return load.withStackLimit(func(s *Scope) { s.stackFunctions = &functions })
}

// CheckFunction refuses a Lambda function that checks may not call. It takes a name or an ARN, and ignores an alias or a version.
func (s Scope) CheckFunction(function string) error {
	name := function
	if _, after, found := strings.Cut(function, ":function:"); found {
		name = after
	}
	name, _, _ = strings.Cut(name, ":")
	if err := cmp.Or(s.allow("function", name, s.Functions), s.checkRegion(arnField(function, arnRegion))); err != nil {
		return err
	}
	if s.stackFunctions == nil || matchesAny(*s.stackFunctions, name) {
		return nil
	}
	return Outside("the stack does not let checks call the function %.200q: its checkFunctions allows %s", name, cmp.Or(strings.Join(*s.stackFunctions, ", "), "none"))
}
