package spot

import (
	"context"
	"slices"
	"sync"
	"time"
)

// rosterLasts is far less than the time for which reads may lag anyway.
const rosterLasts = 5 * time.Second

// roster remembers for a moment which names each list had. Spot can only list a whole account,
// so without it a thousand new specs would read a thousand lists to learn that their names are free.
type roster struct {
	mu    sync.Mutex
	lists map[listKey]listed
	// pending holds a channel for each list that is on its way, which is closed when it has come or failed.
	pending sync.Map
}

type listKey struct{ path, account, parent string }

type listed struct {
	asked time.Time
	names map[string]bool
}

// lacks reports whether a recent list had none of the names. One that it had is always read afresh.
func (r *roster) lacks(key listKey, names []string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := r.lists[key]
	return time.Since(list.asked) < rosterLasts && !slices.ContainsFunc(names, func(name string) bool { return list.names[name] })
}

// await waits for a list that is on its way. If there is none, the caller's is the one that others wait for, until it calls done.
// Otherwise all that come when a list has aged would ask at once, and a large account's lists would be old when they came.
func (r *roster) await(ctx context.Context, key listKey) (done func()) {
	mine := make(chan struct{})
	if theirs, found := r.pending.LoadOrStore(key, mine); found {
		select {
		case <-theirs.(chan struct{}):
		case <-ctx.Done():
		}
		return func() {}
	}
	return func() {
		r.pending.Delete(key)
		close(mine)
	}
}

func (r *roster) note(key listKey, list listed) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lists == nil {
		r.lists = map[listKey]listed{}
	}
	r.lists[key] = list
}

// add is for a name that is about to be given to an object.
func (r *roster) add(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, list := range r.lists {
		list.names[name] = true
	}
}
