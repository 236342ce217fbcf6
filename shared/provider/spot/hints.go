package spot

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
)

// hintLasts is far less than the time between two sweeps.
const hintLasts = time.Minute

// hints keeps each list for a while, to answer the queries that want only a hint. Spot can only list a whole account,
// so without it each batch of a sweep would read all the objects of all the others.
type hints struct{ byKey sync.Map }

// hintList holds its objects as text, since a batch needs few of them.
type hintList struct {
	// turn is held while the list is read or replaced.
	turn  chan struct{}
	asked time.Time
	byID  map[string]json.RawMessage
}

// objects gives those with the ids that a recent list had. It asks for a new list if there is none.
func (h *hints) objects(ctx context.Context, conn connection, key listKey, listing request, ids []string) ([]resource.Document, error) {
	found, _ := h.byKey.LoadOrStore(key, &hintList{turn: make(chan struct{}, 1)})
	byID, err := found.(*hintList).recent(ctx, conn, listing)
	if err != nil {
		return nil, err
	}
	var docs []resource.Document
	for _, id := range ids {
		if byID[id] == nil {
			continue
		}
		var doc resource.Document
		if err := json.Unmarshal(byID[id], &doc); err != nil {
			return nil, listing.failed(fmt.Errorf("reading Spot's reply: %w", err))
		}
		docs = append(docs, doc)
	}
	return docs, nil
}

func (l *hintList) recent(ctx context.Context, conn connection, listing request) (map[string]json.RawMessage, error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return nil, listing.failed(ctx.Err())
	}
	if time.Since(l.asked) < hintLasts {
		return l.byID, nil
	}
	asked := time.Now()
	items, err := listOf[json.RawMessage](ctx, conn, listing)
	if err != nil {
		return nil, err
	}
	byID := make(map[string]json.RawMessage, len(items))
	for _, item := range items {
		var named struct{ ID string }
		if json.Unmarshal(item, &named) != nil || named.ID == "" {
			return nil, listing.failed(errNoID)
		}
		byID[named.ID] = item
	}
	l.asked, l.byID = asked, byID
	return byID, nil
}
