// Package spectral turns a graph into the minimiser of the spectral contrastive loss, and extends
// that to new things.
//
// A graph has items and perhaps groups, each a [Nodes]. [Solve] finds their vectors, an [Extension]
// places new ones, and [Align] turns vectors to match an earlier model's.
package spectral

import (
	"math/rand/v2"
	"sync"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/equal"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// rowChunk is the number of rows in one task of a pass over vectors.
const rowChunk = 2048

// Nodes is the items, or the groups, of a model. Under MPI it holds the rank's shard of them.
// It does not change once it has vectors.
type Nodes struct {
	IDs     []string
	Vectors dense.Matrix   // f for items, h for groups; not aligned
	Weights []float64      // w for items, P for groups; equal rows divide their vertex's
	Repeats *equal.Repeats // nil if each node is a vertex of its own
	World   *ranks.World

	owners ranks.Split // nil on one process
	index  func() *index
}

// NewNodes returns nodes that have only their ids.
func NewNodes(ids []string) *Nodes {
	return &Nodes{IDs: ids, index: sync.OnceValue(func() *index {
		index, _ := newIndex(ids)
		return index
	})}
}

// NewShard is NewNodes for a rank, which has the ids that it owns.
func NewShard(w *ranks.World, owners ranks.Split, ids []string) *Nodes {
	n := NewNodes(ids)
	n.World = w
	n.owners = owners
	return n
}

// With returns the same nodes with other vectors and weights.
func (n *Nodes) With(vectors dense.Matrix, weights []float64) *Nodes {
	other := *n
	other.Vectors = vectors
	other.Weights = weights
	return &other
}

// Select returns the nodes at some positions, with their vectors and weights.
func (n *Nodes) Select(positions []int32) *Nodes {
	ids := make([]string, len(positions))
	weights := make([]float64, len(positions))
	for i, position := range positions {
		ids[i] = n.IDs[position]
		weights[i] = n.Weights[position]
	}
	return NewNodes(ids).With(n.Vectors.SelectRows(positions), weights)
}

// Owners says which nodes each rank has.
func (n *Nodes) Owners() ranks.Split {
	if n.owners == nil {
		return ranks.Even(nil, len(n.IDs))
	}
	return n.owners
}

// Count returns the number of nodes on all ranks.
func (n *Nodes) Count() int {
	if n.owners == nil {
		return len(n.IDs)
	}
	return n.owners.Total()
}

// Vertices returns the number of distinct nodes on all ranks.
func (n *Nodes) Vertices() int { return n.Count() - n.Repeats.Count() }

// VertexOf returns the vertex of the node at a position.
func (n *Nodes) VertexOf(position int) int {
	if n.Repeats == nil {
		return position
	}
	return int(n.Repeats.Vertex[position])
}

// FirstAt returns the position of the first node that has a vertex.
func (n *Nodes) FirstAt(vertex int) int {
	if n.Repeats == nil {
		return vertex
	}
	return int(n.Repeats.FirstRow[vertex])
}

// DrawAt returns, for each vertex, the position of one of its nodes at random.
func (n *Nodes) DrawAt(vertices []int, stream *rand.Rand) []int {
	if n.Repeats == nil {
		return vertices
	}
	rows := make([][]int, n.Vertices())
	for row, x := range n.Repeats.Vertex {
		rows[x] = append(rows[x], row)
	}
	positions := make([]int, len(vertices))
	for i, x := range vertices {
		positions[i] = rows[x][stream.IntN(len(rows[x]))]
	}
	return positions
}

// VertexVectors returns one vector for each vertex. It may share memory with Vectors.
func (n *Nodes) VertexVectors() dense.Matrix { return n.Repeats.Distinct(n.Vectors) }

// Find returns the position of an id, as given or as the readers would have spelled it.
func (n *Nodes) Find(id string) (position int, known bool) {
	at := *n.index().slot(id)
	if at == 0 {
		at = *n.index().slot(ident.Clean(id))
	}
	return int(max(0, at-1)), at != 0
}

// Positions returns the position of each id, or −1. It also returns the indices of the unknown ids.
func (n *Nodes) Positions(ids []string) (positions, unknown []int) {
	positions = make([]int, len(ids))
	for i, id := range ids {
		position, known := n.Find(id)
		if !known {
			position = -1
			unknown = append(unknown, i)
		}
		positions[i] = position
	}
	return positions, unknown
}

// IDsAt returns the ids at some positions among the nodes of all ranks.
func (n *Nodes) IDsAt(positions []int) []string {
	lo, hi := n.Owners().Own(n.World)
	own := map[int]string{}
	for i, position := range positions {
		if lo <= position && position < hi {
			own[i] = n.IDs[position-lo]
		}
	}
	ids := make([]string, len(positions))
	for _, found := range ranks.Collect(n.World, own) {
		for i, id := range found {
			ids[i] = id
		}
	}
	return ids
}

// NewGraph returns the graph on the items. Its entries join two items or, unless groups is nil, a
// group and an item.
func NewGraph(items, groups *Nodes, entries graph.Entries, teleport float64) *graph.Graph {
	switch w := items.World; {
	case w != nil && groups != nil:
		return graph.ShardedGroups(w, groups.owners, items.owners, entries, teleport)
	case w != nil:
		return graph.ShardedPairs(w, items.owners, entries, teleport)
	case groups != nil:
		return graph.Groups(groups.Vertices(), items.Vertices(), entries, teleport)
	}
	return graph.Pairs(items.Vertices(), entries, teleport)
}
