package engine_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/command"
	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/layout"
	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/shared/state"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

const lag = 20 * time.Second

func TestALostReplyIsNeverFollowedByASecondWrite(t *testing.T) {
	for _, operation := range []string{"CreateGroup", "CreateApplication", "insert", "UpdateGroup", "StartRoll"} {
		t.Run(operation, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.Clouds.Inject(sandbox.Fault{Operation: operation, Kind: sandbox.LostReply})
				if operation != "UpdateGroup" { // An update may be repeated while reads lag.
					w.Clouds.SetReadLag(lag)
				}
				for _, id := range []string{"ami-1", "ami-2"} {
					w.DropAndSettle(web, specOf(app("app"), fleet("fleet", image(id)), google("assets", "eu")))
					w.Expect(web, status.Ready, "")
				}
				want := []string{"CreateApplication", "CreateGroup", "StartRoll", "UpdateGroup", "insert"}
				expect.Same(w.T, "writes", want, slices.Sorted(slices.Values(w.Writes())))
				expect.Same(w.T, "attempts", len(want), len(w.Clouds.Writes()))
			})
		})
	}
}

func TestACreateThatLeftNothingIsRepeatedAfterTwoMinutes(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Clouds.Inject(sandbox.Fault{Operation: "CreateGroup", Kind: sandbox.ServerError})
		w.DropAndSettle(web, specOf(fleet("fleet")))
		w.Expect(web, status.Ready, "")
		writes := w.Clouds.Writes()
		expect.Same(w.T, "the wait", 2*time.Minute, writes[1].Time.Sub(writes[0].Time))
		w.group()
	})
}

func TestSeveralMatchesAreAmbiguousUntilAPersonChooses(t *testing.T) {
	for name, choose := range map[string]func(*world){
		"by deleting": func(w *world) { w.byHand(http.MethodDelete, "/sig-00000001", "") },
		"by import":   func(w *world) { w.Drop(web, specOf(fleet("fleet", options("import: sig-00000002")))) },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.Clouds.Inject(sandbox.Fault{Operation: "CreateGroup", Kind: sandbox.LostReply})
				w.Drop(web, specOf(fleet("fleet")))
				w.Work(0)
				w.byHand(http.MethodPost, "", lookAlike)
				w.Settle()
				expect.Same(w.T, "reason", status.Ambiguous, w.Expect(web, status.Waiting, "sig-00000001, sig-00000002").Reason)
				w.ExpectWrites("CreateGroup", "CreateGroup")
				choose(w)
				w.Clouds.ResetCalls()
				w.Settle()
				expect.Same(w.T, "id", "sig-00000002", w.Expect(web, status.Ready, "").Resources["fleet"].ID)
				w.ExpectWrites()
			})
		})
	}
}

func TestLaggingReadsCauseNoDuplicateAndLoseNoEdit(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Clouds.SetReadLag(lag)
		for _, description := range []string{"a", "b", "a", "", "a"} {
			w.Drop(web, specOf(fleet("fleet", edits{"description": description})))
			w.Work(time.Hour) // It ends with the last write, so the next drop comes while reads still lag.
			w.Expect(web, status.Ready, "")
		}
		w.ExpectWrites("CreateGroup", "UpdateGroup", "UpdateGroup", "UpdateGroup", "UpdateGroup")
	})
}

func TestThrottlingHoldsBackEverySpecOfTheAccount(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Clouds.Inject(sandbox.Fault{Service: "spot", Kind: sandbox.Throttle, Times: 5})
		w.Drop(web, specOf(fleet("one")))
		w.Drop(other, specOf(fleet("two")))
		w.Settle()
		w.Expect(web, status.Ready, "")
		w.Expect(other, status.Ready, "")
		calls := w.Clouds.Calls()
		for i, pause := 1, 2*time.Second; i <= 5; i, pause = i+1, 2*pause {
			if gap := calls[i].Time.Sub(calls[i-1].Time); gap < pause {
				w.T.Errorf("call %d came %s after a 429, want at least %s", i, gap, pause)
			}
		}
	})
}

func TestAnOutageIsRiddenOutUntilTheDeadline(t *testing.T) {
	inWorld(t, func(w *world) {
		limit := options("customTimeouts: {update: 10m}")
		w.Apply(specOf(fleet("fleet", limit)))
		w.Clouds.Inject(sandbox.Fault{Operation: "UpdateGroup", Kind: sandbox.ServerError, Times: 4})
		w.Apply(specOf(fleet("fleet", limit, edits{"description": "x"})))
		w.Clouds.Inject(sandbox.Fault{Operation: "UpdateGroup", Kind: sandbox.ServerError, Times: 1000})
		w.DropAndSettle(web, halting+specOf(fleet("fleet", limit, edits{"description": "y"})))
		w.Expect(web, status.Failed, "timed out after 10m")
		if attempts := len(w.Clouds.Writes()); attempts > 20 {
			w.T.Errorf("%d attempts in ten minutes", attempts)
		}
	})
}

func TestAFailedGoogleCreateIsRetriedByUpdate(t *testing.T) {
	inWorld(t, func(w *world) {
		w.DropAndSettle(web, specOf(google("assets", "eu", "unhealthy")))
		w.Expect(web, status.Failed, "b-unhealthy")
		w.DropAndSettle(web, specOf(google("assets", "eu", "us")))
		w.Expect(web, status.Ready, "")
		w.ExpectWrites("insert", "update")
	})
}

