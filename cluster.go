package eigenpair

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/labels"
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
	// Conductance is the fraction of the part's pairs that leave it, teleport included.
	Conductance float64 `json:"conductance"`
}

// Cluster divides the graph into exactly n non-empty parts, seeking a small worst
// conductance: it rounds the first n columns, and then moves single items. A model that was
// trained without pairs has no graph, so each item is paired with its nearest.
func (m *Model) Cluster(ctx context.Context, n int, options ClusterOptions) (_ *Clustering, err error) {
	defer publish(&err)
	if _, err := m.on(options.On); err != nil {
		return nil, err
	}
	m, err = m.kind.clusterable(ctx, m, n, options.Seed)
	if err != nil {
		return nil, err
	}
	on, _ := m.on(options.On) // it has the same sides
	g, err := m.graphOn(on)
	if err != nil {
		return nil, err
	}
	if limit := min(g.Size(), labels.MaxClasses); n < 1 || n > limit {
		return nil, fault.Errorf("`N` is %d; it must be from 1 to %d", n, limit)
	}
	result := newClustering(on, certify.Split(g, on.VertexVectors(), n, options.Seed))
	if n > m.info.K {
		note := fmt.Sprintf("the model has %d columns; one with `K: %d` would give better clusters", m.info.K, n)
		result.Notes = append(result.Notes, note)
	}
	return result, ctx.Err()
}

// newClustering numbers the parts of a partition from the heaviest.
func newClustering(on *collection, p certify.Partition) *Clustering {
	order := make([]int, len(p.Weights))
	for part := range order {
		order[part] = part
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.Weights[b], p.Weights[a]) })
	result := &Clustering{WorstConductance: p.Worst(), IDs: slices.Clone(on.IDs), Notes: []string{}}
	numbers := make([]int, len(order))
	for number, part := range order {
		numbers[part] = number
		result.Clusters = append(result.Clusters, Cluster{Weight: p.Weights[part], Conductance: p.Conductance[part]})
	}
	for i := range on.IDs {
		number := numbers[p.Class[on.VertexOf(i)]]
		result.Of = append(result.Of, number)
		result.Clusters[number].Size++
	}
	return result
}
