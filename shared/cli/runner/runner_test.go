package runner_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/cli/runner"
	"github.com/specdrop/specdrop/shared/intake/wake"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

const (
	web, webKey = "shop/web.yaml", "specs/shop/web.yaml"
	// enough is virtual time for any one change to be applied.
	enough = 3 * operationTime
)

func TestOnceEndsWhenEverySpecIsAtRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		const moreThanABatch = 25
		for i := range moreThanABatch {
			w.PutSilently(fmt.Sprintf("specs/%d.yaml", i), deployment(fmt.Sprintf("d%d", i), "first"))
		}
		w.PutSilently("specs/broken.yaml", "resources: [")
		w.PutSilently("specs/reader.yaml", "resources: {}\noutputs: {text: {fn::readFile: files/absent}}")
		expect.NoError(t, w.runner().Once(t.Context()))
		for i := range moreThanABatch {
			w.wantStatus(fmt.Sprintf("%d.yaml", i), 1, status.Ready)
		}
		w.wantStatus("broken.yaml", 0, status.Invalid)
		w.wantStatus("reader.yaml", 0, status.Waiting)
	})
}

func TestFileDeletedWhileNothingRanWaitsForApproval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		expect.NoError(t, w.runner().Once(t.Context()))
		expect.NoError(t, w.Services.Bucket.Delete(t.Context(), webKey))
		expect.NoError(t, w.runner().Once(t.Context()))
		w.wantStatus(web, 2, status.Waiting)
		w.wantOneDeployment("first")
	})
}

func TestAFolderThatIsOnlyRunOnceADayLosesItsDeletedSpecs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.PutSilently("specs/old.yaml", "resources: {}")
		expect.NoError(t, w.runner().Once(t.Context()))
		expect.NoError(t, w.Services.Bucket.Delete(t.Context(), "specs/old.yaml"))
		for range 40 {
			expect.NoError(t, w.runner().Once(t.Context()))
			time.Sleep(24 * time.Hour)
		}
		expect.Same(t, "specs", []string{web}, expect.Must(w.Engine.Specs(t.Context())))
	})
}

func TestInterruptedOnceIsFinishedByTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		ctx, cancel := context.WithTimeout(t.Context(), operationTime/2)
		defer cancel()
		if err := w.runner().Once(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %v, want the context's error", err)
		}
		w.wantStatus(web, 1, status.Applying)
		expect.NoError(t, w.runner().Once(t.Context()))
		w.wantStatus(web, 1, status.Ready)
		if writes := w.Clouds.Writes(); len(writes) != 1 {
			t.Errorf("got %d writes, want the one insert", len(writes))
		}
	})
}

func TestOnceFinishesTheOthersBeforeItNamesASpecThatItFailedOn(t *testing.T) {
	for _, failAfter := range []time.Duration{0, 10 * time.Second} { // The second outlasts the pause before a redelivery.
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t)
			w.PutSilently("specs/bad.yaml", deployment("bad", "first"))
			w.bucket.failAfter = failAfter
			w.bucket.unreadable.Store(new("specs/bad.yaml"))
			err := w.runner().Once(t.Context())
			if failed, ok := errors.AsType[*runner.FailedError](err); !ok || !slices.Equal(failed.Specs, []string{"bad.yaml"}) {
				t.Errorf("got %v, want an error that names bad.yaml alone", err)
			}
			w.wantStatus(web, 1, status.Ready)
		})
	}
}

func TestUnreadableMessageIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		expect.NoError(t, w.Services.Queue.Send(t.Context(), "not a wake-up", 0))
		expect.NoError(t, w.runner().Drain(t.Context()))
		if _, left := w.Services.NextDue(); left {
			t.Error("the message is still in the queue")
		}
	})
}

func TestDrainTouchesOnlyWhatWasWoken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.PutSilently("specs/other.yaml", deployment("other", "unwanted"))
		expect.NoError(t, wake.Send(t.Context(), w.Services.Queue, wake.Up{Spec: web}, 0))
		expect.NoError(t, w.runner().Drain(t.Context()))
		w.wantStatus(web, 1, status.Ready)
		w.wantOneDeployment("first")
	})
}

func TestWatchFollowsEditsValuesDeletionsAndNewFiles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.watch()
		for i, step := range []struct {
			do          func()
			phase       status.Phase
			description string
		}{
			{func() {}, status.Ready, "first"},
			{func() { w.PutSilently(webKey, deployment("web", "second")) }, status.Ready, "second"},
			{func() { w.PutSilently("specs/_values.yaml", "description: third") }, status.Ready, "third"},
			{func() { expect.NoError(t, w.Services.Bucket.Delete(t.Context(), "specs/_values.yaml")) }, status.Waiting, "third"},
			{func() { w.PutSilently("specs/_values.yaml", "description: fourth") }, status.Ready, "fourth"},
			{func() { expect.NoError(t, w.Services.Bucket.Delete(t.Context(), webKey)) }, status.Waiting, "fourth"},
			{func() { w.PutSilently(webKey, deployment("web", "back")) }, status.Ready, "fourth"},
		} {
			step.do()
			time.Sleep(enough)
			w.wantStatus(web, i+1, step.phase)
			w.wantOneDeployment(step.description)
		}
	})
}

func TestWatchLeavesAFileAloneWhileItIsBeingWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.watch()
		time.Sleep(enough)
		for i := range 50 {
			w.PutSilently(webKey, deployment("web", fmt.Sprint("draft-", i)))
			time.Sleep(70 * time.Millisecond)
		}
		time.Sleep(enough)
		w.wantStatus(web, 2, status.Ready)
		w.wantOneDeployment("draft-49")
	})
}

func TestWatchNoticesAFileThatCameBackAfterTheWorkerMissedIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.watch()
		time.Sleep(enough + 50*time.Millisecond) // Between two listings.
		expect.NoError(t, w.Services.Bucket.Delete(t.Context(), webKey))
		expect.NoError(t, wake.Send(t.Context(), w.Services.Queue, wake.Up{Spec: web}, 0))
		expect.NoError(t, w.runner().Drain(t.Context()))
		w.wantStatus(web, 2, status.Waiting)
		w.PutSilently(webKey, deployment("web", "first"))
		time.Sleep(enough)
		w.wantStatus(web, 3, status.Ready)
	})
}

func TestWatchTriesAFailedWakeUpAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.bucket.unreadable.Store(new(webKey))
		w.watch()
		time.Sleep(enough)
		w.bucket.unreadable.Store(nil)
		time.Sleep(enough)
		w.wantStatus(web, 1, status.Ready)
	})
}

func TestBucketThatCannotBeListedEndsWatchAndIsNoDeletion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		time.AfterFunc(enough, func() { w.bucket.unlistable.Store(true) })
		if err := w.runner().Watch(t.Context()); !errors.Is(err, errOutage) {
			t.Errorf("got %v, want the bucket's error", err)
		}
		w.wantStatus(web, 1, status.Ready)
	})
}
