package ui

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/specdrop/specdrop/shared/status"
)

// The graph's measures, in pixels.
const (
	nodeWidth, nodeHeight = 236, 100
	columnGap, rowGap     = 48, 16
	headingHeight         = 28
	// mostNodes is what a graph can hold and still be read. A larger spec has only its table.
	mostNodes = 80
)

// node is a resource, at its place in the graph.
type node struct {
	status.Resource
	Key        string
	Wave, X, Y int
}

type edge struct {
	Path string
	// Tone is that of the resource which the edge leads to.
	Tone Tone
}

type waveHeading struct{ Number, X int }

// graph has a column for each wave.
type graph struct {
	// Nodes are in the order of their waves.
	Nodes                 []node
	Edges                 []edge
	Waves                 []waveHeading
	Width, Height         int
	NodeWidth, NodeHeight int
}

func (g graph) Readable() bool { return len(g.Nodes) <= mostNodes }

// wavesOf puts each resource one wave after the last that it depends on.
func wavesOf(resources map[string]status.Resource) (waves [][]string) {
	depths := map[string]int{}
	var depthOf func(key string) int
	depthOf = func(key string) int {
		if depth, known := depths[key]; known {
			return depth
		}
		depths[key] = 0 // A status that was edited may have a cycle.
		depth := 0
		for _, needed := range resources[key].DependsOn {
			if _, listed := resources[needed]; listed {
				depth = max(depth, depthOf(needed)+1)
			}
		}
		depths[key] = depth
		return depth
	}
	for _, key := range slices.Sorted(maps.Keys(resources)) {
		depth := depthOf(key)
		for len(waves) <= depth {
			waves = append(waves, nil)
		}
		waves[depth] = append(waves[depth], key)
	}
	return slices.DeleteFunc(waves, func(keys []string) bool { return len(keys) == 0 })
}

func layOut(resources map[string]status.Resource) graph {
	g := graph{NodeWidth: nodeWidth, NodeHeight: nodeHeight}
	placed := map[string]node{}
	waves := wavesOf(resources)
	firstUse := firstUses(waves, resources)
	for column, keys := range waves {
		x := column * (nodeWidth + columnGap)
		// Few edges cross if a node stands level with what it depends on, and those with long edges stand lowest.
		slices.SortStableFunc(keys, func(a, b string) int {
			return cmp.Or(
				cmp.Compare(meanLevel(resources[a].DependsOn, placed), meanLevel(resources[b].DependsOn, placed)),
				cmp.Compare(cmp.Or(firstUse[a], len(waves)), cmp.Or(firstUse[b], len(waves))),
			)
		})
		for row, key := range keys {
			n := node{Resource: resources[key], Key: key, Wave: column + 1, X: x, Y: headingHeight + row*(nodeHeight+rowGap)}
			placed[key], g.Nodes = n, append(g.Nodes, n)
			g.Width, g.Height = x+nodeWidth, max(g.Height, n.Y+nodeHeight)
		}
		g.Waves = append(g.Waves, waveHeading{column + 1, x})
	}
	if !g.Readable() {
		return g
	}
	for _, to := range g.Nodes {
		for _, key := range directNeeds(to.Key, resources) {
			if from, listed := placed[key]; listed && from.X < to.X {
				g.Edges = append(g.Edges, edge{curve(from, to), toneOf(to.Phase)})
			}
		}
	}
	return g
}

// firstUses gives, by key, the index of the first wave that depends on it.
func firstUses(waves [][]string, resources map[string]status.Resource) map[string]int {
	first := map[string]int{}
	for i, keys := range slices.Backward(waves) {
		for _, key := range keys {
			for _, needed := range resources[key].DependsOn {
				first[needed] = i
			}
		}
	}
	return first
}

func meanLevel(keys []string, placed map[string]node) int {
	sum := 0
	for _, key := range keys {
		sum += placed[key].Y
	}
	return sum / max(len(keys), 1)
}

// directNeeds leaves out what a resource also depends on through another, as that edge would add nothing.
func directNeeds(key string, resources map[string]status.Resource) []string {
	indirect := map[string]bool{}
	var visit func(key string)
	visit = func(key string) {
		for _, needed := range resources[key].DependsOn {
			if !indirect[needed] {
				indirect[needed] = true
				visit(needed)
			}
		}
	}
	for _, needed := range resources[key].DependsOn {
		visit(needed)
	}
	return slices.DeleteFunc(slices.Clone(resources[key].DependsOn), func(needed string) bool { return indirect[needed] })
}

// curve is an SVG path. One that skips a wave runs in the gap below a row, so that it seems to touch no node on its way.
func curve(from, to node) string {
	x, y := from.X+nodeWidth, from.Y+nodeHeight/2
	path := fmt.Sprintf("M%d %d", x, y)
	bend := func(level int) {
		path += fmt.Sprintf("C%[1]d %[2]d %[1]d %[3]d %[4]d %[3]d", x+columnGap/2, y, level, x+columnGap)
		y = level
	}
	if to.Wave > from.Wave+1 {
		bend(max(from.Y, to.Y+nodeHeight+rowGap) - rowGap/2)
		x = to.X - columnGap
		path += fmt.Sprintf("H%d", x)
	}
	bend(to.Y + nodeHeight/2)
	return path
}
