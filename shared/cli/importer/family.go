package importer

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// family gathers what belongs in one spec, in three steps:
//
//  1. The core is what was asked for, with the fleets and parts that are joined to it in either direction.
//  2. What the core only uses, such as a launch template, is added unless something outside uses it too. So
//     a shared object neither draws the whole account in, nor is claimed by the spec of each of its users.
//  3. The alarms that watch or call any of those are added, unless they serve another fleet too.
type family struct {
	*survey
	members []*object
	// seen holds the members, and those that could not be read.
	seen map[identity]bool
	gaps []string
}

func newFamily(s *survey) *family { return &family{survey: s, seen: map[identity]bool{}} }

// add gives the new member, or nil.
func (f *family) add(ctx context.Context, o *object) *object {
	if f.seen[o.identity()] {
		return nil
	}
	f.seen[o.identity()] = true
	if !o.exact {
		whole, err := readExactly(ctx, o.kind, o.where, o.live.ID)
		if err != nil {
			f.gaps = append(f.gaps, fmt.Sprintf("the spec lacks the %s: %s", o, strings.TrimSuffix(err.Error(), ".")))
			return nil
		}
		o = whole
	}
	f.members = append(f.members, o)
	return o
}

// addCore follows the users of a fleet or a part, and those of any other object only if withUsers is set.
func (f *family) addCore(ctx context.Context, o *object, withUsers bool) {
	if o = f.add(ctx, o); o == nil {
		return
	}
	joined := slices.DeleteFunc(f.usedBy(ctx, o), func(used *object) bool { return !used.isCore() })
	joined = append(joined, f.partsOf(ctx, o)...)
	if withUsers || o.isCore() {
		joined = append(joined, f.usersOf(ctx, o)...)
	}
	for _, other := range joined {
		f.addCore(ctx, other, false)
	}
}

func (f *family) complete(ctx context.Context) (Selection, error) {
	var shared []string
	for known := -1; known < len(f.members); { // A new member may be the last outside user of another.
		known, shared = len(f.members), f.addUsed(ctx)
	}
	shared = append(shared, f.addAlarms(ctx)...)
	if err := ctx.Err(); err != nil {
		return Selection{}, fmt.Errorf("searching for related objects: %w", err)
	}
	return Selection{objects: f.unlisted(), notes: shared, gaps: append(f.failures.sentences("the spec may lack objects, as a search failed for"), f.gaps...)}, nil
}

// addUsed gives a note for each object that it leaves out.
func (f *family) addUsed(ctx context.Context) (shared []string) {
	for _, member := range slices.Clone(f.members) {
		for _, used := range f.usedBy(ctx, member) {
			if f.seen[used.identity()] {
				continue
			}
			others := slices.DeleteFunc(append(f.partsOf(ctx, used), f.usersOf(ctx, used)...), func(o *object) bool { return f.seen[o.identity()] })
			if len(others) == 0 {
				f.add(ctx, used)
			} else {
				addOnce(&shared, fmt.Sprintf("Left out the %s, as %s", used, sharedWith(others)))
			}
		}
	}
	return shared
}

// addAlarms gives a note for each alarm that it leaves out.
func (f *family) addAlarms(ctx context.Context) (shared []string) {
	for _, member := range slices.Clone(f.members) {
		for _, alarm := range f.alarmsOn(ctx, member) {
			others := slices.DeleteFunc(f.usedBy(ctx, alarm), func(o *object) bool { return f.seen[o.identity()] || !o.isCore() })
			if len(others) == 0 {
				f.add(ctx, alarm)
			} else if !f.seen[alarm.identity()] {
				addOnce(&shared, fmt.Sprintf("Left out the %s, as %s", alarm, sharedWith(others)))
			}
		}
	}
	return shared
}

func sharedWith(others []*object) string {
	if len(others) == 1 {
		return fmt.Sprintf("the %s uses it too", others[0])
	}
	return fmt.Sprintf("the %s and %d more use it too", others[0], len(others)-1)
}

// unlisted is the members, without any part that its parent's own properties list.
func (f *family) unlisted() []*object {
	return slices.DeleteFunc(slices.Clone(f.members), func(part *object) bool {
		return slices.ContainsFunc(f.members, func(parent *object) bool {
			return part.declaration().IsListedBy(parent.live.Properties, part.live.Name) && part.names(parent)
		})
	})
}
