package posterior

import (
	"context"
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	// grain is the least mass that a posterior stores as it is.
	grain = 1.0 / 256
	// MaxEntries is the most points that a stored posterior has: one for each grain, one
	// for the remainder and the view's own.
	MaxEntries = int(1/grain) + 2
)

// A Sample is some views of each row, with their posteriors.
type Sample struct {
	// Entries has p(i|x) in row i and column x. The views of a row are consecutive columns.
	graph.Entries
	// Dropped and Thinned are the mean fractions of a posterior that were left out as
	// negligible, and that are stood in for by a random few of their points.
	Dropped, Thinned float64
	// DensityRatio is the largest p(x,x')/(p(x)·p(x')) among the views, before thinning.
	DensityRatio float64
}

// Floor estimates the largest eigenvalue that thinning alone gives a sample with so many
// views of each row. Its errors form a random matrix with a squared length of up to
// thinned·grain in each column, and this is the edge of their Marchenko–Pastur law.
func Floor(thinned float64, views int) float64 {
	edge := 1 + 1/math.Sqrt(float64(views))
	return thinned * grain * edge * edge
}

// Draw samples views of each row. With n rows of d columns it costs views·n²·d multiplications.
func (m *Mixture) Draw(ctx context.Context, views int, key random.Key, progress Progress) (*Sample, error) {
	count := views * len(m.rows)
	blocks := make([]Sample, parallel.Chunks(count, blockViews))
	err := m.eachPosterior(ctx, count, progress, func(view int, scaled []float64) int32 {
		own := m.rows[view/views]
		m.writeView(scaled, m.points.Row(int(own)), key.At(uint64(view)).At(0))
		return own
	}, func(view int, p *posterior) {
		block := &blocks[view/blockViews]
		block.DensityRatio = max(block.DensityRatio, m.selfRatio(p))
		block.add(int32(view), m.rows[view/views], p, key.At(uint64(view)).At(1))
	})
	if err != nil {
		return nil, err
	}
	size := 0
	for _, block := range blocks {
		size += len(block.Row)
	}
	s := &Sample{Entries: graph.Entries{
		Row:     make([]int32, 0, size),
		Col:     make([]int32, 0, size),
		Weights: make([]float32, 0, size),
	}}
	for _, block := range blocks {
		s.Row = append(s.Row, block.Row...)
		s.Col = append(s.Col, block.Col...)
		s.Weights = append(s.Weights, block.Weights...)
		s.Dropped += block.Dropped / float64(count)
		s.Thinned += block.Thinned / float64(count)
		s.DensityRatio = max(s.DensityRatio, block.DensityRatio)
	}
	return s, nil
}

// selfRatio returns the density ratio Σ_i p(i|x)·p(i|x')/p(i) at x' = x. It is an inner
// product, so no pair of views exceeds the larger of their own.
func (m *Mixture) selfRatio(p *posterior) (ratio float64) {
	for i, point := range p.points {
		ratio += p.masses[i] * p.masses[i] / m.copies[point]
	}
	return ratio * float64(len(m.rows))
}

func (m *Mixture) writeView(scaled []float64, point []float32, key random.Key) {
	m.scale(scaled, point)
	rng := key.Stream()
	for j := range scaled {
		scaled[j] += rng.NormFloat64()
	}
}

// add stores a view's posterior, thinned. Much noise spreads a posterior over thousands of
// points, and cutting off its tail would hide the very overlap that is being measured. So
// the masses below grain are laid end to end and cut into equal strata of at most a grain,
// and in each one random point takes the whole. Every mass keeps its expectation, and the
// variance of any function under the posterior loses at most a grain of itself on average.
// The spectrum is not linear in the masses, and gains a [Floor]. The view's own point stays
// as it is, so that no point is left without weight.
func (s *Sample) add(view, own int32, p *posterior, key random.Key) {
	isSmall := func(i int) bool { return p.masses[i] < grain && p.points[i] != own }
	tail := 0.0
	for i, mass := range p.masses {
		if isSmall(i) {
			tail += mass
		}
	}
	s.Dropped += p.dropped
	s.Thinned += tail

	rng := key.Stream()
	strata := math.Ceil(tail / grain)
	stratum := tail / strata
	var passed, taken float64 // the length of the tail so far, and the strata that have chosen their point
	next := rng.Float64() * stratum
	for i, mass := range p.masses {
		if isSmall(i) {
			passed += mass
			mass = 0
			for next < passed && taken < strata {
				mass += stratum
				taken++
				next = (taken + rng.Float64()) * stratum
			}
		}
		if mass > 0 {
			s.Row = append(s.Row, p.points[i])
			s.Col = append(s.Col, view)
			s.Weights = append(s.Weights, float32(mass))
		}
	}
}

// Expect returns Σ_i p(i|x)·values[i] for each row x of queries, with no thinning.
func (m *Mixture) Expect(ctx context.Context, queries, values dense.Matrix, progress Progress) (dense.Matrix, error) {
	write := func(i int, scaled []float64) { m.scale(scaled, queries.Row(i)) }
	return m.expect(ctx, queries.Rows, values, progress, write)
}

// ExpectOverViews returns the mean of Expect over some views of each query. A query's
// noise is keyed by its own numbers, so its result does not depend on the other queries.
func (m *Mixture) ExpectOverViews(
	ctx context.Context, queries, values dense.Matrix, views int, key random.Key, progress Progress,
) (dense.Matrix, error) {
	means, step := dense.New(queries.Rows, values.Cols), parallel.Chunks(1<<16, views)
	for lo := 0; lo < queries.Rows; lo += step {
		batch := queries.RowRange(lo, min(queries.Rows, lo+step))
		report := func(done, _ int64) { progress(int64(lo*views)+done, int64(queries.Rows*views)) }
		each, err := m.expect(ctx, batch.Rows*views, values, report, func(view int, scaled []float64) {
			query, own := batch.Row(view/views), key
			for _, value := range query {
				own = own.At(uint64(math.Float32bits(value)))
			}
			m.writeView(scaled, query, own.At(uint64(view%views)))
		})
		if err != nil {
			return means, err
		}
		for view := range each.Rows {
			mean := means.Row(lo + view/views)
			for j, value := range each.Row(view) {
				mean[j] += value / float32(views)
			}
		}
	}
	return means, nil
}

// expect returns the posterior means of values for count views, which write gives scaled.
func (m *Mixture) expect(
	ctx context.Context, count int, values dense.Matrix, progress Progress, write func(view int, scaled []float64),
) (dense.Matrix, error) {
	means, exact := dense.New64(count, values.Cols), dense.Convert[float64](values)
	err := m.eachPosterior(ctx, count, progress, func(view int, scaled []float64) int32 {
		write(view, scaled)
		return -1
	}, func(view int, p *posterior) {
		for i, point := range p.points {
			kernel.AddScaled(means.Row(view), p.masses[i], exact.Row(int(point)))
		}
	})
	return dense.Convert[float32](means), err
}
