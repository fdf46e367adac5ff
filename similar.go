package eigenpair

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/nearest"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// ExportOptions are the settings of [Model.Export].
type ExportOptions struct {
	// On is by default the messages of a model of text, the rows under noise, and otherwise the items.
	On Side
	// Unit asks for the vectors that [Model.Similar] compares, in place of the minimiser.
	Unit bool
}

// Export returns a copy of the model's vectors, in order of first appearance.
func (m *Model) Export(options ExportOptions) (*Vectors, error) {
	c, err := m.onOrViews(options.On)
	if err != nil {
		return nil, err
	}
	var vectors dense.Matrix
	if options.Unit {
		vectors = m.units(c)
	} else {
		vectors = c.vectors.Clone()
	}
	vectors = m.aligned(vectors)
	return &Vectors{IDs: slices.Clone(c.ids), K: vectors.Cols, Values: vectors.Data}, nil
}

// makeUnit prepares rows for cosines. It drops the constant column, which would make
// every popular item resemble every other, weights column i by (λ_i/λ_2)², so that the
// noisier columns count less, and scales each row to length 1. A row that has nothing
// else but rounding keeps the constant alone.
func (m *Model) makeUnit(vectors dense.Matrix) {
	const rounding = 1e-6
	weights := make([]float64, m.info.K)
	for j, rank := 1, m.rank(); j < rank; j++ {
		ratio := m.info.Eigenvalues[j] / m.info.Eigenvalues[1]
		weights[j] = ratio * ratio
	}
	parallel.For(vectors.Rows, rowChunk, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			row, square := vectors.Row(i), 0.0
			for j, value := range row {
				weighted := weights[j] * float64(value)
				square += weighted * weighted
			}
			length := math.Sqrt(square)
			if length < rounding {
				clear(row[1:])
				continue
			}
			for j, value := range row {
				row[j] = float32(weights[j] * float64(value) / length)
			}
		}
	})
}

// units returns the rows that Similar compares. In a model of groups, the direction d of a
// member that was seen n times is tilted towards the constant, to (1, √n·d)/√(1+n). So the
// words of one message, which all have its direction, do not crowd out a common word's
// real neighbours. Pairs and tables gain nothing by that.
func (m *Model) units(c *collection) dense.Matrix {
	if m.encoder != nil {
		m = m.spectral()
		c = m.items
	}
	units := c.vectors.Clone()
	m.makeUnit(units)
	if m.groups == nil || m.info.Noise != nil {
		return units
	}
	for i, share := range c.weights {
		if c == m.items {
			share = (share - m.info.Teleport/float64(m.info.Items)) / (1 - m.info.Teleport)
		}
		if row, seen := units.Row(i), max(1, share*float64(m.info.Pairs)); row[0] == 0 {
			row[0] = float32(1 / math.Sqrt(1+seen))
			for j, scale := 1, float32(math.Sqrt(seen/(1+seen))); j < len(row); j++ {
				row[j] *= scale
			}
		}
	}
	return units
}

// SimilarOptions are the settings of [Model.Similar].
type SimilarOptions struct {
	N        int  // neighbours for each id; the default is 10
	On       Side // as in [ExportOptions]
	Progress Progress
}

// Neighbors lists what is most like an id, the nearest first.
type Neighbors struct {
	ID        string     `json:"id"`
	Neighbors []Neighbor `json:"neighbors"`
}

// Neighbor is an id with its cosine similarity, from −1 to 1.
type Neighbor struct {
	ID    string  `json:"id"`
	Score float32 `json:"score"`
}

// Similar returns the exact nearest neighbours of the given ids, or of all if ids is nil.
// Each call passes over the whole embedding, so ask for many ids at once.
func (m *Model) Similar(ctx context.Context, ids []string, options SimilarOptions) ([]Neighbors, error) {
	c, err := m.on(options.On)
	if err != nil {
		return nil, err
	}
	if options.N < 0 {
		return nil, badInput("-n is %d; it must be at least 1", options.N)
	}
	if options.N == 0 {
		options.N = defaultNeighbors
	}
	if ids == nil {
		ids = c.ids
	}
	count := min(options.N, len(c.ids)-1)
	if err := checkMemory("listing these neighbours", 40*float64(count)*float64(len(ids))); err != nil {
		return nil, err
	}
	units := m.units(c)
	asked, queries := make([]int, len(ids)), dense.New(len(ids), units.Cols)
	for i, id := range ids {
		var known bool
		if asked[i], known = c.find(id); !known {
			return nil, m.unknownID(c, id)
		}
		copy(queries.Row(i), units.Row(asked[i]))
	}
	found, err := nearest.NewIndex(units).QueryAll(ctx, queries, count+1, options.Progress.of("finding neighbours"))
	if err != nil {
		return nil, err
	}
	lists := make([]Neighbors, len(ids))
	for i, self := range asked {
		lists[i] = Neighbors{ID: c.ids[self], Neighbors: make([]Neighbor, 0, count)}
		for at := i * found.Count; len(lists[i].Neighbors) < count; at++ {
			if other := int(found.Index[at]); other != self {
				lists[i].Neighbors = append(lists[i].Neighbors, Neighbor{c.ids[other], max(-1, 1-found.Distance[at]/2)})
			}
		}
	}
	return lists, nil
}

func (m *Model) unknownID(c *collection, id string) error {
	if other := m.opposite(c); other != nil && m.info.Noise == nil {
		if _, known := other.find(id); known {
			return badInput("%q is among the model's %s, not its %s: add --on %[2]s", id, other.side, c.side)
		}
	}
	lower := strings.ToLower(id)
	if alike := slices.DeleteFunc(slices.Clone(c.ids), func(known string) bool { return !strings.Contains(strings.ToLower(known), lower) }); len(alike) > 0 {
		slices.SortStableFunc(alike, func(a, b string) int { return len(a) - len(b) })
		return badInput("%q is not among the model's %s; did you mean %s?", id, c.side, examples(alike))
	}
	return badInput("%q is not among the model's %s, which are %s", id, c.side, examples(c.ids))
}

// opposite returns the other side of a model of groups, or nil.
func (m *Model) opposite(c *collection) *collection {
	if c == m.items {
		return m.groups
	}
	return m.items
}
