// Package sandbox simulates clouds. It speaks each service's wire protocol to
// the real SDK clients, over a socket or in memory, and starts no goroutine, so
// it also runs under testing/synctest.
package sandbox

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/autoscaling"
	"github.com/specdrop/specdrop/shared/sandbox/cloudwatch"
	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

type Options struct {
	// Dir keeps the state across runs, and processes may share it. Empty means memory only.
	Dir string
	// RollBatch is the time that each batch of a roll takes. The default is a second.
	RollBatch time.Duration
	// Operation is the time that other asynchronous work takes. The default is a second.
	Operation time.Duration
	// Latency delays every call.
	Latency time.Duration
	// CallsPerSecond, if set, is what each service takes before it throttles. It allows a burst of five seconds' worth.
	CallsPerSecond int
}

type (
	// Call is one logged request.
	Call = core.Call
	// Fault disturbs the next calls that match it.
	Fault     = core.Fault
	FaultKind = core.FaultKind
)

const (
	// Throttle answers with the service's rate-limit error. The call has no effect.
	Throttle = core.Throttle
	// ServerError answers with a 5xx. The call has no effect.
	ServerError = core.ServerError
	// LostReply lets the call take effect, and then breaks the connection.
	LostReply = core.LostReply
	// Refuse answers with a 400 that carries the fault's Message. The call has no effect.
	Refuse = core.Refuse
)

// Sandbox is safe for concurrent use.
type Sandbox struct{ server *core.Server }

func New(options Options) (*Sandbox, error) {
	if min(options.RollBatch, options.Operation, options.Latency) < 0 {
		return nil, errors.New("the sandbox's roll batch, operation and latency times cannot be negative")
	}
	store, err := core.Open(options.Dir, core.Timing{
		RollBatch: cmp.Or(options.RollBatch, time.Second),
		Operation: cmp.Or(options.Operation, time.Second),
	})
	if err != nil {
		return nil, err
	}
	return &Sandbox{&core.Server{Store: store, Services: services(), Latency: options.Latency, Limit: core.Limit{PerSecond: options.CallsPerSecond}}}, nil
}

// Close returns the first error that the sandbox met in reading or saving its
// state. Every change is saved by then.
func (s *Sandbox) Close() error { return s.server.Store.Err() }

// ServeHTTP serves every service on one address.
func (s *Sandbox) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.server.ServeHTTP(w, r) }

// Client reaches the sandbox under any host name, and opens no socket.
func (s *Sandbox) Client() *http.Client { return &http.Client{Transport: s.server} }

// Calls returns the latest calls, oldest first.
func (s *Sandbox) Calls() []Call { return s.server.Log.Calls() }

// Writes returns the calls to mutating operations, refused ones included.
func (s *Sandbox) Writes() []Call {
	return slices.DeleteFunc(s.Calls(), func(call Call) bool { return !call.Write })
}

func (s *Sandbox) ResetCalls() { s.server.Log.Reset() }

// OnCall adds a hook that runs after each call has taken effect and before its
// reply is sent. It may block, or use the sandbox, without holding up other calls.
func (s *Sandbox) OnCall(hook func(Call)) { s.server.Log.OnCall(hook) }

// Inject queues a fault. Each call meets the oldest fault that matches it.
func (s *Sandbox) Inject(fault Fault) { s.server.Faults.Inject(fault) }

// SetReadLag makes reads show the state as it was that long ago. Writes and
// inspection always see the present.
func (s *Sandbox) SetReadLag(lag time.Duration) { s.server.Store.SetReadLag(lag) }

// MarkUnhealthy makes instances of the image fail their health checks from now
// on, as those of any image whose id contains "unhealthy" do.
func (s *Sandbox) MarkUnhealthy(imageID string) {
	s.disturb(func(tx *core.Tx) { tx.MarkUnhealthy(imageID) })
}

// SetAlarm sets the state of a CloudWatch alarm in every region. Until then, an
// alarm fires if its name contains "firing". One that starts to fire runs the scaling policies that it calls.
func (s *Sandbox) SetAlarm(name string, firing bool) {
	s.disturb(func(tx *core.Tx) {
		if firing && !tx.AlarmFires(name) {
			autoscaling.RunAlarmActions(tx, name)
		}
		tx.SetAlarm(name, firing)
	})
}

func (s *Sandbox) CloudWatch() cloudwatch.Inspector { return cloudwatch.Inspect(s.server.Store) }

func (s *Sandbox) disturb(change func(*core.Tx)) {
	_ = s.server.Store.Update(func(tx *core.Tx) error { // Close reports a storage error.
		settle(tx)
		change(tx)
		settle(tx)
		return nil
	})
}
