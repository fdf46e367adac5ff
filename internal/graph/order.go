package graph

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// window is the number of consecutive rows within which rows are sorted by length.
const window = 1024

// orders returns, for each hop, the order in which to store its rows: community by
// community, so that most of a row's neighbours are still in cache from the rows before.
func (g *Graph) orders(passes int) [][]int32 {
	c := g.oneCommunity() // Regrouped has numbered them so already
	if g.vertices().moved == nil && passes > 0 {
		c = g.findCommunities(passes)
	}
	chain := c.chain(g.hops[0])
	orders := make([][]int32, len(g.hops))
	for i, h := range g.hops {
		orders[i] = make([]int32, len(h.to.weight))
		for x, place := range c.places(nil, h.to, chain) {
			orders[i][place] = int32(x)
		}
		sortWindowsByLength(orders[i], h.rows)
	}
	return orders
}

// places sorts a side's vertices along a chain of the communities: those of all ranks of w,
// or if that is nil, the own ones alone. It returns the place of each own one.
func (c communities) places(w *ranks.World, s *side, chain []int) []int32 {
	own, next := c.of[s][:len(s.weight)], make([]int, c.count)
	for _, community := range own {
		next[chain[community]]++
	}
	sizes, place := ranks.AllGather(w, next), 0
	for link := range next {
		for r := range w.Size() {
			size := sizes[r*c.count+link]
			if r == w.Rank() {
				next[link] = place
			}
			place += size
		}
	}
	places := make([]int32, len(own))
	for x, community := range own {
		places[x] = int32(next[chain[community]])
		next[chain[community]]++
	}
	return places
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
