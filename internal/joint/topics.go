package joint

import (
	"context"
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

// The leading topics are found among sketchWidth random directions, after powerSteps products with XᵀX.
const topics, sketchWidth, powerSteps = 64, 80, 5

// findTopics gives the words their vectors and the holders their points. It returns the holders' weighted counts.
func (j *Joint) findTopics(ctx context.Context, p *Problem) (graph.Entries, error) {
	rows := features.FromEntries(p.Counts, p.Items, len(p.Names))
	held := &features.Rows{}
	for _, item := range p.Holders {
		held.Append(rows.Row(int(item)))
	}
	j.scaling = features.Counts(held, p.Names).Scaling
	weighted := j.weigh(held)
	basis, err := leadingDirections(ctx, held.Count(), len(p.Names), weighted, p.Seed)
	if err != nil {
		return weighted, err
	}
	weights := dense.Convert[float64](dense.Wrap(1, len(p.Names), j.scaling.Scale)).Data
	j.Words = spectral.NewNodes(p.Names).With(basis, weights)
	j.points = dense.New(held.Count(), basis.Cols)
	parallel.For(held.Count(), 256, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			j.project(j.points.Row(i), held.Row(i))
		}
	})
	return weighted, nil
}

// weigh returns the TF-IDF weights of some rows of counts.
func (j *Joint) weigh(rows *features.Rows) (weighted graph.Entries) {
	weighted.Row = make([]int32, 0, rows.Entries())
	weighted.Col = make([]int32, 0, rows.Entries())
	weighted.Weights = make([]float32, 0, rows.Entries())
	var scaled features.Row
	for i := range rows.Count() {
		j.scaling.Apply(&scaled, rows.Row(i))
		for at, feature := range scaled.Index {
			const lightest = 1e-20 // so that every feature has some weight
			weighted.Row = append(weighted.Row, int32(i))
			weighted.Col = append(weighted.Col, feature)
			weighted.Weights = append(weighted.Weights, max(scaled.Values[at], lightest))
		}
	}
	return weighted
}

// sumWords adds up the vectors of a row's words by their TF-IDF weights. It also returns the sum of those.
func (j *Joint) sumWords(counts features.Row) (sum []float64, total float64) {
	var scaled features.Row
	j.scaling.Apply(&scaled, counts)
	sum = make([]float64, j.Words.Vectors.Cols)
	for i, feature := range scaled.Index {
		addScaled(sum, float64(scaled.Values[i]), j.Words.Vectors.Row(int(feature)))
		total += float64(scaled.Values[i])
	}
	return sum, total
}

func addScaled(sum []float64, factor float64, x []float32) {
	x = x[:len(sum)]
	for i := range sum {
		sum[i] += factor * float64(x[i])
	}
}

// project sets a point to the topics of a row of counts, at length 1.
func (j *Joint) project(point []float32, counts features.Row) {
	sum, _ := j.sumWords(counts)
	for i, value := range sum {
		point[i] = float32(value)
	}
	normalize(point)
}

// normalize gives a point length 1, unless it is 0.
func normalize(point []float32) {
	squares := 0.0
	for _, value := range point {
		squares += float64(value) * float64(value)
	}
	for i := 0; i < len(point) && squares > 0; i++ {
		point[i] = float32(float64(point[i]) / math.Sqrt(squares))
	}
}

// leadingDirections returns the leading right singular vectors of a sparse X, as columns. It is randomised
// subspace iteration (Halko, Martinsson and Tropp 2011). Every row and column of X must have an entry.
func leadingDirections(ctx context.Context, rows, cols int, x graph.Entries, seed uint64) (dense.Matrix, error) {
	g := graph.Groups(rows, cols, x, 0)
	// times multiplies by X or Xᵀ, up to a constant: the mean over a vertex's entries, times their weight.
	times := func(from *graph.Graph, m dense.Matrix) dense.Matrix {
		product := from.Across(m)
		for i, weight := range from.Dual().Weights() {
			for at := range product.Row(i) {
				product.Row(i)[at] *= float32(weight * float64(rows))
			}
		}
		return product
	}
	directions := dense.New(cols, min(sketchWidth, cols))
	stream := random.NewKey(seed, "topics").Stream()
	for i := range directions.Data {
		directions.Data[i] = float32(stream.NormFloat64())
	}
	for range powerSteps {
		if err := ctx.Err(); err != nil {
			return directions, err
		}
		directions = dense.Orthonormal(times(g.Dual(), dense.Orthonormal(times(g, directions))))
	}
	image := times(g, directions)
	_, axes := dense.SymmetricEigen(dense.SymmetricGram(image, image))
	return dense.Product(directions, dense.Convert[float32](axes.ColRange(0, min(topics, axes.Cols)))), nil
}
