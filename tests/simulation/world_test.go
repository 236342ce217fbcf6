package simulation_test

import (
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/memory"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/scope"
	"github.com/specdrop/specdrop/tests/expect"
)

// maxTrace ends a run that spins. The longest sound ones are a third of it.
const maxTrace = 20_000

// world is one installation, its clouds and its users. Only the scheduler's goroutine touches it.
type world struct {
	*scheduler
	knowledge
	t *testing.T
	// oracle is the world itself, unless the run is a pipeline's.
	oracle   oracle
	services *memory.Platform
	gated    platform.Platform
	clouds   *sandbox.Sandbox
	log      *slog.Logger
	logged   *logBuffer

	weather   weather
	pollDelay time.Duration
	// families are those that this run's specs are made of.
	families []family
	scopes   scope.Set
	covered  map[string]bool
	// deniedUntil is the end of a time for which every cloud denies every write, or with deniesReads every call.
	deniedUntil time.Time
	deniesReads bool
	seen        sighting
	// collections is nil in a run that has none.
	collections *collections
	// landing is the call whose effect runs now.
	landing *call
	// needsSweep is set once something has happened that only a sweep makes up for.
	needsSweep bool

	goroutines  sync.WaitGroup
	running     []*process
	idle        []*engine.Engine
	invocations int
	// unfinished counts processes, events and calls that are still to end or to land.
	unfinished int
	serials    int
	broken     *breach
}

// oracle hears all that the functions show to the outside.
type oracle interface {
	seeCall(sandbox.Call)
	seeStatus(body []byte)
	hearNotice(platform.Notice)
}

// breach is the first promise that a run found broken.
type breach struct {
	promise promise
	detail  string
}

type result struct {
	broken  *breach
	trace   []string
	covered map[string]bool
}

// simulate plays one seed. The functions reach the store through wrap.
func simulate(t *testing.T, seed uint64, wrap func(platform.Store) platform.Store) result {
	t.Helper()
	return inWorld(t, seed, wrap, func(w *world) {
		if w.play(themeOf(seed)); w.broken == nil {
			w.conclude()
		}
	})
}

func inWorld(t *testing.T, seed uint64, wrap func(platform.Store) platform.Store, play func(*world)) (r result) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, scheduler: newScheduler(seed), knowledge: newKnowledge(), services: memory.New(), logged: &logBuffer{}, covered: map[string]bool{}}
		var err error
		w.clouds, err = sandbox.New(sandbox.Options{
			RollBatch: pick[time.Duration](w.scheduler, 1, 1, 3, 15) * time.Second,
			Operation: pick[time.Duration](w.scheduler, 1, 1, 4) * time.Second,
		})
		expect.NoError(w.t, err)
		defer w.shutDown()
		w.oracle = w
		w.clouds.OnCall(func(c sandbox.Call) { w.oracle.seeCall(c) })
		w.clouds.SetReadLag(pick(w.scheduler, 0, readLag))
		w.gated, w.log = w.gate(wrap(w.services.Store)), slog.New(slog.NewTextHandler(w.logged, &slog.HandlerOptions{Level: slog.LevelDebug}))
		w.weather, w.pollDelay = w.drawWeather(), w.between(0, time.Second)
		play(w)
		r = result{w.broken, w.trace, w.covered}
	})
	return r
}

func (w *world) shutDown() {
	for _, c := range w.newCalls() {
		c.process.waiting = append(c.process.waiting, c)
	}
	for _, p := range slices.Clone(w.running) {
		w.kill(p)
	}
	w.goroutines.Wait()
}

// used gives each family that the run has, once.
func (w *world) used() []family {
	return slices.DeleteFunc(slices.Clone(families), func(f family) bool { return f != w.tally.family() && !f.in(w.families...) })
}

func (w *world) serial() int {
	w.serials++
	return w.serials
}

func (w *world) breaks(p promise, format string, args ...any) {
	if w.broken == nil {
		w.broken = &breach{p, fmt.Sprintf(format, args...)}
		w.logf("BROKEN: %s", w.broken.detail)
	}
}

// run lets a span of virtual time pass, or less if a promise is broken.
func (w *world) run(span time.Duration) {
	for end := time.Now().Add(span); w.broken == nil; {
		for _, c := range w.newCalls() {
			w.admit(c)
		}
		w.checkLog(w.logged.take())
		if len(w.trace) > maxTrace {
			w.breaks(survivesCrashes, "the functions never come to rest")
		}
		switch at, ok := w.nextPoll(); {
		case !time.Now().Before(end):
			return
		case !ok || at.After(end):
			w.step(end)
		case at.After(time.Now()):
			w.step(at)
		default:
			w.poll()
		}
	}
}

type logBuffer struct {
	mu   sync.Mutex
	text []byte
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text = append(b.text, line...)
	return len(line), nil
}

func (b *logBuffer) take() (text []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	text, b.text = b.text, nil
	return text
}
