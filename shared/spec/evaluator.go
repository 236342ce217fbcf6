package spec

// maxWork bounds what functions handle in all. It is above the limit on the
// result because a text may pass through a few functions on its way there.
const maxWork = 3 * maxTotalBytes

// madeWeight is about the memory of a value that a function makes, which it counts toward maxWork.
const madeWeight = 128

// maxFaults is where looking for more stops.
const maxFaults = 10_000

// evaluator applies functions and coerces values, both when a spec is read and when it is resolved.
type evaluator struct {
	errors, warnings findings
	// ingredients are the secret texts that functions have used.
	ingredients map[string]bool
	work        int
	// halted is set once a limit is passed. From then on nothing more is built or reported.
	halted bool
	// lineage is set only while a spec is read.
	lineage *lineage
}

func newEvaluator() *evaluator { return &evaluator{ingredients: map[string]bool{}} }

// fail reports a fault, and returns the value that stands in for what could not be made.
func (e *evaluator) fail(at position, format string, args ...any) *value {
	if !e.halted {
		e.errors.add(at, format, args...)
		e.halted = e.errors.count >= maxFaults
	}
	return newUnknown(at)
}

// explain adds a note to each fault and warning, until restore is called.
func (e *evaluator) explain(n note) (restore func()) {
	was := e.errors.note
	e.errors.note, e.warnings.note = n, n
	return func() { e.errors.note, e.warnings.note = was, was }
}

// reject is fail for a value that is wrong where it is used. It also says where the value came from.
func (e *evaluator) reject(v *value, format string, args ...any) *value {
	if v.origin != nil && v.origin.document != nil {
		format, args = format+" (the value is from %s)", append(args, *v.origin)
	}
	return e.fail(v.at, format, args...)
}

func (e *evaluator) halt(at position, limit error) {
	e.fail(at, "%v", limit)
	e.halted = true
}

// afford is asked before anything of that size is built or walked.
func (e *evaluator) afford(size int, at position) bool {
	e.work += size
	if size > maxTotalBytes || e.work > maxWork {
		e.halt(at, errTooLarge)
	}
	return !e.halted
}

// bounded lets a value through if it would be within the limits when expanded.
func (e *evaluator) bounded(v *value) *value {
	switch {
	case v.size > maxTotalBytes:
		e.halt(v.at, errTooLarge)
	case v.depth > maxDepth:
		e.halt(v.at, errTooDeep)
	}
	if e.halted {
		return newUnknown(v.at)
	}
	return v
}
