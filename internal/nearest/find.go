package nearest

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	maxExactRows = 100_000
	minRecall    = 0.95
	// tunedRecall is what the reach is tuned for: above minRecall by several times the
	// sampling error.
	tunedRecall = 0.97
	// maxScanned is the share of all pairs beyond which an exact search is about as fast.
	maxScanned = 0.4
	// A sample has at least so many rows, and so many neighbours in all.
	sampledRows, sampledNeighbors = 1000, 5000
)

// Find is Exact for up to 100,000 rows. Beyond that it searches approximately, and
// returns the recall: the share of true neighbours found, on a sample of rows that played
// no part in tuning. If that would be under 0.95, or little time would be saved, it is
// exact after all. The recall of an exact search is NaN.
func Find(ctx context.Context, rows dense.Matrix, count int, seed uint64, progress func(done, total int64)) (found Neighbors, recall float64, err error) {
	if rows.Rows > maxExactRows && count > 0 && count < rows.Rows {
		found, recall, err = approximate(ctx, rows, count, seed, progress)
		if err != nil || recall >= minRecall {
			return found, recall, err
		}
	}
	found, err = Exact(ctx, rows, count, progress)
	return found, math.NaN(), err
}

// approximate searches a partition with a tuned reach, for 0 < count < rows.Rows.
// If that is not worth doing it finds nothing, with a recall of 0.
func approximate(ctx context.Context, rows dense.Matrix, count int, seed uint64, progress func(done, total int64)) (found Neighbors, recall float64, err error) {
	stream := random.NewKey(seed, "nearest rows").Stream()
	tuning, testing, err := drawSamples(ctx, rows, count, stream)
	if err != nil {
		return Neighbors{}, 0, err
	}
	p, err := newPartition(ctx, rows, count, stream)
	if err != nil {
		return Neighbors{}, 0, err
	}
	reach, scanned := p.tune(tuning)
	if scanned > maxScanned {
		return Neighbors{}, 0, nil
	}
	if found, err = p.search(ctx, count, reach, progress); err != nil {
		return Neighbors{}, 0, err
	}
	return found, testing.recall(found), nil
}

// A sample is some random rows with their true neighbours.
type sample struct {
	ids   []int32
	count int
	truth []int32 // count for each id
}

// drawSamples returns two samples that share no row.
func drawSamples(ctx context.Context, rows dense.Matrix, count int, stream *rand.Rand) (first, second sample, err error) {
	ids := sampleRows(rows.Rows, 2*max(sampledRows, sampledNeighbors/count), stream)
	x := NewIndex(rows)
	truth, err := x.queryEach(ctx, len(ids), count, nil, func(i int) ([]float32, int32) { return x.member(int(ids[i])) })
	if err != nil {
		return sample{}, sample{}, err
	}
	half := len(ids) / 2
	return sample{ids[:half], count, truth.Index[:half*count]}, sample{ids[half:], count, truth.Index[half*count:]}, nil
}

// recall returns the share of the sample's true neighbours that were found.
func (s sample) recall(found Neighbors) float64 {
	hits := 0
	for i, neighbor := range s.truth {
		if slices.Contains(found.Index[int(s.ids[i/s.count])*s.count:][:s.count], neighbor) {
			hits++
		}
	}
	return float64(hits) / float64(len(s.truth))
}

// tune returns the least reach that has tunedRecall on the sample, and the share of pairs
// that it scans. Each true neighbour is found from a certain reach on, so this is a quantile.
func (p *partition) tune(tuning sample) (reach, scanned float64) {
	var w workspace
	searches := p.searchesFor(tuning.ids, tuning.count)
	for i, s := range searches {
		p.cells[p.home[s.self]].scan(&w, searches[i:i+1])
		scanned += float64(len(p.cells[p.home[s.self]].ids))
	}
	needed := make([]float64, len(tuning.truth))
	for i, neighbor := range tuning.truth {
		s := searches[i/tuning.count]
		if excess := p.centreDistance(s, neighbor) - p.centreDistance(s, s.self); excess > 0 {
			needed[i] = excess / s.radius()
		}
	}
	slices.Sort(needed)
	// Kept positive, so that a search whose home was too small to fill it visits every cell.
	reach = max(needed[int(tunedRecall*float64(len(needed)))], math.SmallestNonzeroFloat32)

	for cell, visitors := range p.visitors(&w, searches, reach) {
		scanned += float64(len(visitors)) * float64(len(p.cells[cell].ids))
	}
	return reach, scanned / float64(len(searches)) / float64(p.rows.Rows)
}