func TestAWakeUpDuringATurnMakesTheHolderGoRoundAgain(t *testing.T) {
	inWorld(t, func(w *world) {
		var once sync.Once
		w.Clouds.OnCall(func(call sandbox.Call) {
			if call.Write {
				once.Do(func() {
					_, err := w.Services.Bucket.Put(w.T.Context(), layout.SpecKey(web), []byte(specOf(app("app"), app("late"))))
					if err = errors.Join(err, w.NewEngine().Advance(w.T.Context(), wake.Up{Spec: web})); err != nil {
						w.T.Error(err)
					}
				})
			}
		})
		w.Drop(web, specOf(app("app")))
		w.Work(0)
		expect.Same(w.T, "revision", 2, w.Expect(web, status.Ready, "").Revision)
		w.ExpectWrites("CreateApplication", "CreateApplication")
	})
}

// frozenStore stalls one write, whatever its deadline, as a paused process would.
type frozenStore struct {
	platform.Store
	freezesAt int64
	writes    atomic.Int64
	thaw      chan struct{}
}

func (s *frozenStore) Write(ctx context.Context, ops ...platform.Op) error {
	if s.writes.Add(1) == s.freezesAt {
		<-s.thaw
	}
	return s.Store.Write(context.WithoutCancel(ctx), ops...)
}

func TestAWorkerThatOutlivedItsLeaseWritesNothing(t *testing.T) {
	for write := 2; write <= 6; write++ {
		inWorld(t, func(w *world) {
			w.Drop(web, specOf(fleet("fleet")))
			frozen := &frozenStore{Store: w.Services.Store, freezesAt: int64(write), thaw: make(chan struct{})}
			stale := w.Engine.Options
			stale.Platform.Store = frozen
			var running sync.WaitGroup
			running.Go(func() { _ = engine.New(stale).Advance(w.T.Context(), wake.Up{Spec: web}) })
			time.Sleep(time.Second)
			w.DropAndSettle(web, specOf(fleet("fleet", edits{"description": "newer"})))
			before, err := state.New(w.Services.Store, w.Services.Blobs).Load(w.T.Context(), web)
			expect.NoError(w.T, err)

			close(frozen.thaw)
			running.Wait()
			after, err := state.New(w.Services.Store, w.Services.Blobs).Load(w.T.Context(), web)
			expect.NoError(w.T, err)
			expect.Same(w.T, "head", before.Head, after.Head)
			expect.Same(w.T, "records", before.Records(), after.Records())
			expect.Same(w.T, "id", w.group().ID, w.Expect(web, status.Ready, "").Resources["fleet"].ID)
		})
	}
}

func TestALargeSpecSpansSeveralTurns(t *testing.T) {
	inWorld(t, func(w *world) {
		w = newWorld(w.T, sandbox.Options{Latency: 20 * time.Second})
		var resources []string
		for i := range 120 {
			resources = append(resources, fleet("f"+string(rune('a'+i/26))+string(rune('a'+i%26))))
		}
		w.DropAndSettle(web, specOf(resources...))
		w.Expect(web, status.Ready, "120 of 120")
		expect.Same(w.T, "writes", 120, len(w.Clouds.Writes()))
	})
}

func TestStateOfANewerFormatIsRefusedAndKept(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Apply(specOf(fleet("fleet")))
		key, newer := platform.Key{Partition: "spec#" + web, Sort: "record#0000000001"}, []byte(`{"format":2,"value":[]}`)
		expect.NoError(w.T, w.Services.Store.Write(w.T.Context(), platform.Op{Key: key, Data: newer}))
		w.Submit(command.Command{Action: command.Roll, Spec: web, Resource: "fleet"})
		if err := w.Engine.Advance(w.T.Context(), wake.Up{Spec: web}); !errors.Is(err, state.ErrNewerFormat) {
			w.T.Fatalf("got %v, want ErrNewerFormat", err)
		}
		stored, err := w.Services.Store.Get(w.T.Context(), key)
		expect.NoError(w.T, err)
		expect.Same(w.T, "record", newer, stored)
		expect.Same(w.T, "calls", 0, len(w.Clouds.Calls()))
	})
}

func TestLargeValuesAreStoredOnceAndReadBackWhole(t *testing.T) {
	inWorld(t, func(w *world) {
		resources := []string{fleet("fleet", edits{"userData": strings.Repeat("echo large; ", 1000), "shutdownScript": strings.Repeat("echo large; ", 2000)})}
		for i := range 300 {
			resources = append(resources, app(fmt.Sprint("app", i)))
		}
		w.Apply(specOf(resources...))
		stored := &tap{Store: w.Services.Store}
		w.Services.Blobs = tappedBlobs{w.Services.Blobs, stored}
		w.Restart()
		w.Send(command.Command{Action: command.Roll, Spec: web, Resource: "fleet"}, status.Done, "")
		expect.Same(w.T, "bytes of new blobs", 0, stored.seen.Len())
		expect.Same(w.T, "changes in the plan", 301, len(w.Status(web).Plan.Changes))
		w.ExpectWrites("StartRoll")
		w.update(specOf(append(resources, app("one-more"))...))
	})
}

func TestADeleteWhileReadsLagLeavesNoOrphan(t *testing.T) {
	inWorld(t, func(w *world) {
		w.Clouds.SetReadLag(lag)
		for _, text := range []string{specOf(app("app"), fleet("fleet")), specOf()} {
			w.Drop(web, approval("never")+text)
			w.Work(time.Hour) // It ends with the last write.
			w.Expect(web, status.Ready, "")
		}
		expect.Same(w.T, "objects", 0, len(w.Clouds.CodeDeploy().Applications())+len(w.Clouds.Spot().Groups()))
	})
}
