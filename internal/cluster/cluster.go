// Package cluster divides a graph into the clusters that people would recognise, and describes them.
//
// No one rounding of eigenvectors suits all data, so [Problem.Split] tries many, refines each on the
// graph, and keeps the one with the best [Partition.Score]. [Problem.Choose] does so for the number too.
package cluster

import (
	"context"
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
)

// Problem is a graph with its embedding.
type Problem struct {
	Graph       *graph.Graph // without teleport
	Vectors     dense.Matrix // a row for each vertex; the first column is constant
	Eigenvalues []float64    // of the columns that are not zero
	Seed        uint64
	Progress    func(done, total int64) // may be nil
}

// A recipe is one way to a partition: k-means on a view, into cells that are then merged.
type recipe struct {
	view  view
	cells int
}

// Split returns a partition into exactly so many non-empty parts, which is at most the number of vertices.
func (p Problem) Split(ctx context.Context, parts int) (Partition, error) {
	return p.best(ctx, parts, p.recipes(parts))
}

func (p Problem) recipes(parts int) []recipe {
	fine := func(cells int) int { return max(parts, min(cells, p.Graph.Size()/4)) }
	return []recipe{
		{p.leading(parts, 1), parts},
		{p.fading(1), parts},
		{p.fading(1), fine(2*parts + 4)},
		{p.leading(parts, 0), parts},
		{p.leading(parts+1+parts/3, 0), parts},
		{p.leading(2*parts+1, 1), parts},
		{p.fading(2), parts},
		{p.fading(0.5), parts},
	}
}

// best follows each recipe, and returns the partition with the highest score.
func (p Problem) best(ctx context.Context, parts int, recipes []recipe) (Partition, error) {
	found := make([]Partition, len(recipes))
	parallel.Each(len(recipes), func(_, i int) {
		if ctx.Err() != nil {
			return
		}
		r, stream := recipes[i], random.NewKey(p.Seed, "clusters").At(uint64(i)).Stream()
		labels := p.Graph.Labels(r.view.kmeans(p.Vectors, r.cells, 4, stream), r.cells)
		if r.cells > parts {
			labels = merge(refine(p.Graph, labels, 2), parts)
		}
		found[i] = refine(p.Graph, labels, 8)
	})
	if err := ctx.Err(); err != nil {
		return Partition{}, err
	}
	best := found[0]
	for _, other := range found {
		if other.Score() > best.Score() {
			best = other
		}
	}
	return best, nil
}

// leading returns the view of the first columns, with this weight for the constant one.
func (p Problem) leading(columns int, constant float32) view {
	v := make(view, min(columns, len(p.Eigenvalues)))
	for j := range v {
		v[j] = 1
	}
	v[0] = constant
	return v
}

// fading returns the view whose weights fall with the eigenvalues to nearly 0, raised to a power.
func (p Problem) fading(power float64) view {
	values := p.Eigenvalues
	v := make(view, len(values))
	floor := values[len(values)-1] * (1 - 1e-4) // so that equal eigenvalues weigh alike
	for j := 1; j < len(v); j++ {
		v[j] = float32(math.Pow(max(0, values[j]-floor)/(values[1]-floor), power))
	}
	return v
}
