package nearest

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
)

// A sample has at least so many rows, and so many neighbours in all, which puts the
// standard error of a recall near 0.003.
const sampledRows, sampledNeighbors = 1000, 5000

// A sample is some random rows with their true neighbours.
type sample struct {
	ids   []int32
	count int
	truth []int32 // count for each id
}

// drawSamples returns two samples that share no row.
func drawSamples(
	ctx context.Context, rows dense.Matrix, count int, stream *rand.Rand,
) (first, second sample, err error) {
	ids := sampleRows(rows.Rows, 2*max(sampledRows, sampledNeighbors/count), stream)
	x := NewIndex(rows)
	query := func(i int) ([]float32, int32) { return x.member(int(ids[i])) }
	truth, err := x.queryEach(ctx, len(ids), count, nil, query)
	if err != nil {
		return sample{}, sample{}, err
	}
	half := len(ids) / 2
	first = sample{ids[:half], count, truth.Index[:half*count]}
	second = sample{ids[half:], count, truth.Index[half*count:]}
	return first, second, nil
}

// recall returns the fraction of the sample's true neighbours that were found.
func (s sample) recall(found Neighbors) float64 {
	hits := 0
	for i, neighbor := range s.truth {
		if slices.Contains(found.Index[int(s.ids[i/s.count])*s.count:][:s.count], neighbor) {
			hits++
		}
	}
	return float64(hits) / float64(len(s.truth))
}

// aims are the recalls to tune for. The first that scans no more than cheapFraction of all
// pairs is taken, or else the last, which is safely above minRecall. Aiming high matters:
// every missed neighbour lies across a border, so a graph of the results would be weak along the borders.
var aims = [...]float64{1, 0.999, 0.99, 0.97}

const cheapFraction = 0.015

// tune returns a reach that meets an aim on the sample, and the fraction of pairs that it scans.
func (p *partition) tune(tuning sample) (reach, scanned float64) {
	var w workspace
	searches := p.searchesFor(tuning.ids, tuning.count)
	for i, s := range searches {
		p.homeCell(s.self).scan(&w, searches[i:i+1])
	}
	// Each true neighbour is found from a certain reach on, so a recall is a quantile of these.
	needed := make([]float64, len(tuning.truth))
	for i, neighbor := range tuning.truth {
		s := searches[i/tuning.count]
		if excess := p.centreDistance(s, neighbor) - p.centreDistance(s, s.self); excess > 0 {
			needed[i] = excess / s.radius()
		}
	}
	slices.Sort(needed)
	for _, aim := range aims {
		// Kept positive, so that a search whose home was too small to fill it visits every cell.
		reach = max(needed[int(aim*float64(len(needed)-1))], math.SmallestNonzeroFloat32)
		scanned = p.scannedFraction(&w, searches, reach)
		if scanned <= cheapFraction {
			break
		}
	}
	return reach, scanned
}

// scannedFraction returns the fraction of the rows that the average search meets, at home and within reach.
func (p *partition) scannedFraction(w *workspace, searches []*search, reach float64) float64 {
	var pairs float64
	for _, s := range searches {
		pairs += float64(p.homeCell(s.self).rows.Rows)
	}
	for cell, visitors := range p.visitors(w, searches, reach) {
		pairs += float64(len(visitors)) * float64(p.cells[cell].rows.Rows)
	}
	return pairs / float64(len(searches)) / float64(p.rows.Rows)
}
