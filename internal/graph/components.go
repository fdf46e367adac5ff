package graph

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/ranks"
)

// A forest is union–find, in which a root holds minus its size.
type forest []int32

func newForest(n int) forest { return slices.Repeat(forest{-1}, n) }

func (parent forest) find(x int32) int32 {
	for parent[x] >= 0 {
		if above := parent[parent[x]]; above >= 0 {
			parent[x] = above
		}
		x = parent[x]
	}
	return x
}

func (parent forest) join(a, b int32) {
	a, b = parent.find(a), parent.find(b)
	if a == b {
		return
	}
	if parent[a] > parent[b] {
		a, b = b, a
	}
	parent[a] += parent[b]
	parent[b] = a
}

// Components returns the number of connected components before teleport, and for each
// vertex the size of its own. The caller must not change the sizes.
func (g *Graph) Components() (count int, sizes []int32) { return g.components() }

func (g *Graph) findComponents() (count int, sizes []int32) {
	if g.World() != nil {
		return g.sharedComponents()
	}
	f := g.joined()
	members, sizes := make([]int32, len(f)), make([]int32, g.Size())
	for x := range sizes {
		root := f.find(int32(x))
		if members[root] == 0 {
			count++
		}
		members[root]++
	}
	for x := range sizes {
		sizes[x] = members[f.find(int32(x))]
	}
	return count, sizes
}

// joined returns the components of a graph on one process. The vertices of a dual side follow the graph's own.
//
// Two links of each vertex join most of a large component. Since each link is in the rows of both of its ends,
// the other links of that component's vertices need not be read (Afforest; Sutton, Ben-Nun and Barak).
func (g *Graph) joined() forest {
	const sampled = 2
	b := g.bothSides()
	f := newForest(b.size())
	link := func(vertex int32, first, end int) {
		side, x := b.locate(vertex)
		columns := side.sorted.columns(x)
		for _, column := range columns[min(first, len(columns)):min(end, len(columns))] {
			f.join(vertex, column+int32(side.firstColumn))
		}
	}
	for vertex := range int32(len(f)) {
		link(vertex, 0, sampled)
	}
	largest := int32(slices.Index(f, slices.Min(f)))
	for vertex := range int32(len(f)) {
		if f.find(vertex) != f.find(largest) {
			link(vertex, sampled, math.MaxInt)
		}
	}
	return f
}

// ComponentLabels numbers the connected components before teleport. The graph must be on one process.
func (g *Graph) ComponentLabels() Labels {
	f, numbers := g.joined(), map[int32]int32{}
	class := make([]int32, g.Size())
	for x := range class {
		root := f.find(int32(x))
		if _, seen := numbers[root]; !seen {
			numbers[root] = int32(len(numbers))
		}
		class[x] = numbers[root]
	}
	return g.Labels(class, len(numbers))
}

// Reached reports for each vertex whether a path joins it to one of the given vertices, teleport aside.
// The graph must be on one process.
func (g *Graph) Reached(from []int) []bool {
	f := g.joined()
	isRoot := make([]bool, len(f))
	for _, x := range from {
		isRoot[f.find(int32(x))] = true
	}
	reached := make([]bool, g.Size())
	for x := range reached {
		reached[x] = isRoot[f.find(int32(x))]
	}
	return reached
}

func (g *Graph) sharedComponents() (count int, sizes []int32) {
	s, leaders := g.vertices(), g.leaders()
	halo := ranks.NewHalo(s.world, s.owners, leaders)
	members := make([]int32, len(leaders)+halo.Ghosts())
	for x, leader := range leaders {
		members[leader]++
		if int(leader) == x {
			count++
		}
	}
	ranks.ReduceGhosts(halo, members, func(a, b int32) int32 { return a + b })
	ranks.Fill(halo, members[len(leaders):], members, 1)
	for x, leader := range leaders {
		leaders[x] = members[leader]
	}
	return ranks.Total(s.world, count), leaders
}

// leaders returns, for each own vertex, the lowest number in its component. Each rank first
// joins what its own rows connect. Then, as in Shiloach and Vishkin's algorithm, each tree
// hooks its root to the lowest that it touches and is flattened, in O(log n) rounds.
func (g *Graph) leaders() []int32 {
	s, m := g.vertices(), g.hops[0].rows
	w, local := s.world, newForest(g.Size()+s.halo.Ghosts())
	for r := range m.size() {
		joined := int32(r)
		if g.dual != nil {
			joined = m.columns(r)[0]
		}
		for _, x := range m.columns(r) {
			local.join(joined, x)
		}
	}
	leaders := s.numbers()[:g.Size()]
	for {
		roots := ranks.Extend(s.halo, leaders)
		lowest := slices.Repeat([]int32{math.MaxInt32}, len(roots))
		for x, root := range roots {
			part := local.find(int32(x))
			lowest[part] = min(lowest[part], root)
		}
		halo := ranks.NewHalo(w, s.owners, roots)
		hooked := slices.Concat(leaders, slices.Repeat([]int32{math.MaxInt32}, halo.Ghosts()))
		for x, root := range roots {
			hooked[root] = min(hooked[root], lowest[local.find(int32(x))])
		}
		ranks.ReduceGhosts(halo, hooked, func(a, b int32) int32 { return min(a, b) })
		hooked = hooked[:len(leaders)]
		changed := func() bool { return ranks.Any(w, !slices.Equal(hooked, leaders)) }
		if !changed() {
			return leaders
		}
		for flat := false; !flat; flat = !changed() { // each vertex skips to its parent's parent
			leaders = hooked
			hooked = ranks.Fetch(w, s.owners, leaders, leaders)
		}
	}
}
