package eigenpair

import (
	"cmp"
	"context"
	"slices"

	"github.com/eigenpair/eigenpair/internal/augment"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	maxEnsemble = 1000
	// defaultWalk is the ensemble of a model that was trained with pairs.
	defaultWalk = 4
)

// A reading says how a probe sees a trained model's samples: as a layer's ordered
// features, averaged over an ensemble. It is zero for a model from Embed.
type reading struct {
	Layer    Layer `json:"layer,omitempty"`
	Ensemble int   `json:"ensemble,omitempty"`
}

func (m *Model) readingFor(options ProbeOptions) (reading, error) {
	switch {
	case options.Ensemble < 0 || options.Ensemble > maxEnsemble:
		return reading{}, badInput("--ensemble is %d; it must be from 1 to %d", options.Ensemble, maxEnsemble)
	case m.encoder == nil && (options.Ensemble > 0 || options.Data != nil):
		return reading{}, badInput("--ensemble and --data are for a model from train; those from embed already average over groups, and smooth along pairs")
	case m.encoder == nil:
		return reading{}, nil
	case m.info.Pairs > 0 && !options.NoSmoothing:
		return reading{m.encoder.layer, cmp.Or(options.Ensemble, defaultWalk)}, nil
	}
	return reading{m.encoder.layer, cmp.Or(options.Ensemble, 1)}, nil
}

// probed returns the vectors that a probe learns from, one for each vertex of a side, and
// the eigenvalues of those columns that are not zero.
func (m *Model) probed(ctx context.Context, on *collection, r reading, options ProbeOptions) (dense.Matrix, []float64, error) {
	if m.encoder == nil {
		return m.vertexVectors(on), m.info.Eigenvalues[:m.rank()], nil
	}
	var samples sampler
	source, err := m.source()
	if err == nil && r.Ensemble > 1 && m.info.Pairs == 0 {
		samples, err = m.ownSamples(options.Data)
	}
	if err != nil {
		return dense.Matrix{}, nil, err
	}
	vectors, err := m.sumOfViews(ctx, samples, m.encoder.features, r, options.Progress)
	if m.info.Pairs > 0 {
		// By Horner's rule, Σ_{j<N} PʲF: where a walk along the pairs is after each step.
		own, pairs := vectors.Clone(), m.newGraph(source.entries, 0)
		for range r.Ensemble - 1 {
			pairs.Walk(vectors, vectors)
			addTo(vectors, own)
		}
	}
	variances := slices.Clone(m.encoder.ritz[r.Layer.part()].Values)
	for j, value := range variances {
		variances[j] = max(value, leastVariance[r.Layer.part()])
	}
	return vectors, variances, cmp.Or(err, ctx.Err())
}

// ownSamples returns those that the model was trained on: its stored rows, or else the data, checked.
func (m *Model) ownSamples(data Input) (sampler, error) {
	if m.encoder.table != nil {
		source, err := m.source()
		if err != nil {
			return nil, err
		}
		return m.encoder.rowsOf(source.cells), nil
	}
	images, _ := data.(*Images)
	if images == nil {
		return nil, badInput("--ensemble draws views of the images, which the model does not hold: give them with --data")
	}
	if images.Shape != m.inputShape() || len(images.IDs) != m.info.Items || images.validate() != nil || fingerprintOf(images) != m.encoder.fingerprint {
		return nil, badInput("--data must be the %d images that the model was trained on, and these %d differ; new images go to --test-data", m.info.Items, len(images.IDs))
	}
	return m.encoder.samplerOf(images), nil
}

// sumOfViews returns the ordered features of some samples, given the backbone's. Unless
// the model has pairs, it adds those of Ensemble − 1 views; the probe ignores the scale.
// The v-th view has one key for all samples, so a result does not depend on their order.
func (m *Model) sumOfViews(ctx context.Context, samples sampler, features dense.Matrix, r reading, progress Progress) (dense.Matrix, error) {
	e, n := m.encoder, int64(features.Rows)
	sum := e.ordered(features, r.Layer.part())
	if r.Ensemble == 1 || m.info.Pairs > 0 {
		return sum, nil
	}
	if rows, ok := samples.(*augment.Rows); ok && rows.Swap > 0 {
		source, err := m.source()
		if err != nil {
			return sum, err
		}
		rows.Donors = e.table.encode(source.cells)
	}
	for v := range int64(r.Ensemble - 1) {
		key := random.NewKey(m.info.Seed, "ensemble").At(uint64(v))
		view, err := e.run(ctx, features.Rows, func(dst []float32, i int) { samples.View(dst, i, key) }, func(done, _ int64) {
			progress.of("encoding views")(v*n+done, int64(r.Ensemble-1)*n)
		})
		if err != nil {
			return sum, err
		}
		addTo(sum, e.ordered(view, r.Layer.part()))
	}
	return sum, nil
}

func addTo(sum, term dense.Matrix) {
	for i, value := range term.Data {
		sum.Data[i] += value
	}
}
