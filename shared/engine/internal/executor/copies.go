package executor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/specdrop/specdrop/shared/engine/internal/cloud"
	"github.com/specdrop/specdrop/shared/engine/internal/list"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/state"
)

// Copies keeps each record pointing at the fleet that serves, when a service puts a copy in its
// place as a blue/green deployment does. Every other fleet of that key is kept as a leftover, until it has gone.
type Copies struct {
	stored   *state.Spec
	catalog  cloud.Catalog
	observer *cloud.Observer
}

func NewCopies(stored *state.Spec, catalog cloud.Catalog, observer *cloud.Observer) Copies {
	return Copies{stored, catalog, observer}
}

// Refresh reads the objects whose services make copies, and reports whether it has moved a record. Call it before anything
// uses the id of a fleet. After an error it is not known which fleet serves, so nothing may be done to one.
func (c Copies) Refresh(ctx context.Context) (moved bool, err error) {
	records := list.Filter(c.stored.Records(), func(r *state.Record) bool { return r.ID != "" })
	fleets := list.Filter(records, c.catalog.IsFleet)
	if len(fleets) == 0 {
		return false, nil
	}
	copiers := list.Filter(records, func(r *state.Record) bool {
		copier, ok := cloud.KindAs[resource.Copier](c.catalog, r.Type)
		mayCopy := ok && (len(r.Copying) > 0 || copier.MakesCopies(r.Ref().Properties) || copier.MakesCopies(r.Outputs))
		return mayCopy && !r.NeedsEnroll && !r.Deleting
	})
	leftovers := list.Filter(fleets, func(r *state.Record) bool { return r.Leftover && !r.Deleting })
	for _, r := range slices.Concat(copiers, leftovers) {
		c.observer.AskBrief(r.Address, r.ID)
	}
	c.observer.Fetch(ctx)
	for _, r := range copiers {
		live, unread := c.observer.ByID(r.Address, r.ID)
		if err = errors.Join(err, unread); live != nil {
			moved = c.follow(r, *live) || moved
		}
	}
	if moved { // What served until now may have gone already.
		_, err := c.Refresh(ctx)
		return true, err
	}
	for _, r := range leftovers {
		live, unread := c.observer.ByID(r.Address, r.ID)
		if live == nil && unread == nil && (r.Former || !c.observer.MayMiss(r.WrittenAt)) {
			c.stored.Drop(r)
		}
	}
	return false, cloud.Blind(err)
}

func (c Copies) follow(copier *state.Record, live resource.Live) (moved bool) {
	kind, _ := cloud.KindAs[resource.Copier](c.catalog, copier.Type)
	var copying []string
	for _, copied := range append(kind.Copies(copier.Applied, live), c.returns(copier, live)...) {
		for _, r := range originalsOf(c.stored, copier, copied) {
			copying = append(copying, r.Name)
			if r.ID != copied.ID && c.believable(copied) {
				c.point(r, copied.ID)
				moved = true
			}
		}
	}
	if copying = list.Distinct(copying); !slices.Equal(copying, copier.Copying) {
		copier.Copying = copying
		c.stored.Touch(copier)
	}
	return moved
}

// returns finds the leftovers that the live object names, as when its service has sent traffic back to the original.
func (c Copies) returns(copier *state.Record, live resource.Live) (copies []resource.Copy) {
	for _, m := range c.catalog.Declaration(copier.Type).Mentions(live.Properties) {
		if r := withID(c.stored, m.Type, m.Text); r != nil && r.Leftover && r.Place == cloud.Outermost(copier.Place) {
			if serving := c.stored.Serving(r.Key); serving != nil {
				copies = append(copies, resource.Copy{Type: r.Type, Name: serving.ID, ID: r.ID})
			}
		}
	}
	return copies
}

// believable is false of what a read that lags would show: a fleet that has only just stopped serving, or that of a replaced record.
func (c Copies) believable(copied resource.Copy) bool {
	r := withID(c.stored, copied.Type, copied.ID)
	return r == nil || r.Leftover && !r.Deleting && (!r.Former || !c.observer.MayMiss(r.WrittenAt))
}

func withID(stored *state.Spec, typeName, id string) *state.Record {
	for _, r := range stored.Records() {
		if r.Type == typeName && r.ID == id {
			return r
		}
	}
	return nil
}

func originalsOf(stored *state.Spec, copier *state.Record, copied resource.Copy) []*state.Record {
	peers := list.Filter(stored.Records(), func(r *state.Record) bool {
		return r.Type == copied.Type && r.Place == cloud.Outermost(copier.Place) && r.ID != "" && !r.Leftover
	})
	if named := list.Filter(peers, func(r *state.Record) bool { return r.Name == copied.Name || r.ID == copied.Name }); len(named) > 0 {
		return named
	}
	// A spec that refers to the object by its id names an earlier copy, which no longer leads to the record.
	return list.Filter(peers, func(r *state.Record) bool { return r.Copied && slices.Contains(copier.Copying, r.Name) })
}

// point moves a record, and the records of its parts, to the fleet with that id. The one that it leaves becomes a leftover.
func (c Copies) point(r *state.Record, id string) {
	parts := c.catalog.PartsOf(c.stored, r.AsParent())
	c.redirectAlarms(r, parts)
	for _, part := range parts {
		if part.Name == "" && part.ID == r.ID { // A nameless part goes by its parent's id.
			part.ID = id
		}
		part.Place.Parent = id
		c.stored.Touch(part)
	}
	if promoted := withID(c.stored, r.Type, id); promoted != nil {
		c.stored.Drop(promoted)
	}
	addLeftover(c.stored, r, r.ID).Former = true
	r.ID, r.Copied, r.Health.Stale = id, id != r.Name, true
	// A copy has the size that the original had when the release began.
	r.Sizing.SentAt = time.Time{}
	if len(r.Sizing.DuringRelease) > 0 {
		r.Sizing.Owed, r.Sizing.Retrying = r.Sizing.DuringRelease.With(r.Sizing.Owed), false
	}
	c.stored.Touch(r)
}

// noteCopies records the fleets that a roll has made, so that each is named even if it never comes to serve.
func noteCopies(stored *state.Spec, rolled *state.Record, copies []resource.Copy) {
	for _, copied := range copies {
		original := withID(stored, copied.Type, copied.Name)
		if original != nil && original.Place == cloud.Outermost(rolled.Place) && withID(stored, copied.Type, copied.ID) == nil {
			addLeftover(stored, original, copied.ID)
		}
	}
}

func addLeftover(stored *state.Spec, like *state.Record, id string) *state.Record {
	leftover := &state.Record{
		Address: state.Address{Type: like.Type, Place: like.Place, Name: id}, ID: id,
		Contents: state.Contents{Applied: like.Applied},
		Options:  state.Options{DependsOn: like.DependsOn, DeleteTimeout: like.DeleteTimeout}.WithSecretsOf(like.Options),
		Obsolete: true, Leftover: true, WrittenAt: time.Now(),
	}
	stored.Place(leftover, like.Key)
	return leftover
}
