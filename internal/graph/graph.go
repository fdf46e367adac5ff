// Package graph turns pairs and groups into a symmetric distribution W over positive
// pairs, and offers what the solver, the probe and the certificate need of it.
//
// W is never formed. A graph is one hop (pairs) or two (from items to their groups
// and back), and each hop is a joint distribution: a sparse matrix plus the rank-one
// teleport term. Pairs are their own transpose; the two hops of groups are each other's.
package graph

import (
	"sync"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// Entries lists a sparse matrix. Repeated entries add up.
type Entries struct {
	Row, Col []int32
	Weights  []float32 // nil means all 1
}

// Weight returns the weight of entry i.
func (e Entries) Weight(i int) float64 {
	if e.Weights == nil {
		return 1
	}
	return float64(e.Weights[i])
}

// Transposed swaps rows and columns.
func (e Entries) Transposed() Entries { return Entries{e.Col, e.Row, e.Weights} }

func (e Entries) segment(lo, hi int) Entries {
	if e.Weights != nil {
		e.Weights = e.Weights[lo:hi]
	}
	return Entries{e.Row[lo:hi], e.Col[lo:hi], e.Weights}
}

// A side is a set of vertices: the items, or the groups.
type side struct {
	weight  []float64 // sums to 1
	uniform bool      // whether teleport lands on all vertices alike, or by weight

	world  *ranks.World // nil unless the graph is shared; then weight is for the own vertices
	owners ranks.Split
	halo   *ranks.Halo // for the hop that starts here
	moved  []int32     // after Regrouped, the new number of each vertex that this rank had before
}

// landing returns the probability that teleport lands on x.
func (s *side) landing(x int) float64 {
	if s.uniform {
		return 1 / float64(s.owners.Total())
	}
	return s.weight[x]
}

// A hop is the joint distribution, over rows r of to and columns c of from,
//
//	unit·entries[r,c] + teleport·to.landing(r)·from.landing(c)
//
// As a map, it turns a function on from into its conditional mean on to.
type hop struct {
	to, from       *side
	unit, teleport float64
	rows           *csr // the entries
}

// Graph is the distribution W. It is safe for concurrent use.
type Graph struct {
	hops   []*hop // in the order in which they act on a function
	dual   *Graph
	packed func() *packing

	shape      func() Shape
	components func() (count int, sizes []int32)
}

func newGraph(hops ...*hop) *Graph {
	g := &Graph{hops: hops}
	g.packed = sync.OnceValue(func() *packing { return g.pack(g.usualPasses()) })
	g.shape = sync.OnceValue(g.measure)
	g.components = sync.OnceValues(g.findComponents)
	return g
}

// Pairs returns the graph on n items in which an entry adds half its weight to
// W[a,b] and half to W[b,a], and then W ← (1−ε)·W + ε/n², for 0 ≤ ε < 1.
func Pairs(n int, pairs Entries, teleport float64) *Graph {
	return ShardedPairs(nil, ranks.Even(nil, n), pairs, teleport)
}

// Groups returns the graph on the items, W = JᵀP⁻¹J, where J is the entries (a row for
// each group) scaled to sum 1, with row sums P, and then J ← (1−ε)·J + ε·P/items.
func Groups(groups, items int, members Entries, teleport float64) *Graph {
	return ShardedGroups(nil, ranks.Even(nil, groups), ranks.Even(nil, items), members, teleport)
}

func newDuals(up, down *hop) *Graph {
	g, dual := newGraph(up, down), newGraph(down, up)
	g.dual, dual.dual = dual, g
	return g
}

// WithTeleport returns the graph of the same entries with another teleport. It is for the graph on the items.
func (g *Graph) WithTeleport(teleport float64) *Graph {
	items := *g.vertices()
	total := items.weigh(g.hops[len(g.hops)-1].rows, teleport)
	unit := (1 - teleport) / total
	other := newGraph(&hop{&items, &items, unit, teleport, g.hops[0].rows})
	if g.dual != nil {
		groups := g.hops[0].to
		up := &hop{groups, &items, unit, teleport, g.hops[0].rows}
		other = newDuals(up, &hop{&items, groups, unit, teleport, g.hops[1].rows})
	}
	shape := g.Shape()
	count, sizes := g.Components()
	other.shape = func() Shape { return shape }
	other.components = func() (int, []int32) { return count, sizes }
	return other
}

// weigh sets the weights of a side from the rows that lead to it. It returns the sum of all ranks' entries.
func (s *side) weigh(rows *csr, teleport float64) (total float64) {
	s.weight = dense.Allocate[float64](rows.size())
	for x := range s.weight {
		s.weight[x] = rows.sum(x)
		total += s.weight[x]
	}
	total = ranks.Total(s.world, total)
	landed := teleport / float64(s.owners.Total())
	for x, degree := range s.weight {
		s.weight[x] = (1-teleport)*degree/total + landed
	}
	return total
}

func (g *Graph) vertices() *side { return g.hops[0].from }

// Size returns the number of vertices: of a shared graph, the own ones.
func (g *Graph) Size() int { return len(g.vertices().weight) }

// Weights returns w, the row sums of W. The caller must not change them.
func (g *Graph) Weights() []float64 { return g.vertices().weight }

// Dual returns the graph on the other side of a graph of groups, which has the same
// non-zero eigenvalues. It returns nil for pairs.
func (g *Graph) Dual() *Graph { return g.dual }

// LowestEigenvalue returns where the spectrum of Ā = D^-½ W D^-½ usually ends. For pairs
// it is no bound: teleport hardly touches a heavy bipartite part, which can come near −1.
// The solver then meets that eigenvalue, and widens its interval.
func (g *Graph) LowestEigenvalue() float64 {
	if g.dual != nil {
		return 0 // Ā = BᵀB
	}
	return g.hops[0].teleport - 1
}
