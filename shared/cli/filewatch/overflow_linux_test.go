package filewatch

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/tests/expect"
)

// readAtOnce is more events than fsnotify takes from the kernel in one read.
const readAtOnce = 5000

func TestOverflowAsksForAScanAndAFolderMadeDuringItIsWatched(t *testing.T) {
	f := newFolder(t)
	queued := expect.Must(strconv.Atoi(strings.TrimSpace(string(expect.Must(os.ReadFile("/proc/sys/fs/inotify/max_queued_events"))))))
	var noise [2]*os.File // The kernel merges an event with the same one before it.
	for i := range noise {
		noise[i] = expect.Must(os.Create(filepath.Join(f.dir, strconv.Itoa(i))))
		defer noise[i].Close()
	}
	f.Take()

	f.mu.Lock() // The listener stops at its first event.
	for i := range queued + readAtOnce {
		expect.Must(noise[i%2].WriteAt([]byte{0}, 0))
	}
	f.write("specs/new/web.yaml")
	f.mu.Unlock()

	f.await("the overflow", f.Pending)
	expect.Same(t, "paths whose events were kept", 0, len(f.Take()))
	f.write("specs/new/api.yaml")
	f.takeUntil("specs/new/api.yaml")
	expect.Same(t, "the log", "", f.logged.String())
}
