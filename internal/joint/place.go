package joint

import (
	"context"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

// New is an item to be placed. It has pairs, features or both.
type New struct {
	Pairs    []spectral.Link // to known items, with the input's weights
	Features features.Row    // before scaling
	Cells    []float32       // its row of a table, or nil
	Unknown  float32         // how many of its words the model lacks, as a share
	nearest  []int32
}

// IsPlaceable reports whether the item touches anything known.
func (n *New) IsPlaceable() bool { return len(n.Pairs) > 0 || n.hasFeatures() }

func (n *New) hasFeatures() bool { return n.Cells != nil || len(n.Features.Index) > 0 }

// Prepare finds the nearest holders of the items that have features, if the graph is made of those.
func (j *Joint) Prepare(ctx context.Context, items []New, progress func(done, total int64)) error {
	var searching []*New
	for i := range items {
		if j.Neighbors > 0 && items[i].hasFeatures() {
			searching = append(searching, &items[i])
		}
	}
	if searching == nil {
		return nil
	}
	points := dense.New(len(searching), j.points.Cols)
	parallel.For(len(searching), 256, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			if j.Encoding != nil {
				copy(points.Row(i), j.Encoding.Encode(searching[i].Cells).Data)
			} else {
				j.project(points.Row(i), searching[i].Features)
			}
			if j.Smoothed {
				j.smoothNew(points.Row(i), searching[i].Pairs)
			}
		}
	})
	found, err := j.index().QueryAll(ctx, points, j.Neighbors, progress)
	if err != nil {
		return err
	}
	for i, item := range searching {
		item.nearest = found.Index[i*found.Count:][:found.Count]
	}
	return nil
}

// smoothNew moves a new item's point halfway to the mean of its partners'.
func (j *Joint) smoothNew(point []float32, pairs []spectral.Link) {
	sum, total := make([]float64, len(point)), 0.0
	for _, pair := range pairs {
		if row, holds := j.rowOf()[pair.Position]; holds {
			addScaled(sum, pair.Weight, j.points.Row(row))
			total += pair.Weight
		}
	}
	if total == 0 {
		return
	}
	mean := make([]float32, len(sum))
	for i := range sum {
		mean[i] = float32(sum[i] / total)
	}
	j.moveHalfway(point, mean, 1)
}

// Place returns the vector of a prepared item, given the known items' vectors.
func (j *Joint) Place(e spectral.Extension, vectors dense.Matrix, item *New) []float32 {
	if j.Neighbors == 0 {
		return j.placeInGroups(e, vectors, item)
	}
	var links []spectral.Link
	for _, pair := range item.Pairs {
		links = append(links, spectral.Link{Position: pair.Position, Weight: j.PairFactor * pair.Weight})
	}
	weight := 2.0             // a known item is also among the nearest of as many others, on average
	if len(item.Pairs) == 0 { // however little the nearest weigh in the graph, they are all that this item has
		weight = max(weight, j.Total/float64(e.Vertices*j.Neighbors))
	}
	for _, near := range item.nearest {
		links = append(links, spectral.Link{Position: int(j.holders[near]), Weight: weight})
	}
	e.TotalWeight = j.Total
	return e.Item(vectors, links)
}

// The rows of the gains.
const fromFeatures, fromPairs = 0, 1

// placeInGroups solves λ·w·f = Σ weight·(a group's mean vector) for the item's f, which is itself half of
// the mean of each of its pairs. That is exact for a known item. An item with only one of the two
// parts gets that part's mean times its gains: otherwise the columns that the other part explains would fade.
func (j *Joint) placeInGroups(e spectral.Extension, vectors dense.Matrix, item *New) []float32 {
	words, wordWeight := j.sumWords(item.Features)
	partners, pairWeight := make([]float64, vectors.Cols), 0.0
	for _, pair := range item.Pairs {
		addScaled(partners, j.PairFactor*pair.Weight, vectors.Row(pair.Position))
		pairWeight += j.PairFactor * pair.Weight
	}
	stays := 1 - e.Teleport
	degree := wordWeight + pairWeight + e.Teleport/stays*j.Total/float64(e.Vertices)
	vector := make([]float32, vectors.Cols)
	for c, value := range e.NonZero() {
		switch {
		case pairWeight == 0:
			vector[c] = j.gains.At(fromFeatures, c) * float32(words[c]/wordWeight)
		case wordWeight == 0:
			vector[c] = j.gains.At(fromPairs, c) * float32(partners[c]/pairWeight)
		default:
			const mostOwn = 0.75 // of λ·w, beyond which the item would have had a column of its own
			others := words[c] + stays*partners[c]/2 + e.Teleport*pairWeight*e.ItemMean[c]
			vector[c] = float32(others / (value*degree - min(stays*pairWeight/2, mostOwn*value*degree)))
		}
	}
	vector[0] = 1
	return vector
}

// Solved returns the joint for the items whose vectors were found on its graph.
//
// For groups, each word gets the mean of its items' vectors. The gain of a column is the least-squares factor
// from the mean over an item's words, or over its partners, to its own vector.
func (j *Joint) Solved(items *spectral.Nodes, pairs graph.Entries, d *Data, teleport float64) *Joint {
	if j.Neighbors > 0 {
		return j
	}
	solved, vectors := *j, items.Vectors
	rows := features.FromEntries(d.Counts, vectors.Rows, j.Width())
	withoutPairs := graph.Groups(j.Width(), vectors.Rows, j.weigh(rows).Transposed(), teleport)
	solved.Words = j.Words.With(withoutPairs.Across(vectors), j.Words.Weights)
	means := dense.New(vectors.Rows, vectors.Cols)
	parallel.For(means.Rows, 256, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			sum, total := solved.sumWords(rows.Row(i))
			for c := 0; c < len(sum) && total > 0; c++ {
				means.Set(i, c, float32(sum[c]/total))
			}
		}
	})
	solved.gains = dense.New(2, vectors.Cols)
	fitGains(solved.gains.Row(fromFeatures), means, vectors, items.Weights)
	PairsAlone(vectors.Rows, pairs).Walk(means, vectors)
	for _, item := range unpaired(vectors.Rows, pairs) {
		clear(means.Row(int(item)))
	}
	fitGains(solved.gains.Row(fromPairs), means, vectors, items.Weights)
	return &solved
}

func fitGains(gains []float32, means, vectors dense.Matrix, weights []float64) {
	products, squares := make([]float64, len(gains)), make([]float64, len(gains))
	for i, weight := range weights {
		for c, mean := range means.Row(i) {
			products[c] += weight * float64(mean) * float64(vectors.At(i, c))
			squares[c] += weight * float64(mean) * float64(mean)
		}
	}
	const rounding = 1e-12
	for c := range gains {
		gains[c] = float32(products[c] / (squares[c] + rounding))
	}
}
