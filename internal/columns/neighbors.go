package columns

import (
	"context"
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/equal"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/nearest"
)

// PairNearest joins each distinct point to its nearest others, the very nearest first. A pair weighs
// as much as the point has copies. The recall is NaN unless the search was approximate.
func PairNearest(ctx context.Context, points dense.Matrix, repeats *equal.Repeats, neighbors int, seed uint64,
	progress func(done, total int64)) (pairs graph.Entries, recall float64, err error) {
	if len(repeats.FirstRow) == 1 {
		return graph.Entries{Row: []int32{0}, Col: []int32{0}}, math.NaN(), nil
	}
	found, recall, err := nearest.Find(ctx, repeats.Distinct(points), neighbors, seed, progress)
	if err != nil {
		return pairs, 0, err
	}
	pairs.Row = make([]int32, 0, len(found.Index))
	pairs.Col = found.Index
	pairs.Weights = make([]float32, 0, len(found.Index))
	for x, copies := range repeats.Copies() {
		for range found.Count {
			pairs.Row = append(pairs.Row, int32(x))
			pairs.Weights = append(pairs.Weights, float32(copies))
		}
	}
	return pairs, recall, nil
}
