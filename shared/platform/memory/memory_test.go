package memory

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/platformtest"
)

func TestContract(t *testing.T) {
	platformtest.Run(t, platformtest.VirtualTime, func(*testing.T) platformtest.Fixture {
		p, scheduler := New(), NewScheduler()
		p.Scheduler = scheduler
		return platformtest.Fixture{
			SetParameter:  p.SetParameter,
			KeepsVersions: true,
			ScheduledAt:   scheduler.At,
			Platform:      p.Platform,
			Notices:       p.Notices,
			SetSecret:     p.SetSecret,
			ReplaceBlob:   func(address string, data []byte) { p.blobs.byAddress[address] = blob{data: data} },
		}
	})
}

func TestNextDueFollowsTheEarliestMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, ctx, start := New(), t.Context(), time.Now()
		wantDue := func(want time.Duration) {
			t.Helper()
			if due, ok := p.NextDue(); !ok || due.Sub(start) != want {
				t.Fatalf("next due after %v (%t), want %v", due.Sub(start), ok, want)
			}
		}
		if _, ok := p.NextDue(); ok {
			t.Error("something is due in an empty queue")
		}
		if err := errors.Join(p.Queue.Send(ctx, "late", time.Hour), p.Queue.Send(ctx, "early", time.Minute)); err != nil {
			t.Fatal(err)
		}
		wantDue(time.Minute)
		time.Sleep(time.Minute)
		received, err := p.Queue.Receive(ctx, 10, 2*time.Minute)
		if err != nil || len(received) != 1 {
			t.Fatalf("received %v, %v; want the early message", received, err)
		}
		wantDue(3 * time.Minute)
		if err := p.Queue.Acknowledge(ctx, received[0]); err != nil {
			t.Fatal(err)
		}
		wantDue(platform.MaxDelay)
	})
}

func TestExpiredItemLingersAndThenGoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, key := New().Store, platform.Key{Partition: "p", Sort: "s"}
		if err := store.Write(t.Context(), platform.Op{Key: key, Data: []byte("x"), Expires: time.Now()}); err != nil {
			t.Fatal(err)
		}
		for _, want := range []error{nil, platform.ErrNotFound} {
			time.Sleep(expiryLag)
			if _, err := store.Get(t.Context(), key); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
	})
}
