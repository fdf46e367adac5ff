package eigenpair

import (
	"cmp"
	"slices"
	"sync"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/ident"
)

// Model is an embedding with the graph that it came from, or a trained encoder with the
// features of its samples, and perhaps a probe. It never changes, and its methods may be
// called from many goroutines.
type Model struct {
	info          Info
	items, groups *collection    // groups is nil for pairs, and for tables without noise
	table         *tableModel    // nil unless a table was embedded
	encoder       *encoder       // nil unless the model was trained
	alignment     dense.Matrix   // turns exported vectors; empty if there is none
	probe         *attachedProbe // nil if there is none
	share
	ownKeys []uint64 // set where the model stands for vectors of another

	// The large parts that few calls need are loaded, or built, on first use.
	source func() (*source, error)
	graph  func() (*graph.Graph, error) // on the items, or on a table's distinct rows
}

// source is the input, as far as the ids do not already hold it.
type source struct {
	entries graph.Entries
	cells   []float32 // a table's values
}

// Info describes a model and how it was made. Of a trained model, K is the head's outputs,
// Eigenvalues are their Ritz values, Loss is that after the best linear map, and what
// concerns the solver or a graph that it lacks is meaningless.
type Info struct {
	Kind        Kind    `json:"kind"`
	Items       int     `json:"items"`
	Groups      int     `json:"groups"`
	Pairs       int     `json:"pairs"` // rows of the input; for groups, memberships
	TotalWeight float64 `json:"total_weight"`
	Components  int     `json:"components"` // before teleport

	K           int     `json:"k"`
	Teleport    float64 `json:"teleport"`
	Tolerance   float64 `json:"tolerance"`
	Seed        uint64  `json:"seed"`
	Neighbors   int     `json:"neighbors"` // 0 unless a table's nearest rows were paired
	Standardize bool    `json:"standardize"`
	// Recall is the share of true nearest rows that an approximate search found on a
	// sample. It is not known where the search was exact or there was none.
	Recall    Figure `json:"recall"`
	AlignedOn int    `json:"aligned_on"` // the number of ids that the alignment was fitted on

	Eigenvalues []float64 `json:"eigenvalues"` // descending, from 1
	MaxResidual float64   `json:"max_residual"`
	Loss        float64   `json:"loss"`
	Notes       []string  `json:"notes"` // what the user should know about this embedding

	Probe    *ProbeInfo `json:"probe"`              // nil if the model has none
	Training *Training  `json:"training,omitempty"` // nil unless the model was trained
	Noise    *Noise     `json:"noise,omitempty"`    // nil unless it was embedded with noise
}

// ProbeInfo describes the classifier that a model includes.
type ProbeInfo struct {
	On       Side     `json:"on"`
	Classes  []string `json:"classes"`
	Smoothed bool     `json:"smoothed"` // whether the labels of nearby items count
	// Layer and Ensemble say what the probe of a trained model reads.
	Layer    Layer `json:"layer,omitempty"`
	Ensemble int   `json:"ensemble,omitempty"`
}

// Info describes the model.
func (m *Model) Info() Info {
	info := m.info
	info.Noise = info.Noise.clone()
	info.Eigenvalues, info.Notes = slices.Clone(info.Eigenvalues), slices.Clone(info.Notes)
	if p := m.probe; p != nil {
		info.Probe = &ProbeInfo{On: p.side, Classes: slices.Clone(p.classes), Smoothed: p.classifier.Smooths(), Layer: p.Layer, Ensemble: p.Ensemble}
	}
	if info.Training != nil {
		t := new(*info.Training)
		if info.Training, t.Curve = t, slices.Clone(t.Curve); t.Shape != nil {
			t.Shape = new(*t.Shape)
		}
	}
	return info
}

// A collection is the items, or the groups, of a model.
type collection struct {
	side    Side
	ids     []string
	vectors dense.Matrix // f for items, h for groups; not aligned
	weights []float64    // w or P; equal rows of a table share their vertex's
	index   func() map[string]int32
	landing struct { // the mean vector of a member that teleport lands on
		sync.Once
		mean []float64
	}
}

func newCollection(side Side, ids []string, vectors dense.Matrix, weights []float64) *collection {
	return &collection{side: side, ids: ids, vectors: vectors, weights: weights, index: sync.OnceValue(func() map[string]int32 {
		index := make(map[string]int32, len(ids))
		for i, id := range ids {
			index[id] = int32(i)
		}
		return index
	})}
}

