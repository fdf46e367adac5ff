package graph

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/multilevel"
)

const (
	// maxTeleportPerGap bounds the teleport that the multilevel method takes. With more, the leading eigenvectors
	// gather round vertices of high degree, and are no longer smooth.
	maxTeleportPerGap = 500
	// leastAreaPerColumn is the Length² for each column from which it beats filters, whose degree grows as the root.
	leastAreaPerColumn = 40
	// maxFilteredLength is the Length up to which filters in float32 tell the leading eigenvalues apart.
	maxFilteredLength = 1000
)

// TooLongForRanks reports whether ranks share a graph whose leading eigenvectors only the multilevel method resolves.
func (g *Graph) TooLongForRanks() bool {
	return g.World() != nil && g.Shape().Length > maxFilteredLength && g.isSmooth()
}

// isSmooth reports whether the leading eigenvectors vary slowly along the graph.
func (g *Graph) isSmooth() bool {
	return g.Shape().Long && g.hops[0].teleport <= maxTeleportPerGap*g.Shape().Gap()
}

// SuitsMultilevel reports whether that method is likely the faster for so many eigenvectors. It needs one process.
func (g *Graph) SuitsMultilevel(wanted int) bool {
	if g.World() != nil || !multilevel.Suits(g.Size(), wanted) {
		return false
	}
	for _, h := range g.hops {
		if slices.Min(h.to.weight) < 2*multilevel.LeastMass {
			return false
		}
	}
	length := g.Shape().Length
	return g.isSmooth() && length*length >= leastAreaPerColumn*(wanted+4)
}

// Laplacian returns the graph as the multilevel method takes it, and the number that each vertex has there.
// Groups become a bipartite graph, with the vertices of both sides. Its eigenvalues μ are 1 − √λ.
func (g *Graph) Laplacian() (multilevel.Graph, []int32) {
	b := g.bothSides()
	order, numbers := b.breadthFirst()
	share := 1 / float64(len(g.hops)) // of the mass and the links, that one side has
	laplacian := multilevel.Graph{Mass: make([]float32, len(order)), Gap: g.Shape().Gap() * share * share}
	for i, vertex := range order {
		side, x := b.locate(vertex)
		laplacian.Mass[i] = float32(share * side.to.weight[x])
	}
	laplacian.Links = func(i int, links *multilevel.Sum) {
		side, x := b.locate(order[i])
		m, unit, others := side.sorted, share*side.unit, numbers[side.firstColumn:]
		for e := m.start[x]; e < m.start[x+1]; e++ {
			value := unit
			if m.value != nil {
				value *= float64(m.value[e])
			}
			if other := others[m.column[e]]; int(other) != i {
				links.Add(other, value)
			}
		}
	}
	teleport := g.hops[0].teleport
	if teleport == 0 {
		components, _ := g.Components()
		laplacian.Zeros = components - 1
		return laplacian, numbers[:g.Size()]
	}
	// Each side has a ground, on which teleport from the other side lands.
	laplacian.Landing = dense.New(len(order), len(b))
	for i, vertex := range order {
		side, x := b.locate(vertex)
		laplacian.Landing.Set(i, side.index, float32(side.to.landing(x)))
	}
	laplacian.Teleport = func(i int) (int, float64) {
		side, x := b.locate(order[i])
		return len(b) - 1 - side.index, share * teleport * side.to.landing(x)
	}
	return laplacian, numbers[:g.Size()]
}

// bothSides numbers a graph's own vertices, and then those of its dual. It has the hop that leads to each side.
type bothSides []numberedHop

type numberedHop struct {
	*hop
	sorted                       *csr
	index, firstRow, firstColumn int
}

func (g *Graph) bothSides() bothSides {
	if g.dual == nil {
		return bothSides{{hop: g.hops[0], sorted: g.hops[0].rows}}
	}
	return bothSides{
		{hop: g.hops[1], sorted: g.hops[1].rows, firstColumn: g.Size()},
		{hop: g.hops[0], sorted: g.hops[0].rows, index: 1, firstRow: g.Size()},
	}
}

func (b bothSides) size() int { return b[len(b)-1].firstRow + b[len(b)-1].sorted.size() }

// locate returns the hop that has a vertex's row, and that row.
func (b bothSides) locate(vertex int32) (*numberedHop, int) {
	if last := &b[len(b)-1]; int(vertex) >= last.firstRow {
		return last, int(vertex) - last.firstRow
	}
	return &b[0], int(vertex)
}

// breadthFirst returns the vertices in the order of a search, which keeps neighbours near each other,
// and the place of each in that order.
func (b bothSides) breadthFirst() (order, places []int32) {
	count := b.size()
	order, places = make([]int32, 0, count), make([]int32, count)
	seen := make([]bool, count)
	for start := range count {
		if seen[start] {
			continue
		}
		seen[start] = true
		order = append(order, int32(start))
		for next := len(order) - 1; next < len(order); next++ {
			places[order[next]] = int32(next)
			side, x := b.locate(order[next])
			for _, column := range side.sorted.columns(x) {
				if other := int(column) + side.firstColumn; !seen[other] {
					seen[other] = true
					order = append(order, int32(other))
				}
			}
		}
	}
	return order, places
}
