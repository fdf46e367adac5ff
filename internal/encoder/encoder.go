// Package encoder is a trained network with all that goes with it: how its samples are made, its
// Ritz steps, and the features of its training data.
package encoder

import (
	"context"
	"slices"
	"sync"

	"github.com/eigenpair/eigenpair/internal/augment"
	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// parts are those of a network that have a Ritz step.
var parts = [...]nn.Part{nn.Backbone, nn.Head}

// leastVariance is that of a column after the Ritz step. The head's columns are those of the
// theory. In the backbone, what two views disagree on may still tell classes apart.
var leastVariance = [len(parts)]float64{nn.Backbone: 0.05}

// Encoder keeps only the backbone's features of any sample. The other layers follow from those.
type Encoder struct {
	Network     *nn.Network
	Table       *columns.Encoding // nil for images
	Augment     augment.Spec
	Fingerprint uint64 // of the training data
	Ritz        [len(parts)]certify.RitzMap

	Features dense.Matrix // of the training samples
	// Rows 2i and 2i+1 of Views are of two views of the sample Viewed[i]. An encoder that was
	// trained with pairs has none.
	Viewed []int32
	Views  dense.Matrix

	backbone, head func() *nn.Encoder
}

// prepare sets up inference. Call it again after the weights change.
func (e *Encoder) prepare() {
	net := e.Network
	e.backbone = sync.OnceValue(func() *nn.Encoder { return net.Encoder(nn.Backbone) })
	e.head = sync.OnceValue(func() *nn.Encoder { return net.Encoder(nn.HeadAlone) })
}

// WithoutSamples returns the encoder without the features and the views of its training data.
func (e *Encoder) WithoutSamples() *Encoder {
	other := *e
	other.Features = dense.New(0, e.Network.Width(nn.Backbone))
	other.Viewed = nil
	other.Views = dense.Matrix{}
	return &other
}

// Batch is samples to be encoded.
type Batch struct {
	Count    int
	Fill     func(dst []float32, sample int) // writes one as the network takes it
	Progress func(done, total int64)
	World    *ranks.World // the ranks divide the work, and all get the whole result
}

// Run returns the backbone's features of a batch.
func (e *Encoder) Run(ctx context.Context, b Batch) (dense.Matrix, error) {
	features := dense.New(b.Count, e.Network.Width(nn.Backbone))
	owners := ranks.Even(b.World, b.Count)
	lo, hi := owners.Own(b.World)
	if err := b.World.Agree(e.runRange(ctx, features.RowRange(lo, hi), b, lo)); err != nil {
		return features, err
	}
	ranks.Complete(b.World, features.Data, owners, features.Cols)
	if dense.FirstNotFinite(features.Data) >= 0 {
		return features, fault.Errorf("the encoder's output is not finite: " +
			"the data holds values far beyond those that it was trained on")
	}
	return features, nil
}

// runRange fills features with those of the batch's samples from first on.
func (e *Encoder) runRange(ctx context.Context, features dense.Matrix, b Batch, first int) error {
	const valuesAtOnce, leastAtOnce = 1 << 21, 64
	count, size := features.Rows, e.Network.Spec.Inputs()
	inputs := dense.New(min(count, max(leastAtOnce, valuesAtOnce/size)), size)
	for done := 0; done < count; done += inputs.Rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		inputs = inputs.RowRange(0, min(inputs.Rows, count-done))
		parallel.For(inputs.Rows, 16, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				b.Fill(inputs.Row(i), first+done+i)
			}
		})
		e.backbone().Apply(features.Data[done*features.Cols:], inputs.Data[:inputs.Rows*size])
		b.Progress(int64(done+inputs.Rows), int64(count))
	}
	return nil
}

// TwoViews returns the batch whose samples 2i and 2i+1 are views of items[i].
func TwoViews(samples Sampler, items []int32, key random.Key, progress func(done, total int64)) Batch {
	fill := func(dst []float32, i int) { samples.View(dst, int(items[i/2]), key.At(uint64(i))) }
	return Batch{Count: 2 * len(items), Fill: fill, Progress: progress}
}

// Outputs takes the backbone's features to the outputs of a part.
func (e *Encoder) Outputs(features dense.Matrix, part nn.Part) dense.Matrix {
	if part == nn.Backbone {
		return features
	}
	outputs := dense.New(features.Rows, e.Network.Width(nn.Head))
	e.head().Apply(outputs.Data, features.Data)
	return outputs
}

// Ordered is Outputs, followed by the part's Ritz step.
func (e *Encoder) Ordered(features dense.Matrix, part nn.Part) dense.Matrix {
	return e.Ritz[part].Apply(e.Outputs(features, part))
}

// Variances returns those of the columns of Ordered.
func (e *Encoder) Variances(part nn.Part) []float64 {
	variances := slices.Clone(e.Ritz[part].Values)
	for j, value := range variances {
		variances[j] = max(value, leastVariance[part])
	}
	return variances
}

// Ensemble is how many views of each sample are added to it, and how they are drawn.
type Ensemble struct {
	Samples  Sampler
	Views    int
	Seed     uint64
	Progress func(done, total int64)
}

// AddViews adds, to each sample's row of sum, the ordered outputs of its views. The v-th view has one
// key for all samples, so a result does not depend on their order.
func (e *Encoder) AddViews(ctx context.Context, sum dense.Matrix, part nn.Part, ensemble Ensemble) error {
	n := int64(sum.Rows)
	for v := range int64(ensemble.Views) {
		key := random.NewKey(ensemble.Seed, "ensemble").At(uint64(v))
		view, err := e.Run(ctx, Batch{
			Count:    sum.Rows,
			Fill:     func(dst []float32, i int) { ensemble.Samples.View(dst, i, key) },
			Progress: func(done, _ int64) { ensemble.Progress(v*n+done, int64(ensemble.Views)*n) },
		})
		if err != nil {
			return err
		}
		addTo(sum, e.Ordered(view, part))
	}
	return nil
}

// AddWalk replaces F by Σ PʲF for j from 0 to steps, where P is one step of a walk along the pairs.
// It uses Horner's rule.
func AddWalk(vectors dense.Matrix, pairs *graph.Graph, steps int) {
	own := vectors.Clone()
	for range steps {
		pairs.Walk(vectors, vectors)
		addTo(vectors, own)
	}
}

func addTo(sum, term dense.Matrix) {
	for i, value := range term.Data {
		sum.Data[i] += value
	}
}
