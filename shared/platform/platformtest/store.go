package platformtest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
)

var storeBehaviours = []behaviour{
	{"store returns what was last written", storeReturnsLastWrite},
	{"store keeps odd keys apart", storeKeepsOddKeys},
	{"store writes only while conditions hold", storeHonoursConditions},
	{"store writes all or nothing", storeWritesAtomically},
	{"store lets exactly one concurrent writer win", storeHasOneWinner},
	{"store accepts writes at the limits", storeAcceptsLimits},
	{"store refuses writes past the limits", storeRefusesPastLimits},
	{"store lists by prefix start direction and limit", storeListsRanges},
	{"store lists more than a megabyte", storeListsPages},
}

const partition = "p"

func key(sort string) platform.Key { return platform.Key{Partition: partition, Sort: sort} }

func put(sort, data string) platform.Op { return platform.Op{Key: key(sort), Data: []byte(data)} }

// puts makes count items of the given size, in sort order.
func puts(count, size int) []platform.Op {
	var ops []platform.Op
	for i := range count {
		ops = append(ops, put(fmt.Sprintf("%03d", i), strings.Repeat("x", size)))
	}
	return ops
}

func (s suite) write(ops ...platform.Op) {
	s.Helper()
	s.must(s.Store.Write(s.ctx, ops...))
}

// data is empty for an absent item.
func (s suite) data(k platform.Key) string {
	s.Helper()
	data, err := s.Store.Get(s.ctx, k)
	if !errors.Is(err, platform.ErrNotFound) {
		s.must(err)
	}
	return string(data)
}

func (s suite) items(r platform.Range) []platform.Item {
	s.Helper()
	items, err := s.Store.List(s.ctx, r)
	s.must(err)
	return items
}

func (s suite) sorts(r platform.Range) []string {
	s.Helper()
	var sorts []string
	for _, item := range s.items(r) {
		sorts = append(sorts, item.Key.Sort)
	}
	return sorts
}

func storeReturnsLastWrite(s suite) {
	s.write()
	s.write(put("a", "first"), put("b", "doomed"))
	op := put("a", "\x00\xffsecond")
	op.Expires = time.Now().Add(time.Hour)
	s.write(op, platform.Op{Action: platform.Delete, Key: key("b")}, platform.Op{Action: platform.Delete, Key: key("never")})
	clear(op.Data)
	read, err := s.Store.Get(s.ctx, key("a"))
	s.must(err)
	clear(read)
	s.equal("data after callers changed their copies", s.data(key("a")), "\x00\xffsecond")
	s.failsWith("get a deleted item", errorOf(s.Store.Get(s.ctx, key("b"))), platform.ErrNotFound)
}

func storeKeepsOddKeys(s suite) {
	keys := []platform.Key{
		{Partition: "a", Sort: "bc"}, {Partition: "ab", Sort: "c"},
		{Partition: "b#", Sort: "c"}, {Partition: "b", Sort: "#c"},
		{Partition: "line\nbreak", Sort: "\r\n"}, {Partition: "c\x00", Sort: "d"}, {Partition: "c", Sort: "\x00d"},
	}
	for _, text := range oddTexts {
		keys = append(keys, platform.Key{Partition: text, Sort: text})
	}
	var ops []platform.Op
	for _, k := range keys {
		ops = append(ops, platform.Op{Key: k, Data: []byte(k.String()), If: platform.Absent()})
	}
	s.write(ops...)
	for _, op := range ops {
		s.equal("data", s.data(op.Key), string(op.Data))
		s.equal("partition", s.items(platform.Range{Partition: op.Key.Partition}), []platform.Item{{Key: op.Key, Data: op.Data}})
	}
}

