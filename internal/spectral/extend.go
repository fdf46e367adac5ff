package spectral

import (
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
)

// Link ties something new to a row of some matrix of vectors.
type Link struct {
	Position int
	Weight   float64
}

// AddLinks gives each row of the entries its links to the columns that have a position.
func AddLinks(links [][]Link, entries graph.Entries, positions []int) {
	for i, row := range entries.Row {
		if position := positions[entries.Col[i]]; position >= 0 {
			links[row] = append(links[row], Link{position, entries.Weight(i)})
		}
	}
}

// Extension extends an embedding to new items and groups (Nyström).
type Extension struct {
	Spectrum
	Landing
	Teleport    float64
	TotalWeight float64 // of the input's entries
}

// Landing is where teleport leads.
type Landing struct {
	Vertices  int       `json:"vertices"`   // the number of distinct items
	ItemMean  []float64 `json:"item_mean"`  // the plain mean of their vectors
	GroupMean []float64 `json:"group_mean"` // the mean of the groups' vectors by weight; nil for pairs
}

// NewLanding passes over all vectors. Groups may be nil.
func NewLanding(items, groups *Nodes) Landing {
	landing := Landing{Vertices: items.Vertices()}
	landing.ItemMean = weightedSum(items.VertexVectors(), func(int) float64 { return 1 / float64(landing.Vertices) })
	if groups != nil {
		landing.GroupMean = weightedSum(groups.Vectors, func(i int) float64 { return groups.Weights[i] })
	}
	return landing
}

func weightedSum(vectors dense.Matrix, weightOf func(i int) float64) []float64 {
	sum := make([]float64, vectors.Cols)
	for i := range vectors.Rows {
		weight := weightOf(i)
		for j, value := range vectors.Row(i) {
			sum[j] += weight * float64(value)
		}
	}
	return sum
}

// Item returns f = E[neighbour]/λ for a new item. Its neighbour is a linked row of vectors or, by
// teleport, anything. The vectors are those of items in a graph of pairs, and otherwise of groups.
func (e Extension) Item(vectors dense.Matrix, links []Link) []float32 {
	unit, landing := (1-e.Teleport)/(2*e.TotalWeight), e.ItemMean
	if e.GroupMean != nil {
		unit, landing = 2*unit, e.GroupMean
	}
	mean := blend(vectors, links, unit, e.Teleport/float64(e.Vertices), landing)
	vector := make([]float32, len(e.Values))
	for j, value := range e.NonZero() {
		vector[j] = float32(mean[j] / value)
	}
	return vector
}

// Group returns h for a new group: the mean of f over its items and, by teleport, over all items.
func (e Extension) Group(itemVectors dense.Matrix, items []Link) []float32 {
	total := 0.0
	for _, link := range items {
		total += link.Weight
	}
	vector := make([]float32, len(e.Values))
	for j, value := range blend(itemVectors, items, (1-e.Teleport)/total, e.Teleport, e.ItemMean) {
		vector[j] = float32(value)
	}
	return vector
}

// blend returns a weighted mean of the linked rows and of the vector landing. A row weighs unit
// times its link's weight, and landing weighs jump.
func blend(vectors dense.Matrix, links []Link, unit, jump float64, landing []float64) []float64 {
	mean := make([]float64, len(landing))
	total := jump
	for _, link := range links {
		total += unit * link.Weight
		for j, value := range vectors.Row(link.Position) {
			mean[j] += unit * link.Weight * float64(value)
		}
	}
	for j := range mean {
		mean[j] = (mean[j] + jump*landing[j]) / total
	}
	return mean
}
