package graph

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/parallel"
)

// window is the number of consecutive rows within which rows are sorted by length.
const window = 1024

// orders returns, for each hop, the order in which to store its rows: community by
// community, so that most of a row's neighbours are still in cache from the rows before.
func (g *Graph) orders() [][]int32 {
	c := g.findCommunities()
	ranks, orders := c.ranks(g.hops[0]), make([][]int32, len(g.hops))
	for i, h := range g.hops {
		next := make([]int, c.count+1)
		for _, community := range c.of[h.to] {
			next[ranks[community]+1]++
		}
		for rank := range c.count {
			next[rank+1] += next[rank]
		}
		orders[i] = make([]int32, len(h.to.weight))
		for x, community := range c.of[h.to] {
			orders[i][next[ranks[community]]] = int32(x)
			next[ranks[community]]++
		}
		sortWindowsByLength(orders[i], h.rows())
	}
	return orders
}

// sortWindowsByLength puts rows of like length together, so that slices need little
// padding and their loops end where the processor predicts, but moves no row far.
func sortWindowsByLength(order []int32, m *csr) {
	parallel.For(len(order), window, func(lo, hi int) {
		var next [longRow + 2]int32
		before := slices.Clone(order[lo:hi])
		lengths := make([]int32, len(before))
		for i, x := range before {
			length := m.length(int(x))
			if length > longRow {
				length = min(longRow, parallel.Chunks(length, longRow))
			}
			lengths[i] = int32(length)
			next[length+1]++
		}
		for length := range longRow {
			next[length+1] += next[length]
		}
		for i, x := range before {
			order[lo+int(next[lengths[i]])] = x
			next[lengths[i]]++
		}
	})
}