func storeHonoursConditions(s suite) {
	for i, c := range []struct {
		stored    string
		condition platform.Condition
		holds     bool
	}{
		{"", platform.Condition{}, true},
		{"", platform.Absent(), true},
		{"", platform.Unchanged([]byte{}), true},
		{"", platform.Unchanged([]byte("old")), false},
		{"old", platform.Condition{}, true},
		{"old", platform.Absent(), false},
		{"old", platform.Unchanged([]byte("old")), true},
		{"old", platform.Unchanged([]byte("ol")), false},
	} {
		for action, want := range map[platform.Action]string{platform.Put: "new", platform.Delete: "", platform.Check: c.stored} {
			name := fmt.Sprintf("case %d, action %d", i, action)
			if c.stored != "" {
				s.write(put(name, c.stored))
			}
			var wantErr error
			if !c.holds {
				want, wantErr = c.stored, platform.ErrConflict
			}
			err := s.Store.Write(s.ctx, platform.Op{Action: action, Key: key(name), Data: []byte("new"), If: c.condition})
			s.failsWith(name, err, wantErr)
			s.equal(name, s.data(key(name)), want)
		}
	}
}

func storeWritesAtomically(s suite) {
	lease := platform.Key{Partition: "other", Sort: "lease"}
	s.write(put("changed", "old"), put("deleted", "old"), platform.Op{Key: lease, Data: []byte("ours")})
	before := s.items(platform.Range{Partition: partition})
	changesIf := func(holder string) []platform.Op {
		return []platform.Op{
			put("added", "new"), put("changed", "new"), {Action: platform.Delete, Key: key("deleted")},
			{Action: platform.Check, Key: lease, If: platform.Unchanged([]byte(holder))},
		}
	}
	s.failsWith("write", s.Store.Write(s.ctx, changesIf("theirs")...), platform.ErrConflict)
	s.equal("items after a conflict", s.items(platform.Range{Partition: partition}), before)
	s.write(changesIf("ours")...)
	s.equal("items after a write", s.items(platform.Range{Partition: partition}), []platform.Item{
		{Key: key("added"), Data: []byte("new")}, {Key: key("changed"), Data: []byte("new")},
	})
}

func storeHasOneWinner(s suite) {
	var read []byte
	var winners []string
	for round := range 8 {
		results := make([]error, 6)
		name := func(writer int) string { return fmt.Sprintf("round %d, writer %d", round, writer) }
		var writers sync.WaitGroup
		for writer := range results {
			writers.Go(func() {
				claim := platform.Op{Key: key("lease"), Data: []byte(name(writer)), If: platform.Unchanged(read)}
				results[writer] = s.Store.Write(s.ctx, put(name(writer), "won"), claim)
			})
		}
		writers.Wait()
		winner := slices.Index(results, nil)
		if winner < 0 {
			s.Fatalf("nobody won round %d: %v", round, results)
		}
		for _, err := range slices.Delete(results, winner, winner+1) {
			s.failsWith("another writer", err, platform.ErrConflict)
		}
		s.equal("lease", s.data(key("lease")), name(winner))
		read, winners = []byte(name(winner)), append(winners, name(winner))
	}
	s.equal("writers that left a trace", s.sorts(platform.Range{Partition: partition, Prefix: "round"}), winners)
}

func storeAcceptsLimits(s suite) {
	s.write(puts(platform.MaxOps, 1)...)
	s.equal("items", len(s.items(platform.Range{Partition: partition})), platform.MaxOps)
	s.write(puts(12, platform.MaxWriteBytes/12)...)

	longest := platform.Key{Partition: strings.Repeat("é", platform.MaxPartitionBytes/2), Sort: strings.Repeat("é", platform.MaxSortBytes/2)}
	largest := bytes.Repeat([]byte("x"), platform.MaxItemBytes)
	s.write(platform.Op{Key: longest, Data: largest})
	s.equal("size", len(s.data(longest)), platform.MaxItemBytes)
}

