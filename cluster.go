package eigenpair

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/eigenpair/eigenpair/internal/certify"
)

// ClusterOptions are the settings of [Model.Cluster].
type ClusterOptions struct {
	On   Side // as in [ExportOptions]
	Seed uint64
}

// Clustering is a partition of a model's items or groups.
type Clustering struct {
	Clusters         []Cluster `json:"clusters"` // the heaviest first
	WorstConductance float64   `json:"worst_conductance"`
	IDs              []string  `json:"-"`
	Of               []int     `json:"-"` // for each id, an index into Clusters
	Notes            []string  `json:"notes"`
}

// Cluster describes one part.
type Cluster struct {
	Size   int     `json:"size"`
	Weight float64 `json:"weight"`
	// Conductance is the share of the part's pairs that leave it, teleport included.
	Conductance float64 `json:"conductance"`
}

// Cluster divides the graph into exactly n non-empty parts, seeking a small worst
// conductance: it rounds the first n columns, and then moves single items. A model that was
// trained without pairs has no graph, so each item is paired with its nearest.
func (m *Model) Cluster(ctx context.Context, n int, options ClusterOptions) (*Clustering, error) {
	m, err := m.clusterable(ctx, n, options.Seed)
	if err != nil {
		return nil, err
	}
	on, err := m.on(options.On)
	if err != nil {
		return nil, err
	}
	g, err := m.graphOn(on)
	if err != nil {
		return nil, err
	}
	if limit := min(g.Size(), maxClasses); n < 1 || n > limit {
		return nil, badInput("-n is %d; it must be from 1 to %d", n, limit)
	}
	p := certify.Split(g, m.vertexVectors(on), n, options.Seed)
	order, rank := make([]int, n), make([]int, n)
	for part := range order {
		order[part] = part
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.Weights[b], p.Weights[a]) })
	result := &Clustering{WorstConductance: p.Worst(), IDs: slices.Clone(on.ids), Of: make([]int, len(on.ids)), Notes: []string{}}
	for i, part := range order {
		rank[part] = i
		result.Clusters = append(result.Clusters, Cluster{Weight: p.Weights[part], Conductance: p.Conductance[part]})
	}
	for i := range result.Of {
		result.Of[i] = rank[p.Class[m.vertexOf(i)]]
		result.Clusters[result.Of[i]].Size++
	}
	if n > m.info.K {
		result.Notes = append(result.Notes, fmt.Sprintf("the model has %d columns; one with -k %d would give better clusters", m.info.K, n))
	}
	return result, ctx.Err()
}

// clusterable returns a model that has a graph, and eigenfunctions for vectors.
func (m *Model) clusterable(ctx context.Context, n int, seed uint64) (*Model, error) {
	if m.info.Pairs > 0 {
		return m.spectral(), nil
	}
	units := m.units(m.items)
	table := &Table{IDs: m.items.ids, Columns: make([]Column, units.Cols), Values: units.Data}
	return Embed(ctx, table, EmbedOptions{K: max(1, min(n, maxK)), Seed: seed})
}
