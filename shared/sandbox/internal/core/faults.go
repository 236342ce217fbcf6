package core

import (
	"slices"
	"sync"
)

type FaultKind int

const (
	Throttle FaultKind = iota
	ServerError
	LostReply
	Refuse
)

var defaultMessages = map[FaultKind]string{
	Throttle:    "Rate exceeded",
	ServerError: "The service is unavailable",
	Refuse:      "The request was refused",
}

// Fault disturbs the next calls that match it.
type Fault struct {
	// Service and Operation are spelled as in a Call. Empty matches all.
	Service, Operation string
	Kind               FaultKind
	// Times is the number of calls to disturb; 0 means one.
	Times   int
	Message string
}

func (f Fault) matches(call Call) bool {
	return (f.Service == "" || f.Service == call.Service) && (f.Operation == "" || f.Operation == call.Operation)
}

// Faults holds pending faults. The oldest that matches a call applies to it.
type Faults struct {
	mu      sync.Mutex
	pending []Fault
}

func (f *Faults) Inject(fault Fault) {
	if fault.Message == "" {
		fault.Message = defaultMessages[fault.Kind]
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pending = append(f.pending, fault)
}

func (f *Faults) take(call Call) (Fault, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	i := slices.IndexFunc(f.pending, func(fault Fault) bool { return fault.matches(call) })
	if i < 0 {
		return Fault{}, false
	}
	fault := f.pending[i]
	if fault.Times > 1 {
		f.pending[i].Times--
	} else {
		f.pending = slices.Delete(f.pending, i, i+1)
	}
	return fault, true
}
