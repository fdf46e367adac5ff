package encoder

import (
	"context"
	"slices"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

const (
	// RitzPairs is the most pairs of views that the Ritz step is fitted on.
	RitzPairs = 8192
	viewsEach = 8 // the most of one sample
	// KeptPairs of them stay in the model, for certifying and auditing it without the data.
	KeptPairs = 4096
)

// RitzSample returns the number of pairs of views that the Ritz step is fitted on, for so many samples.
func RitzSample(samples int) int { return min(RitzPairs, viewsEach*samples) }

// Measurement is what an encoder is measured on once it is trained.
type Measurement struct {
	Samples  Sampler
	Count    int
	Graph    *graph.Graph // nil unless it was trained with pairs
	Seed     uint64
	World    *ranks.World
	Progress func(task string) func(done, total int64)
}

// Measure gives the encoder its samples' features, and the Ritz step of each part. It returns the
// effective rank of the head's outputs.
func (e *Encoder) Measure(ctx context.Context, m Measurement) (effectiveRank float64, err error) {
	e.prepare()
	all := Batch{Count: m.Count, Fill: m.Samples.Plain, Progress: m.Progress("encoding"), World: m.World}
	e.Features, err = e.Run(ctx, all)
	if err != nil {
		return 0, err
	}
	if m.Graph != nil {
		e.orderOnGraph(m.Graph)
	} else if err := e.orderOnViews(ctx, m); err != nil {
		return 0, err
	}
	features := e.Features
	if m.Count > KeptPairs {
		features = features.SelectRows(SomeSamples(m.Count, KeptPairs, m.Seed))
	}
	return certify.EffectiveRank(e.Outputs(features, nn.Head), nil), nil
}

// SomeSamples draws count of n samples without replacement, and starts over when they run out.
func SomeSamples(n, count int, seed uint64) []int32 {
	order := random.NewKey(seed, "measured samples").Stream().Perm(n)
	samples := make([]int32, count)
	for i := range samples {
		samples[i] = int32(order[i%n])
	}
	return samples
}

// orderOnGraph takes exact expectations over the pairs.
func (e *Encoder) orderOnGraph(g *graph.Graph) {
	for _, part := range parts {
		own := e.Outputs(e.Features, part)
		partners := dense.New(own.Rows, own.Cols)
		g.Walk(partners, own)
		e.Ritz[part] = certify.FitRitzMap(own, partners, g.Weights(), leastVariance[part])
	}
}

// orderOnViews takes expectations over views that training has not seen.
func (e *Encoder) orderOnViews(ctx context.Context, m Measurement) error {
	viewed := SomeSamples(m.Count, RitzSample(m.Count), m.Seed)
	batch := TwoViews(m.Samples, viewed, random.NewKey(m.Seed, "measured views"), m.Progress("encoding views"))
	batch.World = m.World
	views, err := e.Run(ctx, batch)
	if err != nil {
		return err
	}
	weights := slices.Repeat([]float64{1 / float64(views.Rows)}, views.Rows)
	for _, part := range parts {
		own := e.Outputs(views, part)
		partners := dense.New(own.Rows, own.Cols)
		for i := range own.Rows {
			copy(partners.Row(i), own.Row(i^1))
		}
		e.Ritz[part] = certify.FitRitzMap(own, partners, weights, leastVariance[part])
	}
	kept := min(KeptPairs, m.Count)
	e.Viewed = viewed[:kept]
	e.Views = views.RowRange(0, 2*kept).Clone()
	return nil
}
