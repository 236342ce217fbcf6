// Package renames tells which new specs are old ones under another name. It does no I/O.
package renames

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Spec is one that has gone, or one that is new.
type Spec struct {
	Name string
	// Text is nil for a spec whose file has gone from the bucket too.
	Text   []byte
	SHA256 string
	// Objects are those that it has or declares. They are nil if that is not known.
	Objects []Object
	// HasSetValues says that its objects may have been named by values that no file has.
	HasSetValues bool
}

// Object has no Name if that is derived, or not known.
type Object struct{ Key, Type, Name string }

type Pair struct{ From, To string }

// likeness ranks the pairs that may be one spec. Many specs have the same text, so their paths often decide.
type likeness struct {
	sameText bool
	// sharedSteps counts the folders and file names that both paths have.
	sharedSteps  int
	sameFileName bool
	sharedLines  float64
}

func (l likeness) compare(other likeness) int {
	rank := map[bool]int{true: 1}
	return cmp.Or(
		rank[l.sameText]-rank[other.sameText], l.sharedSteps-other.sharedSteps,
		rank[l.sameFileName]-rank[other.sameFileName], cmp.Compare(l.sharedLines, other.sharedLines),
	)
}

type candidate struct {
	Pair
	likeness
}

// described is a spec, with what it is compared by.
type described struct {
	Spec
	steps, lines []string // sorted
}

func describe(specs []Spec) []described {
	all := make([]described, len(specs))
	for i, s := range specs {
		all[i] = described{Spec: s, steps: strings.Split(strings.TrimSuffix(s.Name, path.Ext(s.Name)), "/")}
		for line := range strings.Lines(string(s.Text)) {
			if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
				all[i].lines = append(all[i].lines, line)
			}
		}
		slices.Sort(all[i].steps)
		slices.Sort(all[i].lines)
	}
	return all
}

// Find pairs each spec at most once, the most alike first. It fails if a spec has two partners that are equally alike.
func Find(gone, added []Spec) ([]Pair, error) {
	var candidates []candidate
	news := describe(added)
	for _, from := range describe(gone) {
		for _, to := range news {
			if l, alike := compare(from, to); alike {
				candidates = append(candidates, candidate{Pair{from.Name, to.Name}, l})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return b.compare(a.likeness) })
	var pairs []Pair
	taken := map[string]candidate{}
	for _, c := range candidates {
		left, leaves := taken[c.From]
		arrived, arrives := taken[c.To]
		switch {
		case leaves && left.likeness != c.likeness, arrives && arrived.likeness != c.likeness: // One has a better partner.
		case leaves:
			return nil, fmt.Errorf("%s may have moved to %s or to %s", c.From, left.To, c.To)
		case arrives:
			return nil, fmt.Errorf("%s or %s may have moved to %s", arrived.From, c.From, c.To)
		default:
			taken[c.From], taken[c.To] = c, c
			pairs = append(pairs, c.Pair)
		}
	}
	return pairs, nil
}

// compare reports whether two specs may be one. With an edit, at least half of the old one's objects must stay as they are named.
func compare(from, to described) (l likeness, alike bool) {
	l = likeness{
		sameText: from.SHA256 == to.SHA256, sharedSteps: shared(from.steps, to.steps),
		sameFileName: path.Base(from.Name) == path.Base(to.Name),
	}
	if l.sameText {
		return l, true
	}
	l.sharedLines = 2 * float64(shared(from.lines, to.lines)) / float64(max(len(from.lines)+len(to.lines), 1))
	kept := keptOf(from, to.Objects)
	switch {
	case len(from.Objects) == 0:
		return l, false
	case kept == len(from.Objects) && kept == len(to.Objects):
		return l, true
	}
	return l, (to.Objects == nil || 2*kept >= len(from.Objects)) && (l.sameFileName || l.sharedLines >= 0.5)
}

// keptOf counts the old objects that a declared one can be: by its name, or by its key if that name is not known.
func keptOf(old described, declared []Object) (kept int) {
	has := map[Object]bool{}
	for _, o := range declared {
		if old.HasSetValues {
			has[Object{Key: o.Key, Type: o.Type}] = true
		}
		if o.Name != "" {
			o.Key = ""
		}
		has[o] = true
	}
	for _, o := range old.Objects {
		if has[Object{Type: o.Type, Name: o.Name}] || has[Object{Key: o.Key, Type: o.Type}] {
			kept++
		}
	}
	return kept
}

// shared counts the items that two sorted lists have in common.
func shared(a, b []string) (n int) {
	for len(a) > 0 && len(b) > 0 {
		switch order := strings.Compare(a[0], b[0]); {
		case order < 0:
			a = a[1:]
		case order > 0:
			b = b[1:]
		default:
			a, b, n = a[1:], b[1:], n+1
		}
	}
	return n
}