func storeRefusesPastLimits(s suite) {
	expecting := put("expecting", "x")
	expecting.If = platform.Unchanged(make([]byte, platform.MaxWriteBytes/12))
	writes := map[string][]platform.Op{
		"too many operations":    puts(platform.MaxOps, 1),
		"a large item":           puts(1, platform.MaxItemBytes+1),
		"a large write":          puts(12, platform.MaxWriteBytes/12),
		"large with a condition": append(puts(11, platform.MaxWriteBytes/12), expecting),
		"no data":                {put("a", "")},
		"a key twice":            {{Action: platform.Check, Key: key("fine"), If: platform.Absent()}},
		"an unknown action":      {{Action: platform.Check + 1, Key: key("a")}},
	}
	for i, bad := range []platform.Key{
		{Sort: "a"}, {Partition: "\xff", Sort: "a"}, {Partition: strings.Repeat("x", platform.MaxPartitionBytes+1), Sort: "a"},
		key(""), key("\xff"), key(strings.Repeat("é", platform.MaxSortBytes/2) + "x"),
	} {
		writes["bad key "+strconv.Itoa(i)] = []platform.Op{{Key: bad, Data: []byte("x")}}
		s.refused("get", errorOf(s.Store.Get(s.ctx, bad)))
	}
	for name, ops := range writes {
		s.refused(name, s.Store.Write(s.ctx, append(ops, put("fine", "x"))...))
	}
	s.equal("items after refusals", s.sorts(platform.Range{Partition: partition}), []string{})
	for _, bad := range []platform.Range{{}, {Partition: partition, Limit: -1}, {Partition: partition, Prefix: "\xff"}} {
		s.refused("list", errorOf(s.Store.List(s.ctx, bad)))
	}
}

func storeListsRanges(s suite) {
	// In UTF-16 order the last two would swap.
	all := []string{"\x00", "B", "a", "b", "b#1", "b#10", "b#2", "b$", "c", "\uff5e", "🚀"}
	var ops []platform.Op
	for _, sort := range slices.Backward(all) {
		ops = append(ops, put(sort, "x"))
	}
	s.write(ops...)
	s.wantRanges(all)
	for _, neighbour := range []string{"o", "p\x00", "pp"} {
		s.write(platform.Op{Key: platform.Key{Partition: neighbour, Sort: "b#1"}, Data: []byte("x")})
	}
	s.wantRanges(all)
}

func (s suite) wantRanges(all []string) {
	s.Helper()
	backward := slices.Clone(all)
	slices.Reverse(backward)
	for r, want := range map[platform.Range][]string{
		{}:                           all,
		{Limit: 2}:                   all[:2],
		{Limit: 99}:                  all,
		{After: "b$"}:                all[8:],
		{After: "bb", Limit: 1}:      {"c"},
		{After: "🚀"}:                 nil,
		{Prefix: "b"}:                all[3:8],
		{Prefix: "x"}:                nil,
		{Prefix: "b#", After: "a"}:   {"b#1", "b#10", "b#2"},
		{Prefix: "b#", After: "b#1"}: {"b#10", "b#2"},
		{Prefix: "b#", After: "c"}:   nil,
		{Prefix: "b", After: "b"}:    all[4:8],

		{Reverse: true}:                             backward,
		{Reverse: true, Limit: 1}:                   {"🚀"},
		{Reverse: true, After: "b", Limit: 2}:       {"a", "B"},
		{Reverse: true, After: "\x00"}:              nil,
		{Reverse: true, Prefix: "b#", Limit: 1}:     {"b#2"},
		{Reverse: true, Prefix: "b#", After: "c"}:   {"b#2", "b#10", "b#1"},
		{Reverse: true, Prefix: "b#", After: "b#2"}: {"b#10", "b#1"},
		{Reverse: true, Prefix: "b#", After: "b"}:   nil,
	} {
		r.Partition = partition
		s.equal(fmt.Sprintf("%#v", r), s.sorts(r), want)
	}
}

func storeListsPages(s suite) {
	ops := puts(8, 280<<10)
	s.write(ops...)
	var all []string
	for _, op := range ops {
		all = append(all, op.Key.Sort)
	}
	s.equal("all", s.sorts(platform.Range{Partition: partition}), all)
	s.equal("up to a limit", s.sorts(platform.Range{Partition: partition, After: all[0], Limit: 5}), all[1:6])
	slices.Reverse(all)
	s.equal("in reverse", s.sorts(platform.Range{Partition: partition, Reverse: true}), all)
}