// find returns the position of an id, as given or as the readers would have spelled it.
func (c *collection) find(id string) (position int, known bool) {
	at, known := c.index()[id]
	if !known {
		at, known = c.index()[ident.Clean(id)]
	}
	return int(at), known
}

// on returns one side of the model: by default the messages of text, the rows under noise, or else the items.
func (m *Model) on(side Side) (*collection, error) {
	if m.info.Kind == KindText || m.info.Noise != nil {
		side = cmp.Or(side, SideGroups)
	}
	switch {
	case side == SideItems && m.info.Noise != nil:
		return nil, badInput("under --noise the items are views, which only export and apply take: leave out --on")
	case side == "" || side == SideItems:
		return m.items, nil
	case side != SideGroups:
		return nil, badInput("--on takes items or groups, not %q", side)
	case m.groups == nil:
		return nil, badInput("a model made from %s has no groups: leave out --on", m.info.Kind.phrase())
	}
	return m.groups, nil
}

func (k Kind) phrase() string {
	if k == KindTable {
		return "a table"
	}
	return string(k)
}

// graphOn returns the graph whose vertices a collection's members are.
func (m *Model) graphOn(c *collection) (*graph.Graph, error) {
	g, err := m.graph()
	if err != nil || c.side == SideItems {
		return g, err
	}
	return g.Dual(), nil
}

// vertexOf returns the vertex of the i-th member of a collection. Only equal rows of
// a table share one.
func (m *Model) vertexOf(i int) int {
	if m.table == nil {
		return i
	}
	return int(m.table.vertex[i])
}

// memberAt returns the first member of a collection that has this vertex.
func (m *Model) memberAt(vertex int) int {
	if m.table == nil {
		return vertex
	}
	return int(m.table.firstRow[vertex])
}

// vertexVectors returns a collection's vectors, with one row for each vertex.
func (m *Model) vertexVectors(c *collection) dense.Matrix {
	if m.table == nil || m.info.Noise != nil && c.side == SideItems {
		return c.vectors
	}
	return selectRows(c.vectors, m.table.firstRow)
}

// selectRows returns the listed rows. A list as long as the matrix must be 0, 1, 2, …
func selectRows(matrix dense.Matrix, rows []int32) dense.Matrix {
	if len(rows) == matrix.Rows {
		return matrix
	}
	selected := dense.New(len(rows), matrix.Cols)
	for i, row := range rows {
		copy(selected.Row(i), matrix.Row(int(row)))
	}
	return selected
}

// cellEncoding returns how the model's table becomes points, or nil if it has none.
func (m *Model) cellEncoding() *encoding {
	switch {
	case m.table != nil:
		return &m.table.encoding
	case m.encoder != nil:
		return m.encoder.table
	}
	return nil
}

// vertices returns the number of vertices on the side of the items or, under noise, of the rows.
func (m *Model) vertices() int {
	if m.table != nil {
		return len(m.table.firstRow)
	}
	return m.info.Items
}

// newGraph returns the model's graph, with another teleport if need be.
func (m *Model) newGraph(entries graph.Entries, teleport float64) *graph.Graph {
	switch rows, cols := m.entriesShape(); {
	case m.world != nil && m.info.Groups > 0:
		return graph.SharedGroups(m.world, m.groupOwners, m.itemOwners, entries, teleport)
	case m.world != nil:
		return graph.SharedPairs(m.world, m.itemOwners, entries, teleport)
	case m.info.Groups > 0:
		return graph.Groups(rows, cols, entries, teleport)
	}
	return graph.Pairs(m.vertices(), entries, teleport)
}

// entriesShape returns the numbers of rows and columns that the graph's entries index.
func (m *Model) entriesShape() (rows, cols int) {
	if m.info.Noise != nil {
		return m.vertices(), m.info.Items
	}
	return cmp.Or(m.info.Groups, m.vertices()), m.vertices()
}

// setSource makes the input, and the graph, available through load.
func (m *Model) setSource(load func() (*source, error)) {
	m.source = sync.OnceValues(load)
	m.graph = sync.OnceValues(func() (*graph.Graph, error) {
		if m.info.Pairs == 0 {
			return nil, badInput("a model that was trained without --pairs has no graph")
		}
		source, err := m.source()
		if err != nil {
			return nil, err
		}
		return m.newGraph(source.entries, m.info.Teleport), nil
	})
}

// rank returns the number of columns that are not zero. They come first.
func (m *Model) rank() int {
	rank := 1
	for rank < m.info.K && m.info.Eigenvalues[rank] > m.info.Tolerance {
		rank++
	}
	return rank
}
