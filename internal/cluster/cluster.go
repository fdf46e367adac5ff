// Package cluster divides a graph into the clusters that people would recognise, and describes them.
//
// No one rounding of eigenvectors suits all data. So [Problem.Split] follows a dozen recipes, refines each result
// on the graph, and judges them without labels. [Problem.Choose] chooses the number of clusters too.
package cluster

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	maxSweeps = 8
	// manyParts is the number of parts beyond which only the first few recipes are followed.
	manyParts = 100
	// affordableWork is the cost of a sweep beyond which only the most promising partitions are refined.
	affordableWork = 8_000_000
)

// Problem is a graph with its embedding.
type Problem struct {
	Graph       *Links
	Vectors     dense.Matrix // a row for each vertex; the first column is constant
	Eigenvalues []float64    // of the columns that are not zero
	Seed        uint64
	Progress    func(done, total int64) // may be nil
}

// A recipe is one way to a partition: k-means on a view, into cells that are then merged if they are too many.
type recipe struct {
	view  view
	cells int
}

// basicRecipes is the number of recipes that serve where all would be too slow.
const basicRecipes = 4

// recipes starts with the rounding of Shi and Malik, which aims at a small normalised cut.
func (p Problem) recipes(parts int) []recipe {
	fine := func(cells int) int { return max(parts, min(cells, p.Graph.Size()/4)) }
	some := parts + 1 + parts/3
	return []recipe{
		{view{weights: p.leading(parts, 0).weights, lengths: true}, parts},
		{p.fading(2), parts},
		{p.fading(0.5), parts},
		{p.leading(parts, 1), parts},
		{p.fading(1), parts},
		{p.fading(4), parts},
		{p.bySquares(), parts},
		{p.leading(parts, 0), parts},
		{p.leading(some, 0), parts},
		{p.leading(2*parts+1, 1), parts},
		{p.fading(1), fine(2*parts + 4)},
		{p.fading(2), fine(some)},
	}
}

// Split returns a partition into exactly so many non-empty parts, which is at most the number of vertices.
func (p Problem) Split(ctx context.Context, parts int) (Partition, error) {
	if parts == 1 {
		return measure(p.Graph, p.Graph.Labels(make([]int32, p.Graph.Size()), 1)), nil
	}
	if parts == p.Graph.Islands() {
		return measure(p.Graph, p.Graph.ComponentLabels()), ctx.Err()
	}
	recipes := p.recipes(parts)
	if parts > manyParts {
		recipes = recipes[:basicRecipes]
	}
	refinesAll := p.Graph.Entries()+p.Graph.Size()*parts <= affordableWork
	found := make([]Partition, len(recipes))
	err := p.each(ctx, len(recipes), func(i int) {
		found[i] = p.round(recipes[i], parts, min(5, 1+200/parts), uint64(i))
		if refinesAll {
			found[i] = refine(p.Graph, found[i], maxSweeps)
		}
	})
	if err == nil && !refinesAll {
		err = p.refineBest(ctx, found)
	}
	if err != nil {
		return Partition{}, err
	}
	return judge(found, isEven(p.Graph)), nil
}

// Bytes estimates the memory of Split or, for 0 parts, of Choose.
func (p Problem) Bytes(parts int) float64 {
	const recipes, perVertex, largestTally = 12, 80, 2 << 30
	parts = cmp.Or(parts, triedCounts[len(triedCounts)-1])
	each := perVertex * p.Graph.Size()
	if dual := p.Graph.Dual(); dual != nil {
		each += min(8*dual.Size()*(2*parts+4), largestTally)
	}
	return float64(parallel.Workers(recipes))*float64(each) + recipes*float64(4*p.Graph.Size()+8*parts*parts)
}

// round follows a recipe, with this many starts of k-means.
func (p Problem) round(r recipe, parts, starts int, number uint64) Partition {
	stream := random.NewKey(p.Seed, "clusters").At(number).Stream()
	cells := measure(p.Graph, p.Graph.Labels(r.view.kmeans(p.Vectors, r.cells, starts, stream), r.cells))
	if r.cells == parts {
		return cells
	}
	return measure(p.Graph, merge(refine(p.Graph, cells, 2), parts))
}

// refineBest refines the first partition, which is the judge's fallback, and the two best of the others.
func (p Problem) refineBest(ctx context.Context, found []Partition) error {
	slices.SortStableFunc(found[1:], func(a, b Partition) int { return cmp.Compare(b.score(), a.score()) })
	return p.each(ctx, 3, func(i int) { found[i] = refine(p.Graph, found[i], maxSweeps) })
}

// each runs tasks in parallel until ctx ends, and reports their progress.
func (p Problem) each(ctx context.Context, tasks int, do func(task int)) error {
	var reporting sync.Mutex
	var done int64
	parallel.Each(tasks, func(_, task int) {
		if ctx.Err() != nil {
			return
		}
		do(task)
		reporting.Lock()
		defer reporting.Unlock()
		if done++; p.Progress != nil {
			p.Progress(done, int64(tasks))
		}
	})
	return ctx.Err()
}

// leading returns the view of the first columns, with this weight for the constant one.
func (p Problem) leading(columns int, constant float32) view {
	weights := slices.Repeat([]float32{1}, min(columns, len(p.Eigenvalues)))
	weights[0] = constant
	return view{weights: weights}
}

// fading returns the view whose weights fall in line with the eigenvalues from 1 to nearly 0, raised to a power.
func (p Problem) fading(power float64) view {
	return p.weighted(p.Eigenvalues[len(p.Eigenvalues)-1]*(1-1e-4), power) // so equal eigenvalues weigh alike
}

// bySquares returns the view whose weights are the squared eigenvalues.
func (p Problem) bySquares() view { return p.weighted(0, 2) }

// weighted drops the constant column, and weighs the others by a power of their eigenvalues' height above a floor.
func (p Problem) weighted(floor, power float64) view {
	values := p.Eigenvalues
	weights := make([]float32, len(values))
	for j := 1; j < len(values); j++ {
		weights[j] = float32(math.Pow(max(0, values[j]-floor)/(values[1]-floor), power))
	}
	return view{weights: weights}
}
