package spot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
)

// omittedFromLists are the properties that Spot's lists have been seen to leave out.
var omittedFromLists = []string{"userData", "shutdownScript"}

func (c *collection) Observe(ctx context.Context, q resource.Query) ([]resource.Live, error) {
	if len(q.IDs)+len(q.Names) == 0 {
		return nil, nil
	}
	conn, err := c.api.connect(ctx, q.Place)
	if err != nil {
		return nil, err
	}
	var found []resource.Live
	if listing := toList(q); len(listing.IDs) > 1 || len(listing.Names) > 0 {
		if found, err = c.search(ctx, conn, listing); err != nil {
			return nil, err
		}
	}
	found = slices.DeleteFunc(found, func(live resource.Live) bool { return q.Exact && slices.Contains(q.IDs, live.ID) })
	// A list may lag or be cut short, and what is taken for gone is created again. So only Spot's word counts.
	for _, id := range q.IDs {
		if slices.ContainsFunc(found, func(live resource.Live) bool { return live.ID == id }) {
			continue
		}
		switch doc, err := c.read(ctx, conn, id); {
		case err == nil:
			found = append(found, c.live(doc))
		case !c.isGone(err):
			return nil, err
		}
	}
	// An object under another parent is not the one that was asked for: its rolls would go astray.
	return slices.DeleteFunc(found, func(live resource.Live) bool {
		parent, known := live.Properties.String(c.declaration.ParentProperty)
		return known && q.Place.Parent != "" && parent != q.Place.Parent
	}), nil
}

// toList is the part of a query that a list may answer.
func toList(q resource.Query) resource.Query {
	if q.Exact {
		q.IDs = nil
	}
	return q
}

// search lists the whole account or parent, as the API has no other filter.
func (c *collection) search(ctx context.Context, conn connection, q resource.Query) ([]resource.Live, error) {
	key := listKey{c.path, q.Place.Account, q.Place.Parent}
	if len(q.IDs) == 0 {
		if c.api.roster.lacks(key, q.Names) {
			return nil, nil
		}
		defer c.api.roster.await(ctx, key)()
		if c.api.roster.lacks(key, q.Names) { // Another caller's list may have come meanwhile.
			return nil, nil
		}
	}
	listing, seen := get(c.path), listed{time.Now(), map[string]bool{}}
	if q.Place.Parent != "" {
		listing.query = url.Values{c.declaration.ParentProperty: {q.Place.Parent}}
	}
	var docs []resource.Document
	var err error
	hinted := q.Hint && len(q.Names) == 0
	if hinted {
		docs, err = c.api.hints.objects(ctx, conn, key, listing, q.IDs)
	} else {
		docs, err = conn.objects(ctx, listing)
	}
	if q.Place.Parent != "" && c.isGone(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var found []resource.Live
	for _, doc := range docs {
		maps.Copy(doc, resource.AsValues(doc["config"])) // The list of managed instances nests each one's settings.
		seen.names[textAt(doc, "name")] = true
		byID := slices.Contains(q.IDs, textAt(doc, "id"))
		if !byID && !slices.Contains(q.Names, textAt(doc, "name")) || c.foreignType(doc) != "" {
			continue
		}
		if live := c.listedLive(doc); byID || live.Properties.Text("region") == q.Place.Region {
			found = append(found, live)
		}
	}
	if !hinted {
		c.api.roster.note(key, seen)
	}
	return found, nil
}

func (c *collection) read(ctx context.Context, conn connection, id string) (resource.Document, error) {
	doc, err := conn.object(ctx, c.path, id)
	// An error, as what is taken for gone is created again.
	if other := c.foreignType(doc); err == nil && other != "" {
		return nil, resource.Refuse(fmt.Errorf("%s is of the type %s, not %s", id, other, c.declaration.Type))
	}
	return doc, err
}

func (c *collection) live(doc resource.Document) resource.Live {
	properties, outputs := c.declaration.Decode(doc)
	if region := cmp.Or(properties.Text("region"), regionOfZones(properties)); region != "" {
		properties["region"] = region
	}
	return resource.Live{
		ID: textAt(doc, "id"), Name: textAt(doc, "name"), CreatedAt: timeAt(doc, "createdAt"),
		Region: properties.Text("region"), Properties: properties, Outputs: outputs,
		Stamp: stampOf(doc), Undeclared: c.paths.undeclared(c.declaration, doc),
	}
}

func (c *collection) listedLive(doc resource.Document) resource.Live {
	live := c.live(doc)
	live.Listed = true
	for _, name := range omittedFromLists {
		if c.declaration.Property(name) != nil && !live.Properties.Has(name) {
			live.Omitted = append(live.Omitted, name)
		}
	}
	return live
}

// stampOf is the same in both of the API's ways to write a time.
func stampOf(doc resource.Document) string {
	if at := timeAt(doc, "updatedAt"); !at.IsZero() {
		return at.Format(time.RFC3339Nano)
	}
	return ""
}

// readSized also gives the object's live target.
func (c *collection) readSized(ctx context.Context, conn connection, id string) (resource.Document, int, error) {
	doc, err := c.read(ctx, conn, id)
	if err != nil {
		return nil, 0, err
	}
	target, err := targetAt(doc, c.declaration.Property(c.declaration.Sizes.Desired).Path)
	return doc, target, err
}

func targetAt(doc resource.Document, path string) (int, error) {
	target, err := strconv.ParseFloat(fmt.Sprint(doc.Get(path)), 64) // The API may quote a number.
	if err != nil {
		return 0, errors.New("the reply from Spot lacks the target capacity")
	}
	return int(target), nil
}
