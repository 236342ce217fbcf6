package report

import (
	"context"
	"time"
)

// interimDelay is short for a person, and long enough for the first calls to a cloud to have been sent.
const interimDelay = 100 * time.Millisecond

// interim is a delivery that is made beside the work which it announces.
type interim struct {
	*delivery
	timer *time.Timer
	done  chan struct{}
}

// ReportSoon saves the state, and reports it a moment later while the caller goes on, so that no cloud waits for a report.
// A Report that comes first takes its place, with the same events and a newer status. Call Flush before the lease is given up.
func (r *Reporter) ReportSoon(ctx context.Context) error {
	d, err := r.prepare(ctx)
	if err != nil {
		return err
	}
	done := make(chan struct{})
	r.interim = &interim{delivery: d, done: done, timer: time.AfterFunc(interimDelay, func() {
		defer close(done)
		r.deliver(ctx, d)
	})}
	return nil
}

// Flush sees what ReportSoon has left to its end. It has nothing to do after a Report that succeeded.
func (r *Reporter) Flush(ctx context.Context) { r.endInterim(ctx, true) }

// endInterim waits for a delivery that has begun. One that has not is made now, if it is needed.
func (r *Reporter) endInterim(ctx context.Context, needed bool) {
	last := r.interim
	if last == nil {
		return
	}
	r.interim = nil
	switch {
	case !last.timer.Stop():
		<-last.done
	case needed:
		r.deliver(ctx, last.delivery)
	default:
		return
	}
	r.noteDelivered(ctx, last.delivery)
}
